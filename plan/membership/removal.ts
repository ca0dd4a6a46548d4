/** What happens to a host that was removed from the list, be it a node, an etcd host or a Swarm's host. */
import type { Spec } from "../../config/spec";
import type { Contact, Contacts } from "../../survey/roster";
import { nameList, namesOf } from "../words";
import type { Identity, Part } from "./types";

export interface Member {
  readonly name: string;
  /** Whether it was just seen running, so that a run which cannot reach it must fail. */
  readonly up: boolean;
  /** Whether it had `retain` when it was last listed. */
  readonly retain?: boolean;
  /** Whether it has never been seen healthy. */
  readonly joining?: boolean;
  /** Whether it is from before an adoption, so that this stack never listed it. */
  readonly foreign?: boolean;
}

interface Group<M extends Member> {
  readonly part: Part;
  readonly listed: readonly { readonly name: string }[];
  readonly members: readonly M[];
  readonly contacts: Contacts;
}

/** A host that is wiped after its removal. Without a contact, only its `Leave` resource can reach it. */
export interface Reset extends Pick<Member, "name" | "up"> {
  readonly part: Part;
  readonly contact?: Contact;
}

/** What the plans of a cluster and of a Swarm share. */
export interface GroupPlan {
  /** Hosts that are removed from the roster but keep running. */
  readonly released: readonly string[];
  /** Wiped after the roll call: the removed hosts, and those whose join or removal was interrupted. */
  readonly resets: readonly Reset[];
  /** Whether `pulumi destroy` is refused. */
  readonly protect: boolean;
  readonly needsRollCall: boolean;
  readonly warnings: readonly string[];
}

const GROUP_SIZE: Record<Part, (count: number) => string> = {
  kubernetes: (count) => `${count} nodes`,
  etcd: (count) => `etcd's ${count} members`,
  swarm: (count) => `the Swarm's ${count} hosts`,
};

export function lateRetainFault(names: string): string {
  return `${names}: would be reset, since retain was not set when they were last listed. List them again and run pulumi up before you delete their lines, or unset retain.`;
}

export function departures<M extends Member>(
  { part, listed, members, contacts }: Group<M>,
  spec: Spec,
  identity: Identity,
): Pick<GroupPlan, "released" | "resets"> & { removed: M[]; refusals: string[] } {
  const listedNames = new Set(namesOf(listed));
  const gone = members.filter(({ name }) => !listedNames.has(name));
  const stays = ({ retain, foreign }: M): boolean => !!retain || !!foreign;
  // etcd cannot keep a member that is not listed. A retained one keeps only its files.
  const released = part === "etcd" ? [] : gone.filter(stays);
  // Those that are down go first, since dropping a dead etcd member never costs the quorum.
  const removed = gone.filter((each) => !released.includes(each)).sort((a, b) => Number(a.up) - Number(b.up));

  // A contact with no member is a host that never joined, or whose removal was interrupted before its reset.
  const unfinished = [...contacts]
    .filter(([name]) => !listedNames.has(name) && !members.some((member) => member.name === name))
    .filter(([, { cluster, retain }]) => cluster === identity.id && !retain)
    .map(([name]) => ({ name, up: false }));
  const wiped = [...removed.filter((each) => !stays(each)), ...unfinished];
  const resets = wiped.map(({ name, up }) => ({ part, name, up, contact: contacts.get(name) }));

  const refusals: string[] = [];
  const [leaving = 0, all = 0] = [removed, members].map((some) => some.filter(({ joining }) => !joining).length);
  if (leaving > all / 2 && !spec.allowMassRemoval) {
    refusals.push(
      `${nameList(removed)}: this run would remove ${leaving} of ${GROUP_SIZE[part](all)}. If you mean that, set allowMassRemoval: true.`,
    );
  }
  const late = spec.retain ? resets.filter(({ contact }) => contact?.retain !== false) : [];
  if (late.length > 0) refusals.push(lateRetainFault(nameList(late)));
  return { removed, released: namesOf(released), resets, refusals };
}

/** The hosts whose reset finishes an earlier run's work, so that there is no member to remove. */
export function onlyReset(resets: readonly Reset[], removed: readonly string[]): string[] {
  return namesOf(resets).filter((name) => !removed.includes(name));
}

export function onlyInState(resets: readonly Reset[]): string[] {
  return namesOf(resets.filter(({ contact }) => !contact)).map(
    (name) =>
      `${name}: the roster does not say how to reach it, so it is reset only if the stack's state still has it.`,
  );
}

/** How a Teardown's output names a host that the state has held. */
export function heldLine({ part, name, listing }: { part: Part; name: string; listing?: string }): string {
  return `${part}/${name}/${listing}`;
}
