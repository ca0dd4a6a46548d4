/** The Kubespray variables for the control plane's flags, audit, sign-in, encryption, kube-vip and etcd. */
import * as yaml from "js-yaml";
import { controlPlaneFiles } from "../../control-plane-files";
import { AUDIT_LOGS } from "../../production/control-plane";
import { minorOf } from "../../releases/versions";
import { merge, type Path, type Tree, treeOf, valueAt } from "../../text/tree";
import { LIST_SCHEMA } from "../../text/yaml";
import { gatesIn } from "../components";
import type { Draft } from "../draft";
import type { Entry } from "../entry";
import { CLUSTER, type EtcdFlag, setEtcdFlag, setHardening, setVirtualAddress, warnOfBackups } from "../production";
import { setValue, type ValueKind, valueOf } from "../values";
import { carryAdmission } from "./admission";
import { isDefault } from "./defaults";
import type { Read } from "./settings";

const [API, CONTROLLERS, SCHEDULER] = ["apiServer", "controllerManager", "scheduler"];
const ALL = [API, CONTROLLERS, SCHEDULER];

const FLAGS: readonly (readonly [variable: string, components: readonly string[], flag: string, kind?: ValueKind])[] = [
  ["kube_profiling", ALL, "profiling", "flag"],
  ["tls_min_version", ALL, "tls-min-version"],
  ["tls_cipher_suites", ALL, "tls-cipher-suites", "joined"],
  ["authorization_modes", [API], "authorization-mode", "joined"],
  ["event_ttl_duration", [API], "event-ttl"],
  ["kube_api_runtime_config", [API], "runtime-config", "joined"],
  ["kube_api_aggregator_routing", [API], "enable-aggregator-routing", "flag"],
  ["kube_apiserver_request_timeout", [API], "request-timeout"],
  ["kube_apiserver_disable_admission_plugins", [API], "disable-admission-plugins", "joined"],
  ["kube_controller_manager_bind_address", [CONTROLLERS], "bind-address"],
  ["kube_controller_terminated_pod_gc_threshold", [CONTROLLERS], "terminated-pod-gc-threshold"],
  ["kube_controller_node_monitor_grace_period", [CONTROLLERS], "node-monitor-grace-period"],
  ["kube_controller_node_monitor_period", [CONTROLLERS], "node-monitor-period"],
  ["kube_scheduler_bind_address", [SCHEDULER], "bind-address"],
];

const OF_COMPONENT = [
  [API, "kube_apiserver_feature_gates", "apiserver_extra_volumes"],
  [CONTROLLERS, "kube_controller_feature_gates", "controller_manager_extra_volumes"],
  [SCHEDULER, "kube_scheduler_feature_gates", "scheduler_extra_volumes"],
] as const;

const ETCD: Readonly<Record<string, EtcdFlag>> = {
  etcd_data_dir: "data-dir",
  etcd_heartbeat_interval: "heartbeat-interval",
  etcd_election_timeout: "election-timeout",
  etcd_compaction_retention: "auto-compaction-retention",
  etcd_metrics: "metrics",
  etcd_quota_backend_bytes: "quota-backend-bytes",
  etcd_max_request_bytes: "max-request-bytes",
  etcd_log_level: "log-level",
};

const flagPath = (component: string, flag: string): Path => [...CLUSTER, component, "extraArgs", flag];

/** A flag of the component's extra arguments wins. */
function setFlag(draft: Draft, component: string, flag: string, value: unknown, { place }: Entry): void {
  const path = flagPath(component, flag);
  if (value !== undefined && valueAt(draft.settings, path) === undefined) draft.set(path, String(value), place);
}

export function carryControlPlane(draft: Draft, read: Read): void {
  for (const [name, components, flag, kind = "text"] of FLAGS) {
    const entry = read(name);
    const value = valueOf(draft, entry, kind);
    // Kubernetes' own default is to profile.
    if (isDefault(name, entry.value) && name !== "kube_profiling") continue;
    for (const component of components) setFlag(draft, component, flag, value, entry);
  }
  for (const [component, gatesName, volumes] of OF_COMPONENT) {
    const entry = read(gatesName);
    const gates = gatesIn(entry).map((gate) => gate.join("="));
    if (gates.length > 0) draft.set(flagPath(component, "feature-gates"), gates.join(","), entry.place);
    for (const volume of read(volumes).items()) carryVolume(draft, component, volume);
  }
  carryAdmission(draft, read, (flag, value, from) => setFlag(draft, API, flag, value, from));
  carryEncryption(draft, read("kube_encrypt_secret_data"));
  carryAudit(draft, read);
  carryOidc(draft, read);
  // Only the hardening has something that approves the kubelets' certificates.
  setHardening(draft, read("kubelet_rotate_server_certificates"));
  carryKubeVip(draft, read);
  for (const [name, flag] of Object.entries(ETCD)) setEtcdFlag(draft, flag, read(name));
  setEtcdFlag(draft, "snapshot-count", read("etcd_snapshot_count"), "100000");
  warnOfBackups(draft, read("etcd_backup_prefix"), "/var/backups");
  warnOfBackups(draft, read("etcd_backup_retention_count"), "-1");
  carryCoreDns(draft, read);
}

