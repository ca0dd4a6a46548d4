import { isDeepStrictEqual } from "node:util";
import type { MusterError } from "../errors";
import {
  type Dependent,
  type EarlierReading,
  type Foreign,
  type Gap,
  type Headline,
  type Layer,
  rawHosts,
  treeAt,
} from "../layer";
import type { Role } from "../schema";
import { at, type Place } from "../text/place";
import { formatPath, isTree, listOf, type Path, type Tree, treeOf, valueAt } from "../text/tree";
import type { Entry } from "./entry";

/** The path without the host's name or number. */
export function kindOf(path: Path): string {
  return idOf(path.map((key, index) => (path[index - 1] === "hosts" ? "" : key)));
}

const idOf = (path: Path): string => path.join("\0");

type Warnings = Map<string, { place: Place; message: string; others: Set<unknown> }>;

function locator(origins: ReadonlyMap<string, Place>, top: Place): (path: Path) => Place {
  const locate = (path: Path): Place =>
    path.length === 0 ? top : (origins.get(idOf(path)) ?? locate(path.slice(0, -1)));
  return locate;
}

/** Native settings being built from a foreign file, each with the place that it came from. */
export class Draft {
  readonly settings: Tree = { hosts: {} };
  readonly stated: Partial<Record<Headline, string>> = {};
  private readonly origins = new Map<string, Place>();
  private readonly problems = new Set<string>();
  private gaps: Gap[] = [];
  private readonly dependents: Dependent[] = [];
  private readonly closed: (Omit<EarlierReading, "unapplied"> & { unapplied: Set<Place> })[] = [];

  /** `top` stands for the whole file, in messages about what it lacks. */
  constructor(
    readonly top: Place,
    private readonly warnings: Warnings = new Map(),
  ) {}

  /** An empty draft whose warnings go to this one. */
  scratch(): Draft {
    return new Draft(this.top, this.warnings);
  }

  /** Keeps what has been read so far as an earlier reading. Running clusters have it, so it must never change. */
  closeReading(): void {
    this.shareLogin();
    this.closed.push({
      settings: structuredClone(this.settings),
      locate: locator(new Map(this.origins), this.top),
      gaps: [...this.gaps],
      dependents: [...this.dependents],
      unapplied: new Set(),
    });
  }

  /** Notes that the closed readings lack the effect which the key at this place has now. */
  noteAsNew(place: Place): void {
    for (const { unapplied } of this.closed) unapplied.add(place);
  }

  get isBroken(): boolean {
    return this.problems.size > 0;
  }

  set(path: Path, value: unknown, from: Place): void {
    if (value === undefined) return;
    if (this.closed.length > 0 && !isDeepStrictEqual(valueAt(this.settings, path), value)) this.noteAsNew(from);
    this.write(path, value, from);
  }

  /** Like `set`, for a value that only moves. */
  write(path: Path, value: unknown, from: Place): void {
    let owner = this.settings;
    for (const [index, key] of path.map(String).entries()) {
      const isLast = index === path.length - 1;
      if (isLast || !Object.hasOwn(owner, key) || !isTree(owner[key])) {
        // Not by assignment, which gives the key `__proto__` another meaning.
        const property = { value: isLast ? value : {}, enumerable: true, writable: true, configurable: true };
        Object.defineProperty(owner, key, property);
        this.origins.set(idOf(path.slice(0, index + 1)), from);
      }
      owner = owner[key] as Tree;
    }
  }

  /** Deletes the value, and each map that held nothing else. */
  delete(path: Path): void {
    const parent = treeOf(valueAt(this.settings, path.slice(0, -1)));
    delete parent[String(path.at(-1))];
    if (path.length > 1 && Object.keys(parent).length === 0) this.delete(path.slice(0, -1));
  }

  /** Sets it only if the settings of all layers pass the test. */
  setIf(holds: Dependent["holds"], path: Path, value: unknown, from: Place): void {
    this.dependents.push({ settings: treeAt(path, value), holds });
    this.origins.set(idOf(path), from);
    this.noteAsNew(from);
  }

