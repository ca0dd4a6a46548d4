import { closest, distance } from "fastest-levenshtein";

/** The remedy for a word that is not one of `known`. */
export function suggest(word: string, known: readonly string[]): string {
  const lower = known.map((each) => each.toLowerCase());
  const best = closest(word.toLowerCase(), lower) as string | undefined;
  const near = best !== undefined && distance(word.toLowerCase(), best) <= Math.max(2, word.length / 3);
  return near ? `Did you mean "${known[lower.indexOf(best)]}"?` : `Use one of: ${known.join(", ")}.`;
}
