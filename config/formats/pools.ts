/** Sorts what each node has into the cluster's settings, pools and hosts, so that each value is written once. */
import { isDeepStrictEqual } from "node:util";
import type { Place } from "../text/place";
import { listOf, type Path, type Tree, treeOf, valueAt } from "../text/tree";
import { KUBELET } from "./components";
import type { Draft } from "./draft";

export interface NodeValue {
  /** Under a pool. The item of a list has its own text as its last key. */
  readonly path: readonly string[];
  readonly value: unknown;
  readonly place: Place;
  /** Unset if it is the host's own. */
  readonly group?: string;
}

export interface ListedNode {
  readonly name: string;
  /** Of two at one path, the later counts. */
  readonly values: readonly NodeValue[];
}

/** The group that stands for every node. */
export const EVERY_NODE = "all";

/** Where the whole cluster has each section of a pool, if it has one. */
const SHARED: Readonly<Record<string, Path>> = {
  kubelet: KUBELET,
  kubeletArgs: ["kubernetes", "kubeletArgs"],
  containerd: ["containerd"],
};
const LISTS = ["taints", "modules"];

/** By path. */
type Values = Map<string, NodeValue>;

const idOf = ({ path }: NodeValue): string => path.join("\0");

function* leavesOf(value: unknown, path: readonly string[]): Generator<[readonly string[], unknown]> {
  const entries = Object.entries(treeOf(value));
  if (entries.length === 0 && path.length > 1) yield [path, value];
  for (const [key, inner] of entries) yield* leavesOf(inner, [...path, key]);
}

/** The nodes' settings in a draft: those that a cluster has where it has them, and a pool's other keys at the top. */
export function nodeValuesIn(draft: Draft): NodeValue[] {
  const inMaps = [...Object.keys(SHARED), "labels", "sysctls"].flatMap((section) => {
    const top = SHARED[section] ?? [section];
    const leaves = [...leavesOf(valueAt(draft.settings, top), [section])];
    return leaves.map(([path, value]) => ({ path, value, place: draft.locate([...top, ...path.slice(1)]) }));
  });
  const inLists = LISTS.flatMap((list) =>
    listOf(draft.settings[list]).map((value, i) => ({
      path: [list, String(value)],
      value,
      place: draft.locate([list, i]),
    })),
  );
  return [...inMaps, ...inLists];
}

/** Takes out of the members, and returns, each value that they can share since all have it or override it. */
function lift(members: readonly Values[], mayRise: (value: NodeValue, isUniform: boolean) => boolean): NodeValue[] {
  return [...(members[0]?.keys() ?? [])].flatMap((id) => {
    if (!members.every((values) => values.has(id))) return [];
    const all = members.map((values) => values.get(id) as NodeValue);
    const isUniform = all.every(({ value }) => isDeepStrictEqual(value, all[0]?.value));
    const shared = all.find((each) => mayRise(each, isUniform));
    if (!shared) return [];
    for (const values of members) if (isDeepStrictEqual(values.get(id)?.value, shared.value)) values.delete(id);
    return [shared];
  });
}

function write(draft: Draft, owner: Path, { path, value, place }: NodeValue): void {
  const [section = ""] = path;
  if (!LISTS.includes(section)) return draft.write([...owner, ...path], value, place);
  draft.write([...owner, section], [...listOf(valueAt(draft.settings, [...owner, section])), value], place);
}

/** Takes away what the closed reading gave the nodes, and notes each key whose effect on one of them now differs. */
function replaceEarlier(draft: Draft, nodes: ReadonlyMap<string, Values>): void {
  const earlier = new Map(nodeValuesIn(draft).map((each) => [idOf(each), each]));
  for (const [name, values] of nodes) {
    const host = treeOf(valueAt(draft.settings, ["hosts", name]));
    for (const [id, { path, value, place }] of values) {
      const [section, key] = path;
      const had = section === "taints" ? listOf(host.taints).find((each) => each === key) : valueAt(host, path);
      if (!isDeepStrictEqual(had ?? earlier.get(id)?.value, value)) draft.noteAsNew(place);
    }
    for (const [id, { place }] of earlier) if (!values.has(id)) draft.noteAsNew(place);
    delete host.labels;
    delete host.taints;
  }
  for (const path of Object.values(SHARED)) if (valueAt(draft.settings, path)) draft.delete(path);
}

/** A pool is named after the groups that give its values. */
function poolOf(values: Values): string {
  const groups = [...new Set([...values.values()].flatMap(({ group }) => group ?? []))].sort();
  const named = groups.length > 1 ? groups.filter((group) => group !== EVERY_NODE) : groups;
  return named.join("-").replace(/^_+(?=.)/, "");
}

export function carryPools(draft: Draft, listed: readonly ListedNode[]): void {
  const nodes = new Map(listed.map(({ name, values }) => [name, new Map(values.map((each) => [idOf(each), each]))]));
  replaceEarlier(draft, nodes);
  const isForCluster = ({ path: [section = ""], group }: NodeValue, isUniform: boolean): boolean =>
    section in SHARED && (isUniform || group === EVERY_NODE);
  for (const { path, value, place } of lift([...nodes.values()], isForCluster)) {
    draft.write([...(SHARED[path[0] ?? ""] ?? []), ...path.slice(1)], value, place);
  }
  const pools = new Map<string, Map<string, Values>>();
  for (const [name, values] of nodes) {
    const pool = poolOf(values);
    if (pool) pools.set(pool, (pools.get(pool) ?? new Map<string, Values>()).set(name, values));
  }
  for (const [pool, members] of pools) {
    const shared = lift([...members.values()], ({ group }) => group !== undefined);
    for (const each of shared) write(draft, ["pools", pool], each);
    if (shared[0]) for (const name of members.keys()) draft.write(["hosts", name, "pool"], pool, shared[0].place);
  }
  for (const [name, values] of nodes) for (const each of values.values()) write(draft, ["hosts", name], each);
}

export const CONTAINERD: Path = ["containerd", "config"];
export const CRI: Path = [...CONTAINERD, "plugins", "io.containerd.grpc.v1.cri"];

export function isNode(settings: Tree, name: string): boolean {
  return listOf(valueAt(settings, ["hosts", name, "roles"])).some((role) => role !== "etcd");
}
