/** Where one listed host stands, and so what it needs. */
import { describeHost, type HostSpec, isControlPlane, type Spec } from "../config/spec";
import type { Survey } from "../survey";
import type { LiveCluster, LiveNode } from "../survey/live-cluster";
import { type Mark, MARK_FORMAT, MARK_PATH } from "../survey/mark";
import type { NodeRole } from "../survey/roster";
import { setupDigest } from "./settings";
import type { Action, Identity, Wanted } from "./types";

export type Standing = { action: Action; warning?: string; refusal?: undefined } | { refusal: string };

const BY_HAND = `run "kubeadm reset" on it and delete ${MARK_PATH}`;
const IN_TWO_RUNS = "Delete its line, run pulumi up, and then add it back";

export function roleOf(host: HostSpec): NodeRole {
  return isControlPlane(host) ? "control-plane" : "worker";
}

export function isUp(node: LiveNode | undefined, { kubernetes }: Spec): boolean {
  return (
    !!node?.answers && (node.status === "ready" || (node.status === "no-network" && kubernetes.network === "none"))
  );
}

/** Only a host that is new, down or about to be changed is logged in to. */
export function needsVisit(spec: Spec, { name }: HostSpec, { roster, nodes }: LiveCluster): boolean {
  const entry = roster?.hosts.get(name);
  return entry?.state !== "member" || entry.setup !== setupDigest(spec) || !isUp(nodes.get(name), spec);
}

export function standingOf(host: HostSpec, { spec, identity }: Wanted, { visits, cluster }: Survey): Standing {
  const who = describeHost(host);
  const entry = cluster?.roster?.hosts.get(host.name);
  const node = cluster?.nodes.get(host.name);
  const visit = visits.get(host.name);

  const conflict = (cluster && listConflict(host, cluster)) ?? markConflict(host, identity, visit?.facts?.mark);
  if (conflict) return { refusal: `${who}: ${conflict}` };
  if (!visit) return { action: "keep" };
  const hold = (why: string): Standing => ({ action: "hold", warning: `${why} It stays a member and is held back.` });
  if (!visit.facts) return entry?.state === "member" ? hold(visit.fault) : { refusal: visit.fault };

  const { mark, hasKubeletConf, apiFault } = visit.facts;
  if (hasKubeletConf && (mark?.join ?? "none") === "none") {
    return {
      refusal: `${who}: is already a Kubernetes node that this stack did not join (it has /etc/kubernetes/kubelet.conf). Take it off the list or, if that node may be wiped, run "kubeadm reset" on it.`,
    };
  }
  if (mark?.join === "done" && hasKubeletConf) {
    if (!cluster) return { action: "hold" };
    if (!node && isControlPlane(host)) {
      return { refusal: `${who}: its Node was deleted. Run "systemctl restart kubelet" on it to register it again.` };
    }
    if (!node) return { action: "join" };
    // A pod network that is applied in this run is what such a node has been waiting for.
    const getsNetwork = node.answers && !cluster.roster?.network && spec.kubernetes.network !== "none";
    if (entry?.state !== "member" || getsNetwork) return { action: "finish" };
    if (entry.setup !== setupDigest(spec) && isUp(node, spec)) return { action: "update" };
    if (apiFault !== undefined) return hold(`${who}: its API server does not answer (${apiFault}).`);
    if (isUp(node, spec)) return { action: "keep" };
    const state = node.status === "ready" ? "its kubelet does not answer on port 10250" : "is not Ready";
    return hold(`${who}: ${state}. See "journalctl -u kubelet" on it.`);
  }
  // Its kubelet.conf is gone while its kubelet or its API server still serves, so this is not a host that was reset.
  if ((node?.answers && !hasKubeletConf) || cluster?.lead === host.name) {
    return {
      refusal: `${who}: the node ${host.name} is running, but the machine at this address is not joined. Check its address and SSH port or, to join it afresh, run "kubeadm reset" on it.`,
    };
  }
  return { action: "join" };
}

/** Edits that would turn one member into another. The old entry's removal could then reset a listed machine. */
function listConflict(host: HostSpec, { roster, nodes }: LiveCluster): string | undefined {
  const entry = roster?.hosts.get(host.name);
  const node = nodes.get(host.name);
  const twin =
    [...nodes.values()].find(({ name, address }) => address === host.internalAddress && name !== host.name)?.name ??
    [...(roster?.hosts ?? [])].find(([name, { address, state }]) => {
      return state === "member" && address === host.internalAddress && name !== host.name;
    })?.[0];
  if (twin) return `this address is the node ${twin}, and a node cannot be renamed. ${IN_TWO_RUNS} under the new name.`;
  if (!node && entry?.state !== "member") return undefined;
  const address = entry?.address ?? node?.address;
  if (address && address !== host.internalAddress) {
    return `the node ${host.name} has the address ${address}, and a node cannot move. ${IN_TWO_RUNS} at the new address.`;
  }
  if (entry && entry.role !== roleOf(host)) return `joined as a ${entry.role}. ${IN_TWO_RUNS} with the new role.`;
  return undefined;
}

function markConflict(host: HostSpec, identity: Identity, mark: Mark | undefined): string | undefined {
  if (!mark) return undefined;
  if (mark.format !== MARK_FORMAT) return `${MARK_PATH} has a format that is unknown here. Upgrade Muster.`;
  if (mark.cluster === identity.id) {
    const same = mark.name === host.name && mark.role === roleOf(host);
    return same || mark.join === "none" ? undefined : `was joined as the ${mark.role} ${mark.name}. ${IN_TWO_RUNS}.`;
  }
  return mark.project === identity.project && mark.stack === identity.stack
    ? `belongs to an earlier cluster of this stack: the state was lost, or the host was off during a destroy. Restore the state or, if the node may be wiped, ${BY_HAND}.`
    : `belongs to the stack ${mark.project}/${mark.stack}. Remove it from that stack first or, if that is gone, ${BY_HAND}.`;
}
