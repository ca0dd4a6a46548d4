/** The Kubespray variables that may differ from node to node. */
import { parse, TomlError } from "smol-toml";
import type { Path } from "../../text/tree";
import type { Variables } from "../ansible/variables";
import { gatesIn, KUBELET, setArguments, setConfiguration } from "../components";
import type { Draft } from "../draft";
import { Entry } from "../entry";
import type { Host } from "../groups";
import { carryPools, CONTAINERD, CRI, EVERY_NODE, type NodeValue, nodeValuesIn } from "../pools";
import { setValue, type ValueKind, valueOf } from "../values";
import { isDefault } from "./defaults";

/** Writes one variable into an empty draft. */
type Carry = (draft: Draft, entry: Entry) => void;

const at =
  (path: Path, kind: ValueKind): Carry =>
  (draft, entry) =>
    setValue(draft, path, entry, kind);
const kubelet = (path: string, kind: ValueKind = "text"): Carry => at([...KUBELET, ...path.split(".")], kind);

const carryGates: Carry = (draft, entry) => {
  for (const [name, isOn] of gatesIn(entry)) draft.set([...KUBELET, "featureGates", name], isOn, entry.place);
};

/** With `protectKernelDefaults`, the kubelet does not start unless the kernel has these. */
const KUBELET_SYSCTLS = {
  "kernel.keys.root_maxbytes": "25000000",
  "kernel.keys.root_maxkeys": "1000000",
  "kernel.panic": "10",
  "kernel.panic_on_oops": "1",
  "vm.overcommit_memory": "1",
  "vm.panic_on_oom": "0",
};

const carryKernelProtection: Carry = (draft, entry) => {
  if (!valueOf(draft, entry, "flag")) return;
  draft.set([...KUBELET, "protectKernelDefaults"], true, entry.place);
  for (const [name, value] of Object.entries(KUBELET_SYSCTLS)) draft.set(["sysctls", name], value, entry.place);
};

const carrySysctls: Carry = (draft, entry) => {
  for (const item of entry.items()) {
    const name = item.get("name").text();
    if (name !== undefined) setValue(draft, ["sysctls", name], item.get("value"), "text");
  }
};

const carryRuntimes: Carry = (draft, entry) => {
  for (const runtime of entry.items()) {
    const name = runtime.get("name").text();
    if (name === undefined) continue;
    const path = [...CRI, "containerd", "runtimes", name];
    const type = runtime.get("type").text();
    draft.set([...path, "runtime_type"], type, runtime.place);
    const options = runtime.get("options").entries();
    for (const [key, option] of options) {
      const text = option.text();
      draft.set([...path, "options", key], /^(true|false)$/i.test(text ?? "") ? option.flag() : text, option.place);
    }
    // The kubelet uses systemd's cgroups, and a runtime that does not starts no pod.
    if (type?.includes(".runc.") && !options.some(([key]) => /^systemdCgroup$/i.test(key)))
      draft.set([...path, "options", "SystemdCgroup"], true, runtime.place);
  }
};

const carryToml: Carry = (draft, entry) => {
  try {
    const config = JSON.parse(JSON.stringify(parse(entry.text() ?? ""))) as unknown;
    setConfiguration(draft, CONTAINERD, new Entry(config, entry.place));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    draft.warn(entry.place, `is not honoured, since its line ${error.line} is not valid TOML. Correct it.`);
  }
};

const appendTo =
  (list: string): Carry =>
  (draft, entry) => {
    for (const item of entry.items()) draft.append([list], item.text(), item.place);
  };

const RESERVED = ["kube", "system"].flatMap((scope) =>
  ["cpu", "memory", "ephemeral-storage", "pid"].map((resource): [string, Carry] => [
    `${scope}_${resource.replace("-", "_")}_reserved`,
    kubelet(`${scope}Reserved.${resource}`),
  ]),
);

