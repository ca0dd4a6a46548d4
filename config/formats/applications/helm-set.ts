/** The syntax of Helm's `--set`, as its pkg/strvals reads it. */
import { isTree, type Tree } from "../../text/tree";

/** Helm's own limit. */
const DEEPEST = 30;

type Key = string | number;

/** Its message never repeats the text, which may hold a password. */
export class BadAssignment extends Error {}

class Scanner {
  private next = 0;

  constructor(private readonly text: string) {}

  get isDone(): boolean {
    return this.next >= this.text.length;
  }

  skip(character: string): boolean {
    if (this.text[this.next] !== character) return false;
    this.next++;
    return true;
  }

  /** The text before the first of these characters that no backslash escapes. */
  until(stops: string): string {
    let found = "";
    while (!this.isDone && !stops.includes(this.text.charAt(this.next))) {
      this.skip("\\");
      found += this.text.charAt(this.next++);
    }
    return found;
  }
}

/** Fractions and numbers with a leading zero stay text, as in Helm. So does one from a million up, which a template would print as 1e+06. */
function typed(text: string): unknown {
  if (/^(true|false|null)$/i.test(text)) return JSON.parse(text.toLowerCase());
  return /^(0|[1-9]\d*|[-+]\d+)$/.test(text) && Math.abs(Number(text)) < 1e6 ? Number(text) : text;
}

function readKeys(scanner: Scanner): Key[] {
  const keys: Key[] = [];
  do {
    keys.push(scanner.until("=[,."));
    while (scanner.skip("[")) {
      const index = scanner.until("]");
      if (!/^\d+$/.test(index) || !scanner.skip("]")) throw new BadAssignment("has an index that is not like [0]");
      keys.push(Number(index));
    }
  } while (scanner.skip("."));
  if (keys.includes("") || !scanner.skip("="))
    throw new BadAssignment("is not KEY=VALUE. A value's comma is written \\,");
  if (keys.length > DEEPEST) throw new BadAssignment(`has a key of more than ${DEEPEST} parts`);
  return keys;
}

function readValue(scanner: Scanner): unknown {
  if (!scanner.skip("{")) return typed(scanner.until(","));
  const items: unknown[] = [];
  do items.push(typed(scanner.until(",}")));
  while (scanner.skip(","));
  if (!scanner.skip("}")) throw new BadAssignment("has a list with no closing }");
  return items;
}

function assigned(earlier: unknown, [key, ...rest]: readonly Key[], value: unknown): unknown {
  if (key === undefined) return value;
  const isIndex = typeof key === "number";
  const owner = (earlier ?? (isIndex ? [] : {})) as Record<Key, unknown>;
  if (!(isIndex ? Array.isArray(owner) : isTree(owner))) throw new BadAssignment("gives one key two kinds of value");
  // Helm would fill the gap with nulls, which no chart wants.
  if (isIndex && key > Number(owner.length)) throw new BadAssignment("skips an item of a list. Number them from [0]");
  const inner = assigned(Object.hasOwn(owner, key) ? owner[key] : undefined, rest, value);
  // Not by assignment, which gives the key `__proto__` another meaning.
  return Object.defineProperty(owner, key, { value: inner, enumerable: true, writable: true, configurable: true });
}

/** Adds `a.b=1,c[0].d=x,e={y,z}` to the values, and returns the path of each. */
export function applySet(values: Tree, text: string): Key[][] {
  const [scanner, paths]: [Scanner, Key[][]] = [new Scanner(text), []];
  while (!scanner.isDone) {
    const keys = readKeys(scanner);
    assigned(values, keys, readValue(scanner));
    paths.push(keys);
    scanner.skip(",");
  }
  return paths;
}
