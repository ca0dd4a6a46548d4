import { abridged } from "./terminal";

export type Tree = Record<string, unknown>;
export type Path = readonly PropertyKey[];

export function isTree(value: unknown): value is Tree {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value if it is a map, else an empty one. For walking input that is not validated yet. */
export function treeOf(value: unknown): Tree {
  return isTree(value) ? value : {};
}

export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function valueAt(value: unknown, path: Path): unknown {
  return path.reduce((inner, key) => (inner as Record<PropertyKey, unknown> | null | undefined)?.[key], value);
}

/** Every value that is not a map or a list, with its path. */
export function* leaves(value: unknown, path: Path = []): Generator<[Path, unknown]> {
  if (typeof value !== "object" || value === null) return yield [path, value];
  for (const [key, inner] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    yield* leaves(inner, [...path, key]);
  }
}

/** Later trees override earlier ones. Maps merge; lists and other values are replaced whole. */
export function merge(...trees: readonly Tree[]): Tree {
  const merged = new Map<string, unknown>();
  for (const [key, value] of trees.flatMap((tree) => Object.entries(tree))) {
    const earlier = merged.get(key);
    if (value !== undefined) merged.set(key, isTree(value) ? merge(treeOf(earlier), value) : value);
  }
  return Object.fromEntries(merged);
}

/** Such as hosts["node01.local"].taints[0]. */
export function formatPath(path: Path): string {
  const step = (key: PropertyKey): string =>
    typeof key === "string" && /^[\w-]+$/.test(key)
      ? `.${key}`
      : `[${JSON.stringify(typeof key === "string" ? abridged(key) : key)}]`;
  return path.map(step).join("").replace(/^\./, "");
}
