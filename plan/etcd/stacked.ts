/** With a stacked etcd, every control plane holds one member. */
import { isControlPlane } from "../../config/spec";
import type { NodePlan, Plan, RemovedNode, StaleMember } from "../kubernetes/types";
import type { EtcdChange } from "../membership/quorum";
import { namesOf } from "../words";

/** A control plane that SSH reaches can still have a dead API server or etcd member. */
export function isDown({ host, action, facts }: NodePlan): boolean {
  return isControlPlane(host) && (action === "hold" || (action !== "join" && facts?.apiFault !== undefined));
}

/** The Nodes and etcd members of dead hosts. They would block a join or an upgrade, so they are removed first. */
export function staleMembers({ nodes, removed }: Pick<Plan, "nodes" | "removed">): StaleMember[] {
  const changing = nodes.some(
    ({ host, action, rollingUpdate }) => isControlPlane(host) && (action === "join" || rollingUpdate),
  );
  const rejoining = nodes.filter(({ stale }) => stale);
  return [
    ...removed.filter(({ hasEtcd, up }) => changing && hasEtcd && !up),
    ...rejoining.map(({ host }) => ({ name: host.name, address: host.internalAddress, hasEtcd: isControlPlane(host) })),
  ];
}

export function stackedEtcdChange(nodes: readonly NodePlan[], removed: readonly RemovedNode[]): EtcdChange {
  const staying = nodes.filter(({ host }) => isControlPlane(host));
  return {
    staying: namesOf(staying),
    down: namesOf(staying.filter(isDown)),
    joining: namesOf(staying.filter(({ action }) => action === "join")),
    leavingLive: namesOf(removed.filter(({ hasEtcd, up }) => hasEtcd && up)),
  };
}
