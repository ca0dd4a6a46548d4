/** A node is repaired by the update that it would get if it had never received those settings. */
import type { LiveCluster } from "../../../survey/kubernetes/live-cluster";
import type { RosterEntry } from "../../../survey/kubernetes/roster";
import type { NodePlan, Wanted } from "../types";

const AS_IF = { setup: { setup: "" }, runtime: { runtime: "" }, config: { midTurn: true } };

export function needingRepair(cluster: LiveCluster, { drift }: Pick<Wanted, "drift">): LiveCluster {
  const { roster } = cluster;
  if (!roster || !drift) return cluster;
  const hosts = [...roster.hosts].map(([name, entry]): [string, RosterEntry] => [
    name,
    (drift.get(name) ?? []).reduce((sum, { kind }) => ({ ...sum, ...AS_IF[kind] }), entry),
  ]);
  return { ...cluster, roster: { ...roster, hosts: new Map(hosts) } };
}

export function withRepairs(node: NodePlan, { drift }: Wanted): NodePlan {
  const repairs = drift?.get(node.host.name)?.map(({ text }) => text);
  return repairs && (node.action === "update" || node.rollingUpdate) ? { ...node, repairs } : node;
}
