import { createHash } from "node:crypto";
import { isTree } from "../config/text/tree";

/** The same for equal values, whatever the order of their keys. Rosters store these, so the method must not change. */
export function digest(value: unknown): string {
  const sorted = (_: string, inner: unknown): unknown =>
    isTree(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner;
  return createHash("sha256").update(JSON.stringify(value, sorted)).digest("hex").slice(0, 16);
}
