/** From what is wanted and what is live to what each host needs. Every decision is made here, and none needs a host. */
import { MusterError } from "../config/errors";
import { type KubernetesObject, objectId } from "../config/manifests";
import { taintId } from "../config/names";
import { describeHost, type HostSpec, isControlPlane, nodesOf, type Spec } from "../config/spec";
import type { Survey } from "../survey";
import type { LiveCluster } from "../survey/live-cluster";
import { digest } from "./digest";
import { roleOf, standingOf } from "./membership";
import { preflight } from "./preflight";
import { quorumRefusals } from "./quorum";
import { labelEdits, taintEdits, wantedLabels, wantedTaints } from "./scheduling";
import { changeRefusals, networkRecord, settingWarnings, setupDigest } from "./settings";
import type { Action, Leaver, NodePlan, Plan, Wanted } from "./types";
import { unsupported } from "./unsupported";

/** Whether the host itself is logged in to and changed. */
export function hasWork({ action }: NodePlan): boolean {
  return action !== "keep" && action !== "hold";
}

export function isDaemonSet({ kind, apiVersion }: KubernetesObject): boolean {
  return kind === "DaemonSet" && apiVersion.startsWith("apps/");
}

/** Throws a MusterError with every refusal. */
export function plan(wanted: Wanted, survey: Survey): Plan {
  const { spec, manifests } = wanted;
  const { cluster } = survey;
  const hosts = nodesOf(spec);
  const lead = hosts.find((host) => (cluster ? host.name === cluster.lead : isControlPlane(host)));
  if (!lead) throw new RangeError("a plan needs a control plane");

  const refusals = [...unsupported(spec)];
  const warnings = [...settingWarnings(spec), ...strangers(hosts, cluster)];
  const daemonSets = daemonSetsOf(wanted, cluster);
  const nodes = hosts.flatMap((host) => {
    const standing = standingOf(host, wanted, survey);
    if (standing.refusal !== undefined) {
      refusals.push(standing.refusal);
      return [];
    }
    if (standing.warning) warnings.push(standing.warning);
    const action = !cluster && host === lead && standing.action === "join" ? "init" : standing.action;
    return [planNode(host, action, spec, survey, daemonSets)];
  });
  const leavers = leaversOf(hosts, cluster);
  const joiners = nodes.filter(({ action }) => action === "init" || action === "join").map(({ host }) => host);

  if (!cluster) refusals.push(...lostClusterRefusals(nodes));
  else if (cluster.roster)
    refusals.push(...changeRefusals(spec, manifests, cluster.roster), ...quorumRefusals(nodes, leavers));
  refusals.push(...preflight(joiners, lead, spec, survey));
  if (refusals.length > 0) throw new MusterError(refusals);

  for (const { name, address } of leavers.filter(({ up }) => !up)) {
    warnings.push(
      `${name} (${address}): is down, so it leaves without a drain. If it is unreachable it is not wiped: run "kubeadm reset" on it before you use it again.`,
    );
  }
  const network = networkRecord(spec, manifests);
  const newNetwork = network === cluster?.roster?.network ? undefined : network;
  const outOfStep = (node: NodePlan): boolean =>
    hasWork(node) ||
    node.labelEdits.length + node.taintEdits.length > 0 ||
    digest(node.entry) !== digest(cluster?.roster?.hosts.get(node.host.name) ?? null);
  const needsAdmit = joiners.length > 0 || newNetwork !== undefined || !cluster?.roster;
  const needsRollCall = needsAdmit || leavers.length > 0 || nodes.some(outOfStep);
  return { lead, nodes, leavers, network: newNetwork, needsAdmit, needsRollCall, warnings };
}

interface DaemonSets {
  readonly digest: string;
  readonly someMissing: boolean;
}

function daemonSetsOf({ manifests }: Wanted, cluster: LiveCluster | undefined): DaemonSets {
  const listed = manifests.objects.filter(isDaemonSet);
  return {
    digest: digest([...listed, ...manifests.network.filter(isDaemonSet)].map(digest).sort()),
    someMissing: listed.some((object) => !cluster?.objects.has(objectId(object))),
  };
}

function planNode(host: HostSpec, action: Action, spec: Spec, survey: Survey, daemonSets: DaemonSets): NodePlan {
  const { cluster, visits } = survey;
  const fresh = action === "init" || action === "join";
  const recorded = fresh ? undefined : cluster?.roster?.hosts.get(host.name);
  const live = fresh ? undefined : cluster?.nodes.get(host.name);
  const stale = fresh && !!(cluster?.nodes.has(host.name) || cluster?.roster?.hosts.has(host.name));
  const common = { host, action, stale, facts: visits.get(host.name)?.facts };
  if (recorded && !live) return { ...common, entry: recorded, labelEdits: [], taintEdits: [] };

  const labels = wantedLabels(host);
  const taints = wantedTaints(host, spec.kubernetes.version);
  const pods = digest([daemonSets.digest, labels, taints.map(digest).sort()]);
  const podsSeen = !fresh && !daemonSets.someMissing && cluster?.roster?.pods.get(host.name) === pods;
  return {
    ...common,
    entry: {
      address: host.internalAddress,
      role: roleOf(host),
      state: "member",
      setup: action === "hold" && recorded ? recorded.setup : setupDigest(spec),
      labels: Object.keys(labels).sort(),
      taints: taints.map(taintId).sort(),
    },
    labelEdits: labelEdits(labels, live?.labels ?? {}, recorded),
    // A node registers with its taints.
    taintEdits: taintEdits(taints, live?.taints ?? taints, recorded),
    podsDigest: podsSeen || action === "hold" ? undefined : pods,
  };
}

/** Those that are down go first, since dropping a dead etcd member never costs the quorum. */
function leaversOf(hosts: readonly HostSpec[], cluster: LiveCluster | undefined): Leaver[] {
  const listed = new Set(hosts.map(({ name }) => name));
  return [...(cluster?.roster?.hosts ?? [])]
    .filter(([name]) => !listed.has(name))
    .map(([name, { address, role }]) => ({ name, address, role, up: !!cluster?.nodes.get(name)?.answers }))
    .sort((a, b) => Number(a.up) - Number(b.up));
}

function strangers(hosts: readonly HostSpec[], cluster: LiveCluster | undefined): string[] {
  const known = new Set([...hosts.map(({ name }) => name), ...(cluster?.roster?.hosts.keys() ?? [])]);
  return [...(cluster?.nodes.values() ?? [])]
    .filter(({ name }) => !known.has(name))
    .map(({ name, address }) => `${name} (${address}): is a node but not on the list. Muster leaves it alone.`);
}

/** While any host is a member, a new init would make a second CA. */
function lostClusterRefusals(nodes: readonly NodePlan[]): string[] {
  const members = nodes.filter(({ action }) => action === "hold");
  const silent = members.filter(({ host }) => isControlPlane(host));
  if (silent.length > 0) {
    return silent.map(
      ({ host, facts }) =>
        `${describeHost(host)}: its API server does not answer (${facts?.apiFault ?? "/etc/kubernetes/admin.conf is gone"}). Check that most control planes are on, and see "crictl ps -a" and "journalctl -u kubelet" on it.`,
    );
  }
  const names = members.map(({ host }) => host.name).join(", ");
  return names
    ? [
        `${names}: joined this cluster, but no listed control plane that answered has it. Bring one back and keep it on the list; if all are lost, run pulumi destroy and build anew.`,
      ]
    : [];
}