  /** Takes the value as it is, unless it is blank. The schema validates it later. */
  copy(path: Path, entry: Entry): void {
    const value = entry.take();
    const isPort = path.at(-1) === "port" && typeof value === "string" && /^\d{1,5}$/.test(value);
    this.set(path, isPort ? Number(value) : typeof value === "object" ? structuredClone(value) : value, entry.place);
  }

  /** Sets the setting to true if the file turns the switch on. */
  enable(path: Path, entry: Entry): void {
    if (entry.flag()) this.set(path, true, entry.place);
  }

  append(path: Path, value: unknown, from: Place): void {
    if (value === undefined) return;
    this.noteAsNew(from);
    if (valueAt(this.settings, path) === undefined) this.set(path, [], from);
    const length = listOf(valueAt(this.settings, path)).push(value);
    this.origins.set(idOf([...path, length - 1]), from);
  }

  addHost(name: string, roles: Iterable<Role>, address: Entry, from: Place): void {
    this.set(["hosts", name], {}, from);
    this.copy(["hosts", name, "address"], address);
    this.set(["hosts", name, "roles"], [...roles].sort(), from);
  }

  fail(place: Place, message: string): void {
    this.problems.add(at(place, message));
  }

  failWith({ problems }: MusterError): void {
    for (const problem of problems) this.problems.add(problem);
  }

  /** The same warning about the same key on many hosts is shown once, with a count. */
  warn(place: Place, message: string): void {
    const id = idOf([place.file, kindOf(place.path ?? []), message]);
    const first = this.warnings.get(id);
    if (!first) this.warnings.set(id, { place, message, others: new Set() });
    else if (first.place.line !== place.line) first.others.add(place.line);
  }

  refuse(place: Place, message: string, overriddenBy?: Path, imported?: Tree): void {
    this.gaps.push({ message: at(place, message), overriddenBy, imported });
  }

  /** Takes back a refusal, which the closed readings keep. */
  withdraw(place: Place, message: string): void {
    this.gaps = this.gaps.filter((gap) => gap.message !== at(place, message));
  }

  /** Warns of a default that Muster fills in, unless a later layer has the setting. */
  assume(place: Place, message: string, overriddenBy: Path): void {
    this.gaps.push({ message: at(place, message), overriddenBy, hasDefault: true });
  }

  readonly locate = (path: Path): Place => locator(this.origins, this.top)(path);

  /** `keyAt` gives the key that a warning names for a value. */
  finish(foreign: Pick<Foreign, "format" | "defaultUser">, keyAt = ({ path = [] }: Place): Path => path): Layer {
    const earlier = this.closed.map((reading) => ({
      ...reading,
      unapplied: [...new Set([...reading.unapplied].map((place) => formatPath(keyAt(place))))].sort(),
    }));
    return {
      source: this.top.file,
      settings: this.settings,
      problems: [...this.problems],
      warnings: [...this.warnings.values()].map(({ place, message, others }) =>
        at(place, others.size === 0 ? message : `${message} The same holds on ${others.size} more line(s).`),
      ),
      locate: this.locate,
      foreign: { ...foreign, stated: this.stated, gaps: this.gaps, dependents: this.dependents, earlier },
    };
  }

  /** Moves what all hosts have in common up to `ssh`, where one line of the stack's config can replace it. */
  private shareLogin(): void {
    const hosts = rawHosts(this.settings);
    const { name = "", host: first } = hosts[0] ?? {};
    for (const [key, value] of Object.entries(treeOf(first?.ssh))) {
      const shared = JSON.stringify(value);
      if (hosts.some(({ host }) => JSON.stringify(treeOf(host.ssh)[key]) !== shared)) continue;
      this.set(["ssh", key], value, this.locate(["hosts", name, "ssh", key]));
      for (const { host } of hosts) delete treeOf(host.ssh)[key];
    }
    for (const { host } of hosts) if (Object.keys(treeOf(host.ssh)).length === 0) delete host.ssh;
  }
}
