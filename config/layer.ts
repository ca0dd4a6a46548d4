import { isAbsolute, join, relative, resolve } from "node:path";
import { at, type Place } from "./text/place";
import { quoted } from "./text/terminal";
import { isTree, listOf, merge, type Path, type Tree, treeOf } from "./text/tree";

/** See readings.ts. The first is that of every release up to 79946e1. */
export const LATEST_READING = 3;

/** Something that another tool's file asks for and Muster cannot build. `muster check` warns; `pulumi up` refuses. */
export interface Gap {
  readonly message: string;
  /** The setting that closes the gap if a later layer sets it. */
  readonly overriddenBy?: Path;
  /** The file only omits a setting that has a default, so `pulumi up` warns and continues. */
  readonly hasDefault?: boolean;
  /** What `muster import` writes, so that its list is refused too. Unset, it writes a placeholder at `overriddenBy`. */
  readonly imported?: Tree;
}

/** A setting that is only right beside others, which another layer may change. */
export interface Dependent {
  readonly settings: Tree;
  readonly holds: (merged: Tree) => boolean;
}

/** A foreign file as an earlier release read it. */
export interface EarlierReading {
  readonly settings: Tree;
  readonly locate: (path: Path) => Place;
  readonly gaps: readonly Gap[];
  readonly dependents: readonly Dependent[];
  /** The keys that later readings add, or read in another way. */
  readonly unapplied: readonly string[];
}

/** The settings under `kubernetes` that `muster check` reports. */
export type Headline = "version" | "network" | "podsCidr" | "servicesCidr";

/** What is known of a foreign file: one written for KubeKey or Kubespray. */
export interface Foreign {
  /** Such as "Kubespray INI". */
  readonly format: string;
  /** As the file spells them, before defaults are filled in and IPv6 is left out. */
  readonly stated: Readonly<Partial<Record<Headline, string>>>;
  /** The SSH user that the file's own tool defaults to. It is null for Ansible, where that depends on the environment. */
  readonly defaultUser: string | null;
  readonly gaps: readonly Gap[];
  readonly dependents: readonly Dependent[];
  /** From the first reading on. */
  readonly earlier: readonly EarlierReading[];
}

/** One source of settings, in the native shape but not validated yet. */
export interface Layer {
  /** A file's path, or "stack config". Messages about this layer start with it. */
  readonly source: string;
  readonly settings: Tree;
  /** Faults found in reading it, each a whole message. */
  readonly problems?: readonly string[];
  readonly warnings?: readonly string[];
  /** Where the setting at this path, or the nearest one above it, was written. */
  readonly locate?: (path: Path) => Place;
  /** Set if it was converted from another tool's file. */
  readonly foreign?: Foreign;
  /** Set for a Pulumi.STACK.yaml: the paths of its secrets, which only the engine can read. */
  readonly encrypted?: readonly Path[];
}

/** Settings that have only this value. */
export function treeAt(path: Path, value: unknown): Tree {
  return treeOf(path.reduceRight((inner: unknown, key) => ({ [key]: inner }), value));
}

/** The layers in one reading, each with those of its dependent settings that hold. */
export function layersIn(given: readonly Layer[], reading: number): Layer[] {
  const layers = given.map((layer): Layer => {
    const earlier = layer.foreign?.earlier[reading - 1];
    if (!earlier || !layer.foreign) return layer;
    const { settings, locate, gaps, dependents } = earlier;
    return { ...layer, settings, locate, foreign: { ...layer.foreign, gaps, dependents } };
  });
  return layers.map((layer) => {
    if (!layer.foreign?.dependents.length) return layer;
    const merged = merge(...layers.map(({ settings }) => settings));
    const holding = layer.foreign.dependents.filter(({ holds }) => holds(merged));
    return { ...layer, settings: merge(...holding.map(({ settings }) => settings), layer.settings) };
  });
}

/** The reading that the layers ask for, if it is a valid one. */
export function namedReading(layers: readonly Layer[]): number | undefined {
  const named = Number(layers.map(({ settings }) => settings.inventoryReading).findLast((each) => each !== undefined));
  return Number.isInteger(named) && named >= 1 && named <= LATEST_READING ? named : undefined;
}

/** A host of settings that are not validated yet. A part of the wrong type counts as empty. */
export interface RawHost {
  readonly name: string;
  readonly host: Tree;
  readonly roles: readonly unknown[];
}

