/** The hosts on the Swarm's roster whose lines were deleted. */
import type { Survey } from "../../survey/swarm";
import type { RosterEntry } from "../../survey/swarm/records";
import { retainCameLate } from "../leavers";
import type { Identity } from "../types";

export interface Departures {
  /** The names of those that are reset. */
  readonly leavers: readonly string[];
  /** The names of those that are only struck off the roster. */
  readonly released: readonly string[];
  readonly refusals: readonly string[];
}

export function departures({ layout, roster, etcdViews }: Survey, { id }: Identity): Departures {
  const gone = [...roster].filter(([name]) => !layout.hosts.some((host) => host.name === name));
  // After an adoption, the state holds nothing that would reset a host of the old roster.
  const stays = ({ retain, cluster }: RosterEntry): boolean => !!retain || cluster !== id;
  const staying = gone.filter(([, entry]) => stays(entry));
  const leavers = gone.filter(([, entry]) => !stays(entry)).map(([name]) => name);

  const refusals: string[] = [];
  const names = leavers.join(", ");
  if (leavers.length > roster.size / 2 && !layout.spec.allowMassRemoval) {
    refusals.push(
      `${names}: this run would remove ${leavers.length} of the Swarm's ${roster.size} hosts. If you mean that, set allowMassRemoval: true.`,
    );
  }
  if (layout.spec.retain && names) refusals.push(retainCameLate(names));
  for (const [name, { address }] of staying) {
    if (!etcdViews.some((view) => view.address.startsWith(`${address}:`) && view.state === "healthy")) continue;
    refusals.push(
      `${name} (${address}): would be left running, but the Swarm's etcd cannot keep a member that is not listed. List it again, and first take the role swarm-etcd from it.`,
    );
  }
  return { leavers, released: staying.map(([name]) => name), refusals };
}

/** A list that has lost its way to the Swarm's etcd would found another, and reset the old hosts uncounted. */
export function abandonedEtcd({ layout }: Survey, earlierMembers: readonly string[]): string | undefined {
  if (layout.etcd.some(({ name }) => earlierMembers.includes(name))) return undefined;
  return (
    `${earlierMembers.join(", ")}: no listed host leads to the Swarm's etcd there, so this run would start an empty one and ` +
    `reset every host that is no longer listed. If you mean that, set allowMassRemoval: true.`
  );
}