function carryVolume(draft: Draft, component: string, volume: Entry): void {
  const [name, hostPath, mountPath] = ["name", "hostPath", "mountPath"].map((key) => volume.get(key).text());
  if (name === undefined) return;
  const readOnly = volume.get("readOnly").flag() ?? !volume.get("writable").flag();
  draft.append([...CLUSTER, component, "extraVolumes"], merge({ name, hostPath, mountPath, readOnly }), volume.place);
}

function carryEncryption(draft: Draft, entry: Entry): void {
  const hasOwn = valueAt(draft.settings, flagPath(API, "encryption-provider-config")) !== undefined;
  if (valueOf(draft, entry, "flag") && !hasOwn) draft.set(["kubernetes", "encryptSecrets"], true, entry.place);
}

function carryAudit(draft: Draft, read: Read): void {
  const [audit, isOn] = [["kubernetes", "audit"], read("kubernetes_audit")];
  if (!valueOf(draft, isOn, "flag")) return;
  draft.set(audit, true, isOn.place);
  const limits = { maxAge: "maxage", maxBackups: "maxbackups", maxSize: "maxsize" };
  for (const [key, suffix] of Object.entries(limits)) {
    const entry = read(`audit_log_${suffix}`);
    // To the API server, 0 means no limit.
    if (entry.text() === "0") setFlag(draft, API, `audit-log-${suffix.replace(/s$/, "")}`, 0, entry);
    else if (!isDefault(`audit_log_${suffix}`, entry.value)) setValue(draft, [...audit, key], entry, "number");
  }
  // Kubespray mounts the folder that Muster also uses, whatever the path in the pod.
  const path = read("audit_log_path");
  const name = isDefault("audit_log_path", path.value) ? undefined : path.text()?.split("/").at(-1);
  if (name) setFlag(draft, API, "audit-log-path", name === "-" ? name : `${AUDIT_LOGS}/${name}`, path);
  const custom = read("audit_policy_custom_rules");
  if (custom.isBlank) return;
  const rules = typeof custom.value === "string" ? parsedOrNull(custom.value) : custom.take();
  if (Array.isArray(rules)) draft.set([...audit, "policy"], { rules }, custom.place);
  else
    draft.refuse(
      custom.place,
      "is not a YAML list of rules with no alias. Correct it, or set kubernetes.audit.policy in the stack's config.",
      [...audit, "policy"],
    );
}

/** An alias could expand past every limit. */
function parsedOrNull(text: string): unknown {
  const seen = new Set<unknown>();
  const isPlain = (value: unknown): boolean =>
    typeof value !== "object" ||
    !value ||
    (!seen.has(value) && !!seen.add(value) && Object.values(value).every(isPlain));
  try {
    const value = yaml.load(text, { schema: LIST_SCHEMA });
    return isPlain(value) ? value : null;
  } catch {
    return null;
  }
}

const OIDC_CA = "/etc/kubernetes/oidc-ca.crt";