export function rawHosts(settings: Tree): RawHost[] {
  const hosts = Object.entries(treeOf(settings.hosts));
  return hosts.map(([name, host]) => ({ name, host: treeOf(host), roles: listOf(treeOf(host).roles) }));
}

/** Rewrites the paths in settings that came from `folder`, so that they are relative to the folder `to`. */
export function rebasePaths(original: Tree, folder: string, to = "."): Tree {
  // A copy through JSON, because YAML aliases share objects and a shared path must be rewritten once.
  const settings = JSON.parse(JSON.stringify(original)) as Tree;
  const rebased = (path: unknown): unknown =>
    typeof path !== "string" || path === "" || path.startsWith("~/") || isAbsolute(path) || /^https?:\/\//.test(path)
      ? path
      : relative(to, resolve(join(folder, path))) || ".";
  const rebase = (owner: unknown, key: string): void => {
    if (!isTree(owner) || owner[key] === undefined) return;
    owner[key] = Array.isArray(owner[key]) ? listOf(owner[key]).map(rebased) : rebased(owner[key]);
  };
  for (const owner of [settings, ...Object.values(treeOf(settings.hosts))]) {
    const { ssh } = treeOf(owner);
    rebase(ssh, "keyPath");
    rebase(treeOf(ssh).bastion, "keyPath");
  }
  for (const owner of [settings, ...[settings.hosts, settings.pools].flatMap((each) => Object.values(treeOf(each)))]) {
    for (const file of Object.values(treeOf(treeOf(owner).files))) rebase(file, "source");
  }
  rebase(treeOf(settings.kubernetes).audit, "policy");
  rebase(treeOf(settings.kubernetes).oidc, "caPath");
  for (const registry of Object.values(treeOf(settings.registries))) rebase(registry, "caPath");
  for (const key of ["caPath", "certPath", "keyPath"]) rebase(treeOf(settings.kubernetes).etcd, key);
  rebase(settings.ssh, "config");
  rebase(settings, "inventory");
  rebase(settings, "bundle");
  const { manifests, charts, addons } = treeOf(settings.kubernetes);
  rebase(settings.kubernetes, "manifests");
  for (const entry of listOf(manifests)) rebase(entry, "path");
  for (const each of [charts, addons].flatMap((named) => Object.values(treeOf(named)))) {
    const { chart, repository } = treeOf(each);
    if (repository === undefined && !String(chart).startsWith("oci://")) rebase(each, "chart");
    for (const key of ["valuesFiles", "caPath"]) rebase(each, key);
  }
  rebase(treeOf(settings.kubernetes).network, "manifest");
  return settings;
}

/** Puts host names in lower case, as node names are, so that `Node1` in one layer merges with `node1` in another. */
export function withNodeNames(layer: Layer): Layer {
  const { source, settings, locate, foreign } = layer;
  const lowered = (path?: Path): Path | undefined =>
    path?.[0] === "hosts" && path.length > 1 ? path.with(1, String(path[1]).toLowerCase()) : path;
  if (!isTree(settings.hosts)) return layer;
  const problems = [...(layer.problems ?? [])];
  const spellings = new Map<unknown, string>();
  const hosts = Object.entries(settings.hosts).map(([name, host]) => {
    const twin = spellings.get(name.toLowerCase());
    if (twin !== undefined) {
      const place = locate?.(["hosts", name]) ?? { file: source, path: ["hosts", name] };
      problems.push(at(place, `duplicate name: ${quoted(name)} and ${quoted(twin)} are one node. Rename one.`));
    }
    spellings.set(name.toLowerCase(), name);
    return [name.toLowerCase(), host];
  });
  const locateSpelled = (path: Path): Place => {
    const name = path[0] === "hosts" ? spellings.get(path[1]) : undefined;
    return locate?.(name === undefined ? path : path.with(1, name)) ?? { file: source };
  };
  const gaps = (foreign?.gaps ?? []).map((gap) => ({ ...gap, overriddenBy: lowered(gap.overriddenBy) }));
  return {
    ...layer,
    settings: { ...settings, hosts: Object.fromEntries(hosts) },
    problems,
    locate: locateSpelled,
    foreign: foreign && { ...foreign, gaps },
  };
}
