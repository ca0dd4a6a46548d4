/** The calls that make up a rollout, for cli/hooks/rollout.ts to make. */
import { join } from "node:path";
import { isControlPlane } from "../../../config/spec";
import { releaseFor } from "../../../config/releases/versions";
import { etcdUrl } from "../../../plan/etcd/layout";
import { initConfig } from "../../../plan/render/kubeadm";
import { staleMembers } from "../../../plan/etcd/stacked";
import { swapsContainerd } from "../../../plan/kubernetes/nodes/runtime";
import { inUpdateOrder } from "../../../plan/kubernetes/rollout/updates";
import type { EtcdHostPlan, NodePlan, Plan, RuntimePart, Wanted } from "../../../plan/kubernetes/types";
import { ignoredChecks } from "../../../plan/kubernetes/nodes/waivers";
import type { Script, Target } from "../../../ssh/script";
import { entryKey } from "../../../survey/kubernetes/roster";
import { onPrimary } from "../cluster-steps";
import { prepareScript } from "../prepare/script";
import { downloadValues, kubeadmValues, markValues, nodeToDrop, rosterField } from "../values";

export interface Call {
  readonly title: string;
  readonly host: Target;
  readonly script: Script;
}

/** Stages run one after another. Within one, `atOnce` jobs run together, and each job's calls run in order. */
export interface Stage {
  readonly atOnce: number;
  readonly jobs: readonly (readonly Call[])[];
}

export interface RolloutArgs {
  readonly wanted: Wanted;
  readonly plan: Plan;
}

const DOWNLOADS_AT_ONCE = 16;

export function stagesOf(args: RolloutArgs): Stage[] {
  const { wanted, plan } = args;
  const { controlPlanes, workers } = inUpdateOrder(plan.nodes);
  const upgrading = [...controlPlanes, ...workers].filter(({ rollingUpdate }) => rollingUpdate === "upgrade");
  return [
    // First, so that a missing download stops the run before anything has changed.
    { atOnce: DOWNLOADS_AT_ONCE, jobs: upgrading.map((node) => [onNode(args, node, "download")]) },
    {
      atOnce: 1,
      jobs: plan.etcd.hosts.filter(({ upgrades }) => upgrades).map((member) => [upgradeEtcd(args, member)]),
    },
    { atOnce: 1, jobs: controlPlanes.map((node, index) => callsOf(args, node, index === 0)) },
    { atOnce: wanted.spec.kubernetes.maxUnavailable, jobs: workers.map((node) => callsOf(args, node, false)) },
  ];
}

function callsOf(args: RolloutArgs, node: NodePlan, first: boolean): Call[] {
  const own = (...parts: string[]): Call[] => parts.map((part) => onNode(args, node, part));
  const givesSettings = isControlPlane(node.host) && !args.wanted.spec.inherited;
  // A restart of the kubelet or of containerd leaves the pods running, so only an upgrade needs a drain.
  const work = {
    renew: () => own("renew"),
    runtime: () => [],
    reconfigure: () => [...(givesSettings ? own("upload", "api-certificate") : []), ...own("node", "kubelet")],
    upgrade: () => [
      ...own(first ? "cluster" : "node"),
      aboutNode(args, node, "drain"),
      ...(node.following?.length ? [setUp(args, node, node.following)] : []),
      ...own("kubelet"),
    ],
  };
  // New registries may be what kubeadm pulls from. But another containerd can lose a running pod, so that waits for the drain.
  const setsUpFirst =
    node.setsUpInRollout && !(node.following?.length && swapsContainerd(args.wanted.spec, node.facts));
  const calls = [
    ...(setsUpFirst ? [setUp(args, node)] : []),
    ...(node.rollingUpdate ? work[node.rollingUpdate]() : []),
  ];
  // kubeadm renews only the certificates of the pods that it changes.
  if (node.dueForRenewal && node.rollingUpdate !== "renew") calls.push(...own("renew"));
  return [aboutNode(args, node, "begin", first), ...calls, aboutNode(args, node, "finish")];
}

function setUp({ wanted }: RolloutArgs, node: NodePlan, following: readonly RuntimePart[] = []): Call {
  const script = prepareScript(wanted, node, following);
  const values = { ...script.values, REPORT_ONLY: false };
  return { title: `${node.host.name}: set-up`, host: node.host, script: { ...script, values } };
}

function upgradeEtcd({ wanted: { spec, identity }, plan: { etcd } }: RolloutArgs, { host, facts }: EtcdHostPlan): Call {
  const values = {
    ...markValues(identity, host),
    ...downloadValues(spec, facts, etcd.version),
    ENDPOINTS: etcd.hosts.map((member) => etcdUrl(member.host)).join(","),
  };
  return {
    title: `${host.name}: etcd`,
    host,
    script: { file: join(__dirname, "../../etcd/upgrade.sh"), deadline: 1800, values },
  };
}

function onNode({ wanted }: RolloutArgs, { host, facts, following = [] }: NodePlan, part: string): Call {
  const { spec, identity } = wanted;
  const { version, timeouts } = spec.kubernetes;
  const values = {
    ...markValues(identity, host),
    ...downloadValues(spec, facts),
    PART: part,
    VERSION: version,
    KUBEADM_CONFIG: isControlPlane(host) && initConfig(spec, host, { facts }),
    ...kubeadmValues(wanted, { host, facts }),
    IGNORED_ERRORS: ignoredChecks(spec, facts).join(","),
    FOLLOWING: following,
    READY_SECONDS: timeouts.ready,
    CERTS_COMMAND: releaseFor(version).certsCommand,
  };
  return {
    title: `${host.name}: ${part}`,
    host,
    script: { file: join(__dirname, "on-node.sh"), deadline: 1800 + timeouts.ready, values },
  };
}

function aboutNode(
  { wanted, plan }: RolloutArgs,
  { host, entry, recorded, setsUpInRollout }: NodePlan,
  part: string,
  first = false,
): Call {
  const { version, network, timeouts } = wanted.spec.kubernetes;
  // A set-up that breaks off is none, so it is done again even if the edit is undone.
  const begun = { midTurn: true, ...(setsUpInRollout && { runtime: "" }) };
  const finished = { version: entry.version, config: entry.config, ...(setsUpInRollout && { runtime: entry.runtime }) };
  const reached = part === "finish" ? { ...finished, midTurn: undefined } : begun;
  const script = onPrimary(wanted, plan, "rollout/on-primary.sh", 300 + timeouts.ready + timeouts.drain, {
    PART: part,
    NODE: host.name,
    NODE_ADDRESS: host.internalAddress,
    VERSION: entry.version,
    FIELD: rosterField(entryKey(host.name), { ...recorded, ...reached }),
    READY_SECONDS: timeouts.ready,
    DRAIN_SECONDS: timeouts.drain,
    DRAIN_FLAG: releaseFor(version).drainFlag,
    // Admit applies the network, after this.
    NO_NETWORK: network === "none" || !!plan.network,
    STALE: first ? staleMembers(plan).map(nodeToDrop) : [],
  });
  return { title: `${host.name}: ${part}`, host: plan.primary, script };
}
