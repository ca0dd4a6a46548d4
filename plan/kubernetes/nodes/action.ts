/** Decides the action for one listed node. */
import { describeHost, type HostSpec, isControlPlane, type Spec } from "../../../config/spec";
import type { Survey } from "../../../survey/kubernetes";
import type { LiveCluster, LiveNode } from "../../../survey/kubernetes/live-cluster";
import { ADOPTED, type NodeRole, type RosterEntry } from "../../../survey/kubernetes/roster";
import type { Mark } from "../../../survey/mark";
import { identityFault, IN_TWO_RUNS } from "../../membership/host-checks";
import { ownershipFault, WIPE_BY_HAND } from "../../membership/ownership";
import type { Verdict } from "../../membership/types";
import { isForeign } from "../adoption";
import { asFound } from "../inherited";
import { rollingUpdateFor } from "../rollout/updates";
import type { Action, Wanted } from "../types";
import { hasCurrentRuntime, setupDigest } from "./digests";

const CONTROL_PLANE_LABELS = ["node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"];

export function roleOf(host: HostSpec): NodeRole {
  return isControlPlane(host) ? "control-plane" : "worker";
}

export function isUp(node: LiveNode | undefined, { kubernetes }: Spec): boolean {
  return (
    !!node?.answers && (node.status === "ready" || (node.status === "no-network" && kubernetes.network === "none"))
  );
}

/** Only a host that is new, down or about to be changed is logged in to. */
export function needsProbe({ identity, ...listed }: Wanted, host: HostSpec, cluster: LiveCluster): boolean {
  if (listed.drift?.has(host.name)) return true;
  const spec = asFound(listed.spec, cluster);
  const entry = cluster.roster?.hosts.get(host.name);
  if (entry?.state !== "member" || isForeign(cluster, identity) || lacksNetwork(cluster, spec)) return true;
  if (host.maintenance || entry.maintenance) return !host.maintenance;
  return (
    hasOldSetup(entry, spec, host) || !!rollingUpdateFor(spec, host, entry) || !isUp(cluster.nodes.get(host.name), spec)
  );
}

function hasOldSetup({ setup, runtime }: RosterEntry, spec: Spec, host: HostSpec): boolean {
  return setup !== ADOPTED && (setup !== setupDigest(spec, host) || !hasCurrentRuntime(spec, host, runtime));
}

function lacksNetwork({ roster }: LiveCluster, { kubernetes }: Spec): boolean {
  return roster !== undefined && !roster.network && kubernetes.network !== "none";
}

