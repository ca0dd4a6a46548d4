/** Changes of control planes that would cost etcd its quorum. With a stacked etcd, every control plane holds one member. */
import { isControlPlane } from "../config/spec";
import type { Leaver, NodePlan, Plan } from "./types";

/** A control plane that SSH reaches can still have a dead API server or etcd member. */
export function isDown({ host, action, facts }: NodePlan): boolean {
  return isControlPlane(host) && (action === "hold" || (action !== "join" && facts?.apiFault !== undefined));
}

/** What is left of dead hosts, and would block a join or an upgrade. It goes before either. */
export function remains({ nodes, leavers }: Pick<Plan, "nodes" | "leavers">): Omit<Leaver, "up">[] {
  const changing = nodes.some(({ host, action, turn }) => isControlPlane(host) && (action === "join" || turn));
  const rejoining = nodes.filter(({ stale }) => stale);
  return [
    ...leavers.filter(({ hasEtcd, up }) => changing && hasEtcd && !up),
    ...rejoining.map(({ host }) => ({ name: host.name, address: host.internalAddress, hasEtcd: isControlPlane(host) })),
  ];
}

export function bringBack(down: readonly string[]): string {
  return `Bring ${down.join(" and ")} back first, or delete from the list what is gone for good.`;
}

export function* quorumRefusals(nodes: readonly NodePlan[], leavers: readonly Leaver[]): Generator<string> {
  const staying = nodes.filter(({ host }) => isControlPlane(host));
  const down = staying.filter(isDown).map(({ host }) => host.name);
  if (down.length === 0) return;
  const remedy = bringBack(down);
  for (const { host } of staying.filter(({ action }) => action === "join")) {
    yield `${host.name}: a control plane cannot join while another is down. ${remedy}`;
  }
  // Those that are down leave first, so the last removal is the one with the least to spare.
  const last = leavers.findLast(({ hasEtcd, up }) => hasEtcd && up);
  const up = staying.length - down.length;
  if (last && up <= staying.length / 2) {
    yield `${last.name}: without it only ${up} of ${staying.length} etcd members would be up, which is no quorum. ${remedy}`;
  }
}
