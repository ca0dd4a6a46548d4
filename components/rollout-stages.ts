/** The calls that make up a rollout, for cli/rollout-run.ts to make. */
import { join } from "node:path";
import { isControlPlane } from "../config/spec";
import { releaseFor } from "../config/versions";
import { initConfig, kubeletFlags } from "../plan/kubeadm";
import { remains } from "../plan/quorum";
import { inTurns } from "../plan/turns";
import type { NodePlan, Plan, Wanted } from "../plan/types";
import type { Script, Target } from "../ssh/script";
import { hostKey } from "../survey/roster";
import { onLead } from "./cluster-steps";
import { downloadValues, markValues, nodeToDrop, rosterField } from "./values";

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
  const { controlPlanes, workers } = inTurns(plan.nodes);
  const upgrading = [...controlPlanes, ...workers].filter(({ turn }) => turn === "upgrade");
  return [
    // First, so that a missing download stops the run before anything has changed.
    { atOnce: DOWNLOADS_AT_ONCE, jobs: upgrading.map((node) => [onNode(args, node, "download")]) },
    { atOnce: 1, jobs: controlPlanes.map((node, index) => callsOf(args, node, index === 0)) },
    { atOnce: wanted.spec.kubernetes.maxUnavailable, jobs: workers.map((node) => callsOf(args, node, false)) },
  ];
}

function callsOf(args: RolloutArgs, node: NodePlan, first: boolean): Call[] {
  const own = (...parts: string[]): Call[] => parts.map((part) => onNode(args, node, part));
  const ifControlPlane = (...parts: string[]): Call[] => (isControlPlane(node.host) ? own(...parts) : []);
  // A restart of the kubelet leaves its pods running, so only an upgrade needs a drain.
  const work = {
    renew: () => own("renew"),
    reconfigure: () => [...ifControlPlane("upload", "api-certificate"), ...own("node", "kubelet")],
    upgrade: () => [...own(first ? "cluster" : "node"), aboutNode(args, node, "drain"), ...own("kubelet")],
  };
  return node.turn
    ? [aboutNode(args, node, "begin", first), ...work[node.turn](), aboutNode(args, node, "finish")]
    : [];
}

function onNode({ wanted: { spec, identity } }: RolloutArgs, { host, facts }: NodePlan, part: string): Call {
  const { version, kubeadm } = spec.kubernetes;
  const values = {
    ...markValues(identity, host),
    ...downloadValues(spec, facts),
    PART: part,
    VERSION: version,
    KUBEADM_CONFIG: isControlPlane(host) && initConfig(spec, host),
    KUBELET_FLAGS: kubeletFlags(spec),
    IGNORED_ERRORS: kubeadm.ignorePreflightErrors.join(","),
    CERTS_COMMAND: releaseFor(version).certsCommand,
  };
  return {
    title: `${host.name}: ${part}`,
    host,
    script: { file: join(__dirname, "turn-on-node.sh"), deadline: 1800, values },
  };
}

function aboutNode(
  { wanted, plan }: RolloutArgs,
  { host, entry, recorded }: NodePlan,
  part: string,
  first = false,
): Call {
  const { version, network, timeouts } = wanted.spec.kubernetes;
  const reached =
    part === "finish" ? { version: entry.version, config: entry.config, midTurn: undefined } : { midTurn: true };
  const script = onLead(wanted, plan, "turn-on-lead.sh", 300 + timeouts.ready + timeouts.drain, {
    PART: part,
    NODE: host.name,
    NODE_ADDRESS: host.internalAddress,
    VERSION: version,
    FIELD: rosterField(hostKey(host.name), { ...recorded, ...reached }),
    READY_SECONDS: timeouts.ready,
    DRAIN_SECONDS: timeouts.drain,
    DRAIN_FLAG: releaseFor(version).drainFlag,
    // Admit applies the network, after this.
    NO_NETWORK: network === "none" || !!plan.network,
    REMAINS: first ? remains(plan).map(nodeToDrop) : [],
  });
  return { title: `${host.name}: ${part}`, host: plan.lead, script };
}
