/** Names every key of a foreign file that no reader used, so that none is silently dropped. */
import type { Place } from "../text/place";
import { formatPath, isTree } from "../text/tree";
import { type Draft, kindOf } from "./draft";
import type { Entry } from "./entry";

/** Each pattern matches `key=value` where that changes nothing, or asks for what Muster does anyway. */
export type Harmless = readonly RegExp[];

const SWITCHED_OFF = /^\w*(enable|deploy|disable)\w*=(false|no)$/i;
/** No real file has more. */
const MOST_WARNINGS_A_FILE = 1000;

const byLine = (a: Place, b: Place): number => (a.line ?? 0) - (b.line ?? 0);

function isHarmless(key: string, value: unknown, harmless: Harmless): boolean {
  if (value === null || value === "") return true;
  const pair = `${key}=${typeof value === "object" ? "" : String(value).slice(0, 100)}`;
  if ([SWITCHED_OFF, ...harmless].some((pattern) => pattern.test(pair))) return true;
  if (isTree(value) && value.enabled === false) return true;
  return typeof value === "object" && Object.entries(value ?? {}).every(([k, v]) => isHarmless(k, v, harmless));
}

/** The keys inside each map, so that one changed key is not named by its whole section. */
export function* keysIn(entries: Iterable<Entry>, harmless: Harmless): Generator<Entry> {
  for (const entry of entries) {
    if (isHarmless(String(entry.place.path?.at(-1)), entry.value, harmless)) continue;
    if (!isTree(entry.value)) yield entry;
    else
      yield* keysIn(
        entry.entries().map(([, inner]) => inner),
        harmless,
      );
  }
}

export function warnOfUnused(draft: Draft, unused: Iterable<Entry>, harmless: Harmless): void {
  const files = new Map<string, Map<string, Place[]>>();
  for (const { value, place } of unused) {
    const path = place.path ?? [];
    if (isHarmless(String(path.at(-1)), value, harmless)) continue;
    // The same key on many hosts is one warning.
    const kind = kindOf(path);
    const kinds = files.get(place.file) ?? new Map<string, Place[]>();
    const places = kinds.get(kind) ?? [];
    places.push(place);
    files.set(place.file, kinds.set(kind, places));
  }
  const outcome = "Muster builds the cluster without";
  for (const [file, kinds] of files) {
    const found = [...kinds.values()].flatMap((places) => places.slice(0, 1)).sort(byLine);
    if (found.length > MOST_WARNINGS_A_FILE) {
      const keys = found.map((place) => `${formatPath(place.path ?? [])} (line ${place.line})`);
      draft.warn({ file }, `${found.length} keys are not honoured, and ${outcome} them: ${keys.join(", ")}.`);
      continue;
    }
    for (const place of [...kinds.values()].flat().sort(byLine)) draft.warn(place, `is not honoured. ${outcome} it.`);
  }
}