export function verdictOf(host: HostSpec, wanted: Wanted, { probes, cluster }: Survey): Verdict<Action> {
  const { spec, identity } = wanted;
  const who = describeHost(host);
  const entry = cluster?.roster?.hosts.get(host.name);
  const node = cluster?.nodes.get(host.name);
  const probe = probes.get(host.name);
  const adopting = cluster !== undefined && isForeign(cluster, identity);
  const mayAdopt = cluster !== undefined && (!adopting || spec.adopt);
  if (host.pending) return { action: entry?.state === "member" && isUp(node, spec) ? "keep" : "join" };

  const conflict = (cluster && listConflict(host, cluster)) ?? markConflict(host, wanted, cluster, probe?.facts?.mark);
  if (conflict) return { refusal: `${who}: ${conflict}` };
  if (host.maintenance) {
    const isMember = cluster ? entry?.state === "member" && !adopting : probe?.facts?.hasKubeletConf !== false;
    return isMember ? { action: "hold" } : { refusal: `${who}: is no member yet. Take maintenance off its line.` };
  }
  if (!probe) return { action: "keep" };
  if (entry?.maintenance && !probe.facts)
    return { refusal: `${probe.fault} Until it is back, keep maintenance: true.` };
  const hold = (why: string): Verdict<Action> => ({
    action: "hold",
    warning: `${why} It stays a member and is held back.`,
  });
  if (!probe.facts) return entry?.state === "member" && !adopting ? hold(probe.fault) : { refusal: probe.fault };

  const { mark, hasKubeletConf, apiFault, machineId } = probe.facts;
  const ours = mark?.cluster === identity.id && mark.join !== "none";
  if (hasKubeletConf && !ours) {
    // The machine ID shows that the Node of this name is this very machine.
    if (mayAdopt && node?.machineId === machineId) return { action: "adopt" };
    const remedy = node && !mayAdopt ? "Set adopt: true to take the cluster over as it is" : "Take it off the list";
    return {
      refusal: `${who}: is already a Kubernetes node that this stack did not join (it has /etc/kubernetes/kubelet.conf). ${remedy} or, if that node may be wiped, ${WIPE_BY_HAND.kubernetes}.`,
    };
  }
  if (mark?.join === "done" && hasKubeletConf) {
    if (!cluster) return { action: "hold" };
    if (!node && isControlPlane(host) && (entry || cluster.primary === host.name)) {
      return { refusal: `${who}: its Node was deleted. Run "systemctl restart kubelet" on it to register it again.` };
    }
    if (!node) return { action: "join" };
    if (entry?.state !== "member") return { action: mark.origin === ADOPTED ? "adopt" : "finish" };
    if (entry.maintenance) return { action: entry.setup === ADOPTED ? "keep" : "finish" };
    // The node is only waiting for the pod network, which this run applies.
    if (node.answers && lacksNetwork(cluster, spec) && entry.setup !== ADOPTED) return { action: "finish" };
    const silent = apiFault === undefined ? undefined : `${who}: its API server does not answer (${apiFault}).`;
    const trouble = node.status === "ready" ? "its kubelet does not answer on port 10250" : "is not Ready";
    const notUp = isUp(node, spec) ? undefined : `${who}: ${trouble}. See "journalctl -u kubelet" on it.`;
    const warning = silent ?? notUp;
    // It may be down because it lacks the new set-up, or because its last update failed.
    if (hasOldSetup(entry, spec, host)) return { action: "update", warning };
    return warning && !entry.midTurn ? hold(warning) : { action: "keep", warning };
  }
  // Its kubelet or API server still runs without kubelet.conf, so the host was not reset.
  if ((node?.answers && !hasKubeletConf) || cluster?.primary === host.name) {
    return {
      refusal: `${who}: the node ${host.name} is running, but the machine at this address is not joined. Check its address and SSH port or, to join it afresh, run "kubeadm reset" on it.`,
    };
  }
  return { action: "join" };
}

/** Refuses a member's new name, address or role, since removing its old entry could reset a listed machine. */
function listConflict(host: HostSpec, { roster, nodes }: LiveCluster): string | undefined {
  const entry = roster?.hosts.get(host.name);
  const node = nodes.get(host.name);
  const members = [...(roster?.hosts ?? [])].filter(([, { state }]) => state === "member");
  const [otherName] =
    [...nodes, ...members].find(([name, { address }]) => address === host.internalAddress && name !== host.name) ?? [];
  if (otherName) return identityFault(host, { name: otherName });
  const isLabelled = CONTROL_PLANE_LABELS.some((label) => label in (node?.labels ?? {}));
  if (node?.answers && !entry && roster?.hosts.size !== 0 && isControlPlane(host) !== isLabelled) {
    return `the node ${host.name} ${isControlPlane(host) ? "is no" : "is a"} control plane. List it with the role that it has.`;
  }
  if (!node && entry?.state !== "member") return undefined;
  const moved = identityFault(host, { address: entry?.address ?? node?.address });
  if (moved) return moved;
  if (entry && entry.role !== roleOf(host)) return `joined as a ${entry.role}. ${IN_TWO_RUNS} with the new role.`;
  return undefined;
}

function markConflict(host: HostSpec, wanted: Wanted, cluster?: LiveCluster, mark?: Mark): string | undefined {
  if (!mark) return undefined;
  const isLive = mark.join === "done" && !!cluster?.nodes.has(host.name);
  const contacts = cluster?.roster?.contacts.kubernetes;
  const fault = ownershipFault({ part: "kubernetes", mark, contacts, isLive }, wanted);
  if (fault || mark.cluster !== wanted.identity.id || mark.join === "none") return fault;
  const same = mark.name === host.name && mark.role === roleOf(host);
  return same ? undefined : `was joined as the ${mark.role} ${mark.name}. ${IN_TWO_RUNS}.`;
}
