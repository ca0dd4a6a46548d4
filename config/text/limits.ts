import { MusterError } from "../errors";
import { at, type Place } from "./place";

/** For one host list together with its variable files, or for one manifest, after ranges, aliases and templates expand. */
export const LIMITS = { bytes: 5 * 2 ** 20, hosts: 10_000, values: 500_000, characters: 50 * 2 ** 20, depth: 64 };

const TOO_MUCH: Record<keyof typeof LIMITS, string> = {
  bytes: "is larger than the limit of 5 MB. Check that it is the right file, or split it",
  hosts: "goes past the limit of 10,000 hosts. Check the ranges, or split the list",
  values: "expands past the limit of 500,000 values. Check the aliases, ranges and groups",
  characters: "expands past the limit of 50 MB of text. Check the aliases, ranges and templates",
  depth: "nests past the limit of 64 levels. Check for something that contains itself",
};

export function checkLimit(kind: keyof typeof LIMITS, amount: number, place: Place): void {
  if (amount > LIMITS[kind]) throw new MusterError(at(place, `${TOO_MUCH[kind]}.`));
}

/** Counts the work of reading one host list or manifest. Count before expanding, so that a huge file fails early. */
export class Budget {
  readonly spent = { bytes: 0, values: 0, characters: 0 };

  get isExhausted(): boolean {
    return (["bytes", "values", "characters"] as const).some((kind) => this.spent[kind] > LIMITS[kind]);
  }

  /** Counts a value as if its YAML aliases were written out. It throws at the limit, so nested aliases cannot hang it. */
  weigh(value: unknown, place: Place, lineOf?: (parent: object, key: string | number) => number | undefined): void {
    const walk = (each: unknown, here: Place, depth: number): void => {
      this.spend("values", 1, here);
      if (typeof each === "string") this.spend("characters", each.length, here);
      if (typeof each !== "object" || each === null) return;
      checkLimit("depth", depth, here);
      for (const [key, inner] of Array.isArray(each) ? each.entries() : Object.entries(each)) {
        this.spend("characters", String(key).length, here);
        const line = lineOf && Math.max(here.line ?? 1, lineOf(each, key) ?? 1);
        walk(inner, { file: here.file, line }, depth + 1);
      }
    };
    walk(value, place, 0);
  }

  spend(kind: keyof Budget["spent"], amount: number, place: Place): void {
    checkLimit(kind, (this.spent[kind] += amount), place);
  }
}
