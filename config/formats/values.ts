/** Reads a value as the type that its setting needs. An INI inventory has only text. */
import { isTree, type Path } from "../text/tree";
import type { Draft } from "./draft";
import type { Entry } from "./entry";

interface Kind {
  readonly name: string;
  readonly read: (entry: Entry) => unknown;
}

const texts = (entry: Entry): string[] | undefined => {
  const items = entry.items().map((item) => item.text());
  return items.every((item) => item !== undefined) ? items : undefined;
};

const KINDS = {
  text: { name: "one value", read: (entry) => entry.text() },
  number: {
    name: "a whole number",
    read: (entry) => (/^-?\d{1,15}$/.test(entry.text() ?? "") ? Number(entry.value) : undefined),
  },
  flag: { name: "true or false", read: (entry) => entry.flag() },
  list: { name: "a list of values", read: texts },
  joined: { name: "a list of values", read: (entry) => texts(entry)?.join(",") },
  map: { name: "a map", read: ({ value }) => (isTree(value) ? structuredClone(value) : undefined) },
} satisfies Record<string, Kind>;

export type ValueKind = keyof typeof KINDS;

/** Undefined if it is blank or empty. A value of another kind is left out, with a warning. */
export function valueOf(draft: Draft, entry: Entry, kind: ValueKind): unknown {
  const isEmptyMap = kind === "map" && isTree(entry.value) && entry.entries().length === 0;
  if (isEmptyMap || entry.items().length === 0) return void entry.take();
  const value = KINDS[kind].read(entry);
  entry.take();
  if (value === undefined) draft.warn(entry.place, `is not honoured, since it is not ${KINDS[kind].name}. Correct it.`);
  return value;
}

/** Sets it, unless it has the value `usual`. */
export function setValue(draft: Draft, path: Path, entry: Entry, kind: ValueKind, usual?: unknown): void {
  const value = valueOf(draft, entry, kind);
  if (usual === undefined || String(value) !== String(usual)) draft.set(path, value, entry.place);
}