/** Of two that give the same setting, the later wins, as in Kubespray's templates. */
const NODE_VARIABLES: Readonly<Record<string, Carry>> = {
  node_labels: (draft, entry) => {
    for (const [key, label] of entry.entries()) draft.set(["labels", key], label.take() ?? "", label.place);
  },
  node_taints: appendTo("taints"),
  kubelet_max_pods: kubelet("maxPods", "number"),
  kubelet_pod_pids_limit: kubelet("podPidsLimit", "number"),
  kubelet_status_update_frequency: kubelet("nodeStatusUpdateFrequency"),
  kubelet_logfiles_max_nr: kubelet("containerLogMaxFiles", "number"),
  kubelet_logfiles_max_size: kubelet("containerLogMaxSize"),
  kubelet_image_gc_high_threshold: kubelet("imageGCHighThresholdPercent", "number"),
  kubelet_image_gc_low_threshold: kubelet("imageGCLowThresholdPercent", "number"),
  kubelet_cpu_manager_policy: kubelet("cpuManagerPolicy"),
  kubelet_topology_manager_policy: kubelet("topologyManagerPolicy"),
  kubelet_topology_manager_scope: kubelet("topologyManagerScope"),
  kubelet_shutdown_grace_period: kubelet("shutdownGracePeriod"),
  kubelet_shutdown_grace_period_critical_pods: kubelet("shutdownGracePeriodCriticalPods"),
  kubelet_event_record_qps: kubelet("eventRecordQPS", "number"),
  kubelet_streaming_connection_idle_timeout: kubelet("streamingConnectionIdleTimeout"),
  kubelet_make_iptables_util_chains: kubelet("makeIPTablesUtilChains", "flag"),
  kubelet_seccomp_default: kubelet("seccompDefault", "flag"),
  kube_read_only_port: kubelet("readOnlyPort", "number"),
  tls_min_version: kubelet("tlsMinVersion"),
  tls_cipher_suites: kubelet("tlsCipherSuites", "list"),
  kubelet_protect_kernel_defaults: carryKernelProtection,
  ...Object.fromEntries(RESERVED),
  eviction_hard: (draft, entry) => {
    for (const [signal, limit] of entry.entries()) setValue(draft, [...KUBELET, "evictionHard", signal], limit, "text");
  },
  kube_feature_gates: carryGates,
  kubelet_feature_gates: carryGates,
  kubelet_config_extra_args: (draft, entry) => setConfiguration(draft, KUBELET, entry),
  kubelet_node_config_extra_args: (draft, entry) => setConfiguration(draft, KUBELET, entry),
  kubelet_custom_flags: (draft, entry) => setArguments(draft, "kubelet", entry),
  kubelet_node_custom_flags: (draft, entry) => setArguments(draft, "kubelet", entry),
  containerd_storage_dir: at([...CONTAINERD, "root"], "text"),
  containerd_state_dir: at([...CONTAINERD, "state"], "text"),
  containerd_oom_score: at([...CONTAINERD, "oom_score"], "number"),
  containerd_debug_level: at([...CONTAINERD, "debug", "level"], "text"),
  containerd_metrics_address: at([...CONTAINERD, "metrics", "address"], "text"),
  containerd_default_runtime: at([...CRI, "containerd", "default_runtime_name"], "text"),
  containerd_snapshotter: at([...CRI, "containerd", "snapshotter"], "text"),
  containerd_max_container_log_line_size: at([...CRI, "max_container_log_line_size"], "number"),
  containerd_enable_unprivileged_ports: at([...CRI, "enable_unprivileged_ports"], "flag"),
  containerd_enable_unprivileged_icmp: at([...CRI, "enable_unprivileged_icmp"], "flag"),
  enable_cdi: at([...CRI, "enable_cdi"], "flag"),
  containerd_additional_runtimes: carryRuntimes,
  containerd_extra_args: carryToml,
  additional_sysctl: carrySysctls,
  kube_proxy_ipvs_modules: appendTo("modules"),
};

/** Kubespray's default is not the kubelet's own, so writing it out asks for something. */
const NOT_THE_KUBELETS = /_reserved$|^kubelet_(shutdown_grace|protect_kernel)/;
const FOR_WORKERS = /^kubelet_node_/;

export function carryNodes(draft: Draft, variables: Variables, nodes: ReadonlyMap<Host, readonly string[]>): void {
  const known = new Map<string, Map<Entry, NodeValue[]>>();
  const valuesOf = (host: Host, name: string, written: Entry): NodeValue[] => {
    const ofName = known.get(name) ?? new Map<Entry, NodeValue[]>();
    if (ofName.has(written)) return ofName.get(written) ?? [];
    const [entry, scratch] = [variables.read(host, [name]), draft.scratch()];
    if (isDefault(name, entry.value) && !NOT_THE_KUBELETS.test(name)) entry.take();
    else NODE_VARIABLES[name]?.(scratch, entry);
    const values = nodeValuesIn(scratch);
    // A template may give each host another value.
    if (entry === written) known.set(name, ofName.set(written, values));
    return values;
  };
  const names = Object.keys(NODE_VARIABLES).filter((name) => variables.anywhere(name).length > 0);
  const listed = [...nodes].map(([host, roles]) => {
    const hasOwnGates = !!variables.find(host, "kubelet_feature_gates")?.items().length;
    const values = names.flatMap((name) => {
      const written = variables.find(host, name);
      if (!written || (FOR_WORKERS.test(name) && !roles.includes("worker"))) return [];
      if (name === "kube_feature_gates" && hasOwnGates) return [];
      const group = variables.groupOf(host, name)?.replace(/^k8s_cluster$/, EVERY_NODE);
      return valuesOf(host, name, written).map((value) => ({ ...value, group }));
    });
    return { name: host.name, values };
  });
  carryPools(draft, listed);
}
