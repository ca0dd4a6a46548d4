import type { Place } from "../text/place";
import { isTree, treeOf } from "../text/tree";

/** The line of each key or item of a map or list. The parser fills it in. */
export const LINES = new WeakMap<object, ReadonlyMap<PropertyKey, number>>();

/** A value of a file that knows where it was written, and which of its parts a reader has used. */
export class Entry {
  private children?: Map<PropertyKey, Entry>;
  private taken = false;

  constructor(
    readonly value: unknown,
    readonly place: Place,
  ) {}

  get isBlank(): boolean {
    return this.value === undefined || this.value === null || this.value === "";
  }

  /** The value at this path. One that is absent is blank, and has its parent's line. */
  get(...path: readonly PropertyKey[]): Entry {
    return path.reduce((entry: Entry, key) => entry.child(key), this);
  }

  /** Like `get`, but case-insensitive, as Go is when it reads JSON. */
  like(...path: readonly string[]): Entry {
    return path.reduce((entry: Entry, key) => {
      const map = treeOf(entry.value);
      const isKey = (each: string): boolean => each.toLowerCase() === key.toLowerCase();
      return entry.child(Object.hasOwn(map, key) ? key : (Object.keys(map).find(isKey) ?? key));
    }, this);
  }

  entries(): [string, Entry][] {
    return Object.keys(treeOf(this.value)).map((key) => [key, this.child(key)]);
  }

  /** The items of a list that are not blank. A lone value counts as a list of one. */
  items(): Entry[] {
    const items = Array.isArray(this.value) ? this.value.map((_, index) => this.child(index)) : [this];
    return items.filter((item) => !item.isBlank);
  }

  /** Returns the value, and marks it and all its parts as used. */
  take(): unknown {
    this.taken = true;
    return this.isBlank ? undefined : this.value;
  }

  /** The value as text, if it is a scalar. A map or a list stays unused. */
  text(): string | undefined {
    return this.isBlank || typeof this.value === "object" ? undefined : String(this.take());
  }

  /** The value if it is a boolean, in any of YAML 1.1's spellings. Anything else stays unused. */
  flag(): boolean | undefined {
    const word = typeof this.value === "object" ? "" : String(this.value);
    if (!/^(true|yes|on|1|false|no|off|0)$/i.test(word)) return undefined;
    this.take();
    return /^(true|yes|on|1)$/i.test(word);
  }

  /** The largest parts that no reader has used. */
  *unused(): Generator<Entry> {
    if (this.taken || this.isBlank) return;
    if (!this.children || typeof this.value !== "object") return yield this;
    const parts = isTree(this.value) ? this.entries().map(([, part]) => part) : this.items();
    const wasReadAsMap = [...this.children.keys()].some((key) => typeof key === "string");
    if (Array.isArray(this.value) && wasReadAsMap) return yield this;
    for (const part of parts) yield* part.unused();
  }

  private child(key: PropertyKey): Entry {
    const known = this.children?.get(key);
    if (known) return known;
    const owner = (typeof this.value === "object" ? this.value : null) as Record<PropertyKey, unknown> | null;
    const { file, line, path = [] } = this.place;
    const place = { file, line: (owner && LINES.get(owner)?.get(key)) ?? line, path: [...path, key] };
    const child = new Entry(owner && Object.hasOwn(owner, key) ? owner[key] : undefined, place);
    (this.children ??= new Map()).set(key, child);
    return child;
  }
}
