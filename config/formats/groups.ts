import { type Budget, checkLimit } from "../text/limits";
import type { Place } from "../text/place";
import { quoted } from "../text/terminal";
import type { Draft } from "./draft";
import type { Entry } from "./entry";

export interface Group {
  readonly name: string;
  readonly place: Place;
  readonly parents: Set<Group>;
  readonly vars: Map<string, Entry>;
}

export interface Host {
  readonly name: string;
  readonly place: Place;
  /** The groups that list it directly. */
  readonly groups: Set<Group>;
  readonly vars: Map<string, Entry>;
}

/** Hosts in nested groups, as Ansible and KubeKey v4 keep them. */
export class Inventory {
  readonly hosts = new Map<string, Host>();
  readonly groups = new Map<string, Group>();
  private readonly depths = new Map<Group, number | "open">();

  constructor(
    readonly draft: Draft,
    readonly budget: Budget,
  ) {}

  /** Declares it, if it is new. */
  group(name: string, place: Place): Group {
    const group = this.groups.get(name) ?? { name, place, parents: new Set(), vars: new Map() };
    this.groups.set(name, group);
    return group;
  }

  /** Declares it, if it is new. */
  host(name: string, place: Place): Host {
    const host = this.hosts.get(name) ?? { name, place, groups: new Set(), vars: new Map() };
    checkLimit("hosts", this.hosts.set(name, host).size, place);
    return host;
  }

  /** The groups that hold the host, directly or through others. */
  groupsOf(host: Host): Set<Group> {
    const found = new Set(host.groups);
    for (const group of found) {
      this.budget.spend("values", group.parents.size, host.place);
      for (const parent of group.parents) found.add(parent);
    }
    return found;
  }

  /** The longest chain of parents above the group. A chain that returns to its start is a fault. */
  depthOf(group: Group, below = 0): number {
    const known = this.depths.get(group);
    if (known === "open")
      this.draft.fail(group.place, `the group ${quoted(group.name)} contains itself. Break the loop.`);
    if (known !== undefined) return known === "open" ? 0 : known;
    checkLimit("depth", below, group.place);
    this.depths.set(group, "open");
    const parents = [...group.parents].filter(({ name }) => name !== "all");
    const depth = parents.reduce((most, parent) => Math.max(most, this.depthOf(parent, below + 1) + 1), 0);
    this.depths.set(group, depth);
    return depth;
  }
}
