/** Turns the plan's rolling update into the calls that cli/hooks/rollout.ts makes. */
import { minorOf, releaseFor } from "../../../config/releases/versions";
import { isControlPlane } from "../../../config/spec";
import { ignoredChecks } from "../../../plan/kubernetes/nodes/waivers";
import {
  entryDuring,
  type NodePart,
  rolloutStages,
  type Stage,
  type Task,
} from "../../../plan/kubernetes/rollout/stages";
import type { RuntimePart } from "../../../plan/kubernetes/types";
import { declareScript, type Optional, type Script, type Target } from "../../../ssh/script";
import { entryKey } from "../../../survey/kubernetes/roster";
import { EtcdScripts } from "../../etcd/scripts";
import { prepareScript } from "../prepare/script";
import type { Run } from "../run";
import {
  type DownloadInputs,
  downloadValues,
  type DrainInputs,
  drainValues,
  type KubeadmInputs,
  kubeadmValues,
  rosterField,
  type StaleInputs,
  valueFields,
} from "../values";
import { kubeProxyScript } from "./kube-proxy";

export interface Call {
  readonly title: string;
  /** What it does or awaits, and for how long. */
  readonly progress: string;
  readonly host: Target;
  readonly script: Script<"admin-conf">;
  /** For how many seconds it is tried again after any failure. */
  readonly patience?: number;
}

const onNodeScript = declareScript<
  KubeadmInputs &
    DownloadInputs & {
      PART: NodePart | "keys";
      KEYS: Optional;
      REBOOT_ID: Optional;
      BEFORE_REBOOT: Optional;
      VERSION: string;
      IGNORED_ERRORS: Optional;
      FOLLOWING: readonly RuntimePart[];
      READY_SECONDS: number;
      /** How long a restarted kubelet is watched. Before 1.35, its pods are unready until it has probed them again. */
      PROBING_SECONDS: number;
      CERTS_COMMAND: readonly string[];
      /** The rest is for new settings. Whether this control plane takes them from the list, and records them. */
      RECORDS_SETTINGS: boolean;
      COMPONENTS: readonly string[];
      RESTARTS_KUBELET: boolean;
      APPLIES_ADD_ONS: boolean;
    },
  "admin-conf"
>(__dirname, "on-node.sh");

const onPrimaryScript = declareScript<
  DrainInputs &
    StaleInputs & { PART: "begin" | "drain" | "finish"; NO_NETWORK: boolean } & Record<
      "ADDRESS" | "NODE" | "NODE_ADDRESS" | "VERSION" | "FIELD",
      string
    >
>(__dirname, "on-primary.sh");

const secretsScript = declareScript<{ ADDRESS: string }>(__dirname, "secrets.sh", 7200);

export function stagesOf(run: Run): Stage<Call>[] {
  const { version, timeouts } = run.spec.kubernetes;
  const progress: Record<Task["part"], string> = {
    download: `downloading ${version}`,
    etcd: "upgrading etcd",
    begin: "beginning its update",
    "set-up": "updating containerd",
    settings: "applying the new settings",
    cluster: `upgrading the cluster to ${version}, which waits up to 5 min for each component`,
    node: `upgrading it to ${version}`,
    checkpoint: "having etcd write a checkpoint",
    "kube-proxy": `restarting kube-proxy on one node after another, and waiting up to ${timeouts.ready} s for each`,
    drain: `draining it for up to ${timeouts.drain} s, once the control plane is stable`,
    kubelet: "restarting its kubelet",
    renew: "renewing its certificates",
    keys: "giving its API server the keys for Secrets",
    secrets: "rewriting every Secret",
    reboot: run.spec.system.reboot?.before ? "running system.reboot.before, and rebooting" : "rebooting",
    rebooted: `waiting up to ${timeouts.reboot} s until it is back`,
    finish: `waiting up to ${timeouts.ready} s until it is Ready`,
  };
  const callOf = (task: Task): Call => ({
    title: `${task.node.host.name}: ${task.part}`,
    progress: progress[task.part],
    host: "stale" in task ? run.plan.primary : task.node.host,
    script: scriptOf(run, task),
    ...(task.part === "rebooted" && { patience: timeouts.reboot }),
  });
  return rolloutStages(run.plan).map(({ atOnce, jobs }) => ({ atOnce, jobs: jobs.map((job) => job.map(callOf)) }));
}

function scriptOf(run: Run, task: Task): Call["script"] {
  const { spec, plan } = run;
  const { version, network, timeouts } = spec.kubernetes;
  if (task.part === "kube-proxy") return kubeProxyScript(run);
  if (task.part === "secrets") return secretsScript({ ADDRESS: plan.primary.internalAddress });
  const { host, facts } = task.node;
  if (task.part === "etcd") return new EtcdScripts(run, plan.etcd).upgrade(task.node);
  if (task.part === "set-up") return prepareScript(run, task.node, task.following, false);
  if ("stale" in task) {
    const { entry } = task.node;
    const values = {
      ...drainValues(spec),
      ADDRESS: plan.primary.internalAddress,
      PART: task.part,
      NODE: host.name,
      NODE_ADDRESS: host.internalAddress,
      VERSION: entry.version,
      FIELD: [
        rosterField(entryKey(host.name), entryDuring(task.node, task.part === "finish")),
        // So that a later run knows the values, even if this one ends before its roll call.
        ...(task.part === "finish" ? valueFields(plan, [entry.config, entry.runtime]) : []),
      ].join(","),
      // Admit applies the network, after this.
      NO_NETWORK: network === "none" || (!!plan.network && !plan.networkUpdate?.rollout),
      STALE: task.stale,
      SNAPSHOT: task.stale.some(({ hasEtcd }) => hasEtcd),
    };
    return onPrimaryScript(values, 300 + timeouts.ready + timeouts.drain);
  }
  const { upgradeHasChecks, certsCommand } = releaseFor(version);
  const { components = [], kubelet = false, isExact = true } = task.node.reconfiguring ?? {};
  const values = {
    ...kubeadmValues(run, task.node),
    ...downloadValues(spec, facts),
    PART: task.part,
    KEYS: task.part === "keys" && task.file,
    REBOOT_ID: spec.system.reboot?.id,
    BEFORE_REBOOT: task.part === "reboot" && spec.system.reboot?.before,
    VERSION: version,
    IGNORED_ERRORS: (task.part === "cluster" || upgradeHasChecks) && ignoredChecks(spec, facts).join(","),
    FOLLOWING: task.node.following ?? [],
    READY_SECONDS: timeouts.ready,
    PROBING_SECONDS: minorOf(version) < 35 ? 4 : 1,
    CERTS_COMMAND: certsCommand,
    RECORDS_SETTINGS: isControlPlane(host) && !spec.inherited,
    COMPONENTS: components,
    RESTARTS_KUBELET: kubelet,
    APPLIES_ADD_ONS: isControlPlane(host) && !isExact,
  };
  return onNodeScript(values, (task.part === "reboot" ? 7200 : 1800) + 5 * timeouts.ready);
}
