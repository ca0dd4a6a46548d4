/** The hosts on the roster whose lines were deleted, and the nodes that were never listed. */
import { nodesOf, type Spec } from "../config/spec";
import type { LiveCluster } from "../survey/live-cluster";
import { WIPE_BY_HAND } from "../survey/mark";
import { endpointAddress } from "./inherited";
import type { Leaver } from "./types";

export interface Departures {
  readonly leavers: readonly Leaver[];
  readonly released: readonly string[];
  readonly refusals: readonly string[];
  readonly warnings: readonly string[];
}

/** While adopting, nobody has deleted a line: what is not listed is left running. */
export function departures(spec: Spec, cluster: LiveCluster | undefined, adopting: boolean): Departures {
  const listed = new Set(nodesOf(spec).map(({ name }) => name));
  const roster = [...(cluster?.roster?.hosts ?? [])];
  const gone = roster.filter(([name]) => !listed.has(name));
  const released = gone.filter(([, { retain }]) => retain || adopting).map(([name]) => name);
  const leaving = gone.filter(([name]) => !released.includes(name));
  // Those that are down go first, since dropping a dead etcd member never costs the quorum.
  const leavers = leaving
    .map(([name, { address, role }]) => ({
      name,
      address,
      // A host that never became a member may have been renamed, and then the member there is the new name's.
      hasEtcd: role === "control-plane" && !nodesOf(spec).some((host) => host.internalAddress === address),
      up: !!cluster?.nodes.get(name)?.answers,
    }))
    .sort((a, b) => Number(a.up) - Number(b.up));

  const refusals: string[] = [];
  const names = leavers.map(({ name }) => name).join(", ");
  const members = (entries: typeof roster): number => entries.filter(([, { state }]) => state === "member").length;
  if (members(leaving) > members(roster) / 2 && !spec.allowMassRemoval) {
    refusals.push(
      `${names}: this run would remove ${members(leaving)} of ${members(roster)} nodes. If you mean that, set allowMassRemoval: true.`,
    );
  }
  for (const { name } of leavers.filter(({ address }) => address === endpointAddress(spec))) {
    refusals.push(
      `${name}: every node reaches the API through it, as ${spec.kubernetes.endpoint}. Keep it, or first point that name at another control plane on every node.`,
    );
  }
  if (spec.retain && names) refusals.push(retainCameLate(names));

  const known = (name: string): boolean => listed.has(name) || !!cluster?.roster?.hosts.has(name);
  const strangers = [...(cluster?.nodes.values() ?? [])].filter(({ name }) => !known(name));
  const warnings = [
    ...strangers.map(
      ({ name, address }) => `${name} (${address}): is a node but not on the list. Muster leaves it alone.`,
    ),
    ...leavers
      .filter(({ up }) => !up)
      .map(
        ({ name, address }) =>
          `${name} (${address}): is down, so it leaves without a drain. If it is unreachable it is not wiped: ${WIPE_BY_HAND} before you use it again.`,
      ),
  ];
  return { leavers, released, refusals, warnings };
}

export function retainCameLate(names: string): string {
  return `${names}: would be reset, since retain was not set when they were last listed. List them again and run pulumi up before you delete their lines, or unset retain.`;
}
