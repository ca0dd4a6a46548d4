import { type Tree, treeOf } from "./text/tree";

const PREFIX = "muster:";

/** The settings among a stack's config keys. The engine passes maps and lists as JSON text. */
export function stackSettings(config: unknown): Tree {
  const decoded = (value: unknown): unknown => {
    try {
      return typeof value === "string" ? JSON.parse(value) : value;
    } catch {
      return value;
    }
  };
  const own = Object.entries(treeOf(config)).filter(([key]) => key.startsWith(PREFIX));
  return Object.fromEntries(own.map(([key, value]) => [key.slice(PREFIX.length), decoded(value)]));
}
