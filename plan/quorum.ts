/** Changes of control planes that would cost etcd its quorum. Every control plane holds one member. */
import { isControlPlane } from "../config/spec";
import type { Leaver, NodePlan } from "./types";

export function* quorumRefusals(nodes: readonly NodePlan[], leavers: readonly Leaver[]): Generator<string> {
  const staying = nodes.filter(({ host }) => isControlPlane(host));
  const down = staying.filter(({ action }) => action === "hold").map(({ host }) => host.name);
  if (down.length === 0) return;
  const remedy = `Bring ${down.join(" and ")} back first, or delete from the list what is gone for good.`;
  for (const { host } of staying.filter(({ action }) => action === "join")) {
    yield `${host.name}: a control plane cannot join while another is down. ${remedy}`;
  }
  // Those that are down leave first, so the last removal is the one with the least to spare.
  const last = leavers.findLast(({ role, up }) => role === "control-plane" && up);
  const up = staying.length - down.length;
  if (last && up <= staying.length / 2) {
    yield `${last.name}: without it only ${up} of ${staying.length} etcd members would be up, which is no quorum. ${remedy}`;
  }
}
