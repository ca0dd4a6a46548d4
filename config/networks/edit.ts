/** Edits of upstream's objects, as data. */
import { MusterError } from "../errors";
import type { KubernetesObject } from "../objects";
import { isTree, listOf, type Tree, treeOf, valueAt } from "../text/tree";

export const shortId = ({ kind, metadata }: KubernetesObject): string => `${kind}/${metadata.name}`;

/** `id` is KIND/NAME. */
export function upstreams(objects: readonly KubernetesObject[], id: string): KubernetesObject {
  const object = objects.find((each) => shortId(each) === id);
  if (object) return object;
  throw new MusterError(
    `its manifest has no ${id}, so it is not upstream's. Repair the mirror, or name another version.`,
  );
}

export function podOf(workload: KubernetesObject): Tree {
  return treeOf(valueAt(workload, ["spec", "template", "spec"]));
}

export function containerOf(workload: KubernetesObject, name: string): Tree {
  const container = listOf(podOf(workload).containers).find((each) => treeOf(each).name === name);
  if (isTree(container)) return container;
  throw new MusterError(`${shortId(workload)} has no container ${name}. Repair the mirror, or name another version.`);
}

/** A text is the variable's value, and a map says where it comes from. */
export function setVariables(container: Tree, variables: Readonly<Record<string, string | Tree>>): void {
  container.env = [
    ...listOf(container.env).filter((each) => !Object.hasOwn(variables, String(treeOf(each).name))),
    ...Object.entries(variables).map(([name, value]) => (isTree(value) ? { name, valueFrom: value } : { name, value })),
  ];
}

const isNamedList = (value: unknown): value is Tree[] =>
  Array.isArray(value) && value.length > 0 && value.every((item) => typeof treeOf(item).name === "string");

/** Maps merge, null deletes, and lists of items with a `name` merge by it. Any other value is replaced. */
export function patched(original: unknown, patch: unknown): unknown {
  if (isNamedList(original) && isNamedList(patch)) {
    const byName = (items: readonly Tree[]): Tree =>
      Object.fromEntries(items.map((item) => [`:${String(item.name)}`, item]));
    return Object.values(treeOf(patched(byName(original), byName(patch))));
  }
  if (!isTree(patch)) return patch;
  const edits = Object.entries(patch).map(([key, value]) => [key, patched(treeOf(original)[key], value)] as const);
  const entries = [...new Map([...Object.entries(treeOf(original)), ...edits])];
  return Object.fromEntries(entries.filter(([, value]) => value !== null));
}