function carryOidc(draft: Draft, read: Read): void {
  const [oidc, isOn] = [["kubernetes", "oidc"], read("kube_oidc_auth")];
  if (!valueOf(draft, isOn, "flag")) return;
  const [url, client] = [
    read("kube_oidc_url", [...oidc, "issuerUrl"]),
    read("kube_oidc_client_id", [...oidc, "clientId"]),
  ];
  if (url.isBlank || client.isBlank) {
    return draft.warn(isOn.place, "is not honoured without kube_oidc_url and kube_oidc_client_id. Set both.");
  }
  setValue(draft, [...oidc, "issuerUrl"], url, "text");
  setValue(draft, [...oidc, "clientId"], client, "text");
  for (const key of ["usernameClaim", "usernamePrefix", "groupsClaim", "groupsPrefix"]) {
    setValue(draft, [...oidc, key], read(`kube_oidc_${key.replace(/[CP]/, "_$&").toLowerCase()}`), "text");
  }
  // Kubespray adds no prefix unasked, and the cluster's bindings name the groups without one.
  const { groupsClaim, groupsPrefix } = treeOf(valueAt(draft.settings, oidc));
  if (groupsClaim && !groupsPrefix) draft.set([...oidc, "groupsPrefix"], "-", isOn.place);
  const certificate = read("kube_oidc_ca_cert");
  if (!certificate.isBlank) {
    const content = Buffer.from(certificate.text() ?? "", "base64").toString("latin1");
    if (!content.includes("-----BEGIN CERTIFICATE-----")) {
      const message =
        "is not a certificate in base64. Correct it, or set kubernetes.oidc.caPath in the stack's config.";
      return draft.refuse(certificate.place, message, [...oidc, "caPath"]);
    }
    read.ignore("kube_oidc_ca_file");
    draft.set(["files", OIDC_CA], { content, mode: "0644", roles: ["control-plane"] }, certificate.place);
    return setFlag(draft, API, "oidc-ca-file", OIDC_CA, certificate);
  }
  const file = read("kube_oidc_ca_file");
  const path = file.text();
  if (path === undefined) return;
  setFlag(draft, API, "oidc-ca-file", path, file);
  if (controlPlaneFiles(treeOf(valueAt(draft.settings, CLUSTER))).some((each) => each.path === path && !each.onHost)) {
    const volume = { name: "oidc-ca", hostPath: path, mountPath: path, readOnly: true, pathType: "File" };
    draft.append([...CLUSTER, API, "extraVolumes"], volume, file.place);
  }
}

function carryKubeVip(draft: Draft, read: Read): void {
  const isOn = read("kube_vip_enabled");
  if (!valueOf(draft, isOn, "flag")) return;
  if (!read("kube_vip_controlplane_enabled").flag()) {
    return draft.warn(
      isOn.place,
      "is honoured only with kube_vip_controlplane_enabled. Muster gives Services no addresses.",
    );
  }
  // keepalived takes the interface of the node's own address, and elects its holder by itself.
  for (const name of ["interface", "leader_election_enabled"]) read.ignore(`kube_vip_${name}`);
  const [address, balancer] = [
    read("kube_vip_address", ["kubernetes", "virtualAddress"]),
    read("loadbalancer_apiserver"),
  ];
  const [bgp, arp] = [read("kube_vip_bgp_enabled"), read("kube_vip_arp_enabled")];
  const port = balancer.get("port");
  const isSame = balancer.get("address").text() === address.text();
  // As a template, the balancer is a new entry each time that it is read.
  port.take();
  setVirtualAddress(draft, address, isSame ? port : undefined, bgp.flag() && !arp.flag() ? bgp : undefined);
  if (bgp.flag() && arp.flag())
    draft.warn(bgp.place, "is not honoured. The floating address is announced by ARP only.");
}

/** Kubespray keeps CoreDNS at REPO/coredns/coredns, as upstream does. In any other registry, kubeadm asks for REPO/coredns. */
function carryCoreDns(draft: Draft, read: Read): void {
  const path = [...CLUSTER, "dns", "imageRepository"];
  const own = read("coredns_image_repo");
  const [, folder] = /^(.+)\/coredns$/.exec(own.text() ?? "") ?? [];
  const lacksRegistry = (merged: Tree): boolean => valueAt(merged, ["images", "registry"]) === undefined;
  if (folder) return draft.setIf(lacksRegistry, path, folder, own.place);
  if (!own.isBlank) draft.warn(own.place, "is not honoured, since kubeadm needs an image whose name ends in /coredns.");
  const repository = valueAt(draft.settings, ["images", "kubernetes"]);
  if (typeof repository !== "string" || ["registry.k8s.io", "k8s.gcr.io"].includes(repository)) return;
  // CoreDNS moved there with the version that Kubernetes 1.21 has.
  const holds = (merged: Tree): boolean =>
    lacksRegistry(merged) &&
    valueAt(merged, ["images", "kubernetes"]) === repository &&
    !(minorOf(String(valueAt(merged, ["kubernetes", "version"]))) < 21);
  draft.setIf(holds, path, `${repository}/coredns`, draft.locate(["images", "kubernetes"]));
}
