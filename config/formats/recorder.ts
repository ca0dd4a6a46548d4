import type * as yaml from "js-yaml";
import { checkLimit, LIMITS } from "../text/limits";
import type { Place } from "../text/place";
import type { Tree } from "../text/tree";
import { LINES } from "./entry";

/** A key that one map has twice. The later value is kept. */
export interface Repeat {
  readonly key: string;
  readonly place: Place;
  readonly firstLine: number;
  /** The key names a host, and at least one of the two entries has a value. */
  isHost?: boolean;
}

/** What the parser read between one "open" and its "close". */
interface Node {
  readonly line: number;
  readonly start: number;
  readonly parts: Node[];
  end?: number;
  value?: unknown;
}

/** js-yaml keeps no positions, but it tells a listener when it starts and ends each node. */
export class Recorder {
  readonly repeats: Repeat[] = [];
  private readonly open: Node[] = [];
  private readonly described = new WeakMap<object, Repeat[]>();
  private readonly spellings = new WeakMap<object, Tree>();
  private count = 0;

  constructor(
    private readonly file: string,
    private readonly text: string,
  ) {}

  readonly listen = (event: yaml.EventType, { line, position, result, kind }: yaml.State): void => {
    if (event === "open") {
      this.open.push({ line: line + 1, start: position, parts: [], end: undefined, value: undefined });
      return;
    }
    const node = this.open.pop() as Node;
    node.end = position;
    node.value = result;
    this.open.at(-1)?.parts.push(node);
    this.stopEarly(node);
    if (typeof result !== "object" || result === null || LINES.has(result)) return;
    if (kind === "mapping") this.recordMap(result as Tree, node.parts);
    if (kind === "sequence") this.recordList(result as unknown[], node.parts);
    node.parts.length = 0;
  };

  /** The limits are checked exactly later on. This saves parsing the rest of a file that is far past them. */
  private stopEarly({ line, end = 0, parts }: Node): void {
    if (parts.length === 0 && !this.isKeyOfPair(end) && ++this.count > LIMITS.values) {
      checkLimit("values", this.count, { file: this.file, line });
    }
    // A host in a map is two YAML nodes: its name and its value.
    if (this.open.at(-1)?.parts.length !== 2 * LIMITS.hosts + 4) return;
    const key = this.open.findLast((outer, depth) => depth < this.open.length - 1 && outer.parts.length > 0);
    if (key?.parts.at(-1)?.value === "hosts") checkLimit("hosts", Infinity, { file: this.file, line });
  }

  private recordList(list: readonly unknown[], parts: readonly Node[]): void {
    const lines = new Map<number, number>();
    let next = 0;
    // An empty item may have no node.
    for (const [index, item] of list.entries()) {
      const part = parts[next];
      if (!part || (item === null && part.value !== null)) continue;
      lines.set(index, part.line);
      next++;
    }
    LINES.set(list, lines);
  }

  private recordMap(map: Tree, parts: readonly Node[]): void {
    const lines = new Map<string, number>();
    const filled = new Set<string>();
    for (let index = 0; index < parts.length; index++) {
      const { value: name, line, start, end = start } = parts[index] as Node;
      const part = this.isKeyOfPair(end) ? parts[++index] : undefined;
      if (typeof name === "object" || name === "<<") continue;
      const key = String(name);
      if (part?.value !== null && part?.value !== undefined) filled.add(key);
      const firstLine = lines.get(key);
      if (firstLine !== undefined) this.recordRepeat(map, { key, firstLine, place: { file: this.file, line } }, filled);
      lines.set(key, line);
      if (part) this.keepSpelling(map, key, part);
      if (/^(muster:)?hosts$/.test(key))
        this.described.get(map[key] as object)?.forEach((each) => (each.isHost = true));
    }
    LINES.set(map, lines);
  }

  private isKeyOfPair(end: number): boolean {
    let next = end;
    while (this.text[next] === " " || this.text[next] === "\t") next++;
    return this.text[next] === ":";
  }

  private recordRepeat(map: Tree, repeat: Repeat, filled: ReadonlySet<string>): void {
    this.repeats.push(repeat);
    if (!filled.has(repeat.key)) return;
    if (!this.described.has(map)) this.described.set(map, []);
    this.described.get(map)?.push(repeat);
  }

  /** YAML reads `True` as a boolean. As a password, a name or a label it must stay the text that was written. */
  private keepSpelling(map: Tree, key: string, { value, start, end }: Node): void {
    if (/labels$/.test(key) && typeof value === "object" && value) Object.assign(value, this.spellings.get(value));
    if (typeof value !== "boolean") return;
    const spelling = /(true|false)$/i.exec(this.text.slice(start, end).trimEnd())?.[0];
    if (spelling === undefined || spelling === String(value)) return;
    if (/(pass|password|passphrase|user|username|^name)$/i.test(key)) map[key] = spelling;
    else this.spellings.set(map, Object.assign(this.spellings.get(map) ?? {}, { [key]: spelling }));
  }
}
