/** With a stacked etcd, every control plane holds one member. */
import { isControlPlane } from "../../config/spec";
import type { EtcdChange } from "../membership/quorum";
import type { RemovedNode, NodePlan, Plan } from "../kubernetes/types";

/** A control plane that SSH reaches can still have a dead API server or etcd member. */
export function isDown({ host, action, facts }: NodePlan): boolean {
  return isControlPlane(host) && (action === "hold" || (action !== "join" && facts?.apiFault !== undefined));
}

/** What is left of dead hosts, and would block a join or an upgrade. It goes before either. */
export function staleMembers({ nodes, removed }: Pick<Plan, "nodes" | "removed">): Omit<RemovedNode, "up">[] {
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
  const namesOf = (some: readonly NodePlan[]): string[] => some.map(({ host }) => host.name);
  return {
    staying: namesOf(staying),
    down: namesOf(staying.filter(isDown)),
    joining: namesOf(staying.filter(({ action }) => action === "join")),
    leavingLive: removed.filter(({ hasEtcd, up }) => hasEtcd && up).map(({ name }) => name),
  };
}
