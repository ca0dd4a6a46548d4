import { createHash } from "node:crypto";
import { isTree } from "../config/text/tree";

/** Rosters and hosts store these, so neither method may change. */
export function textDigest(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

/** The same for equal values, whatever the order of their keys. */
export function digest(value: unknown): string {
  const sorted = (_: string, inner: unknown): unknown =>
    isTree(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner;
  return textDigest(JSON.stringify(value, sorted));
}

/** Every order of up to six items. Release 900f96c stored digests that depend on the order of the registries. */
export function orderings<T>(items: readonly T[]): (readonly T[])[] {
  if (items.length < 2 || items.length > 6) return [items];
  return items.flatMap((item, index) => orderings(items.toSpliced(index, 1)).map((rest) => [item, ...rest]));
}
