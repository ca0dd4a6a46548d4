/** Ansible's host patterns: `node1`, `n[01:10]`, `h[a:c]`, `s[1:5:2].example.com:2200`. */
import { isIP } from "node:net";
import { checkLimit } from "../../text/limits";
import type { Place } from "../../text/place";
import { quoted } from "../../text/terminal";
import { Entry } from "../entry";
import type { Group, Inventory } from "../groups";

const LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const LONGEST_PATTERN = 1000;

interface Range {
  readonly count: number;
  readonly item: (index: number) => string;
}

/** Declares the pattern's hosts in the group, with these variables. */
export function addHosts(inventory: Inventory, group: Group, pattern: Entry, vars: readonly [string, Entry][]): void {
  const { place } = pattern;
  const [names, port] = splitPort(String(pattern.value));
  const expanded = expand(inventory, names, place);
  inventory.budget.spend("values", expanded.length * (1 + vars.length), place);
  for (const name of expanded) {
    const host = inventory.host(name, place);
    host.groups.add(group);
    if (port !== undefined) host.vars.set("ansible_port", new Entry(port, place));
    for (const [key, entry] of vars) {
      const earlier = host.vars.get(key);
      if (earlier && /^(ansible_(ssh_)?host|ip)$/.test(key) && earlier.value !== entry.value && !earlier.isBlank) {
        const message = `duplicate name ${quoted(name)}: line ${earlier.place.line} gives it another address. Rename or delete one.`;
        inventory.draft.fail(entry.place, message);
      }
      host.vars.set(key, entry);
    }
  }
}

function splitPort(pattern: string): [string, string?] {
  const [, name = "", port] = /^(.*):(\d+)$/s.exec(pattern) ?? [];
  if (port === undefined || isIP(pattern) === 6) return [pattern];
  return [isIP(name.slice(1, -1)) === 6 ? name.slice(1, -1) : name, port];
}

function expand(inventory: Inventory, pattern: string, place: Place): string[] {
  const fail = (cause: string): string[] => {
    inventory.draft.fail(place, `${quoted(pattern)} ${cause}`);
    return [];
  };
  if (pattern.length > LONGEST_PATTERN) return fail("is too long for a host's name. Correct it.");
  let names = [""];
  // Text and ranges alternate.
  for (const [index, part] of pattern.split(/\[([^[\]]*)\]/).entries()) {
    const range = index % 2 === 0 ? { count: 1, item: () => part } : parseRange(part);
    if (!range || /[[\]]/.test(part)) {
      return fail("is not a host or a range. Write it like node[1:3], node[01:10] or node[a:c], lower end first.");
    }
    checkLimit("hosts", names.length * range.count, place);
    inventory.budget.spend("characters", names.length * range.count * pattern.length, place);
    names = names.flatMap((name) => Array.from({ length: range.count }, (_, each) => name + range.item(each)));
  }
  return names;
}

function parseRange(text: string): Range | undefined {
  const [, first = "", last = "", stride = "1"] = /^(\d*|[a-z]):(\d+|[a-z])(?::(\d+))?$/i.exec(text) ?? [];
  const areLetters = /[a-z]{2}/i.test(first + last);
  const [from, to] = areLetters ? [LETTERS.indexOf(first), LETTERS.indexOf(last)] : [Number(first), Number(last)];
  const step = Number(stride);
  const width = /^0\d/.test(first) ? first.length : 0;
  if (last === "" || !(from <= to) || step === 0 || (width > 0 && last.length !== width)) return undefined;
  const spell = (value: number): string => (areLetters ? LETTERS.charAt(value) : String(value).padStart(width, "0"));
  return { count: Math.floor((to - from) / step) + 1, item: (index) => spell(from + index * step) };
}
