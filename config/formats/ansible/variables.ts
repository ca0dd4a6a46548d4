/** Resolves each host's variables by Ansible's order of precedence. */
import { dirname } from "node:path";
import { expandHome } from "../../text/files";
import { isTree, type Path } from "../../text/tree";
import { VAULT } from "../documents";
import { Entry } from "../entry";
import type { Group, Host, Inventory } from "../groups";
import { type Vars, varsFiles } from "./vars-files";

const DEEPEST_TEMPLATE = 16;
const REFERENCE = /\{\{\s*(\w+)\s*\}\}/g;

export function isSecret(name: string): boolean {
  return /pass(word|phrase)?$/i.test(name);
}

/** Stops the expansion of a value. The message says what the value is. */
class Unreadable extends Error {}

export class Variables {
  private readonly groupFiles: (name: string) => Vars;
  private readonly hostFiles: (name: string) => Vars;
  /** For each host, where its variables are, highest precedence first. */
  private readonly sources = new Map<Host, Vars[]>();
  /** The group that each map of variables belongs to. A host's own are not here. */
  private readonly groups = new Map<Vars, string>();
  private byName?: Map<string, Entry[]>;
  private readonly asked = new Set<string>();
  private readonly handedOut = new Set<Entry>();

  constructor(private readonly inventory: Inventory) {
    this.groupFiles = varsFiles(inventory, "group_vars");
    this.hostFiles = varsFiles(inventory, "host_vars");
  }

  addHost(host: Host, groups: Iterable<Group>): void {
    const { inventory } = this;
    const priority = (group: Group): number => Number(group.vars.get("ansible_group_priority")?.text() ?? 1);
    const ordered = [...groups]
      .filter(({ name }) => name !== "all")
      .sort(
        (a, b) =>
          inventory.depthOf(b) - inventory.depthOf(a) || priority(b) - priority(a) || (a.name < b.name ? 1 : -1),
      );
    ordered.push(inventory.group("all", host.place));
    const inFiles = ordered.map(({ name }) => this.groupFiles(name));
    for (const { name, vars } of ordered) this.groups.set(vars, name).set(this.groupFiles(name), name);
    const all = [this.hostFiles(host.name), host.vars, ...inFiles, ...ordered.map(({ vars }) => vars)];
    const sources = all.filter((vars) => vars.size > 0);
    inventory.budget.spend("values", sources.length, host.place);
    this.sources.set(host, sources);
  }

  /** The variable as it is written. */
  find(host: Host, name: string): Entry | undefined {
    this.asked.add(name);
    return this.sources
      .get(host)
      ?.find((vars) => vars.has(name))
      ?.get(name);
  }

  /** The group that gives the host this variable. Undefined if it is the host's own. */
  groupOf(host: Host, name: string): string | undefined {
    const source = this.sources.get(host)?.find((vars) => vars.has(name));
    return source && this.groups.get(source);
  }

  /** Each place where the variable is written. Call it once all hosts are added. */
  anywhere(name: string): readonly Entry[] {
    if (!this.byName) {
      this.byName = new Map();
      for (const vars of new Set([...this.sources.values()].flat())) {
        for (const [key, entry] of vars) {
          if (!this.byName.get(key)?.push(entry)) this.byName.set(key, [entry]);
        }
      }
    }
    return this.byName.get(name) ?? [];
  }

  /**
   * The first of these variables that is set, with plain `{{ name }}` references filled in. One that only Ansible can
   * read is returned blank, with a warning. If it feeds the required setting `needed`, `pulumi up` refuses instead.
   */
  read(host: Host, names: readonly string[], needed?: Path): Entry {
    const entry = names.map((name) => this.find(host, name)).find((each) => each && !each.isBlank);
    if (!entry) return new Entry(undefined, { ...host.place, path: names.slice(-1) });
    try {
      const value = this.expand(host, entry.value, entry, 0);
      const result = value === entry.value ? entry : new Entry(value, entry.place);
      if (typeof value === "object") this.handedOut.add(result);
      return result;
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      const message = `is ${error.message}, so it is not read. Write the value out, or set it in the stack's config.`;
      if (needed) this.inventory.draft.refuse(entry.place, message, needed);
      else this.inventory.draft.warn(entry.place, message);
      return new Entry(undefined, entry.place);
    }
  }

  /** The variables of these hosts that nothing asked for, and the unused parts of the others. */
  *unused(hosts: readonly Host[]): Generator<Entry> {
    const entries = new Set<Entry>();
    for (const vars of new Set(hosts.flatMap((host) => this.sources.get(host) ?? []))) {
      for (const [name, entry] of vars) if (!this.asked.has(name)) entries.add(entry);
    }
    for (const entry of [...entries, ...this.handedOut]) yield* entry.unused();
  }

  /** Returns the value itself if it has nothing to fill in. */
  private expand(host: Host, value: unknown, from: Entry, depth: number): unknown {
    const { budget } = this.inventory;
    if (typeof value === "object" && value !== null) {
      const pairs = Object.entries(value);
      budget.spend("values", pairs.length, from.place);
      const expanded = pairs.map(([key, inner]) => [key, this.expand(host, inner, from, depth)] as const);
      if (expanded.every(([, inner], index) => inner === pairs[index]?.[1])) return value;
      return isTree(value) ? Object.fromEntries(expanded) : expanded.map(([, inner]) => inner);
    }
    if (typeof value !== "string") return value;
    budget.spend("characters", value.length, from.place);
    if (value.startsWith(VAULT)) throw new Unreadable("encrypted by Ansible Vault");
    if (!/\{[{%]/.test(value)) return value;
    const template = new Unreadable("a template that only Ansible can fill in");
    if (/\{[{%]/.test(value.replace(REFERENCE, "")) || depth > DEEPEST_TEMPLATE) throw template;
    const lookUp = (name: string): unknown => {
      budget.spend("values", 1, from.place);
      const found = this.find(host, name)?.value ?? this.builtIn(host, name);
      if (found === undefined) throw template;
      return this.expand(host, found, from, depth + 1);
    };
    const [, whole] = /^\{\{\s*(\w+)\s*\}\}$/.exec(value) ?? [];
    if (whole !== undefined) return lookUp(whole);
    return value.replace(REFERENCE, (_, name: string) => {
      const part = lookUp(name);
      if (typeof part === "object") throw template;
      return String(part);
    });
  }

  private builtIn(host: Host, name: string): string | undefined {
    if (name === "inventory_hostname" || name === "ansible_host") return host.name;
    if (name === "inventory_hostname_short") return host.name.split(".")[0];
    return name === "inventory_dir" ? dirname(expandHome(this.inventory.draft.top.file)) : undefined;
  }
}
