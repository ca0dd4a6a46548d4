import { closest, distance } from "fastest-levenshtein";

/** The one of `known` that `word` may be a misspelling of. */
export function nearest(word: string, known: readonly string[]): string | undefined {
  const lower = known.map((each) => each.toLowerCase());
  const best = closest(word.toLowerCase(), lower) as string | undefined;
  const isNear = best !== undefined && distance(word.toLowerCase(), best) <= Math.max(2, word.length / 3);
  return isNear ? known[lower.indexOf(best)] : undefined;
}

/** The remedy for a word that is not one of `known`. */
export function suggest(word: string, known: readonly string[]): string {
  const near = nearest(word, known);
  return near === undefined ? `Use one of: ${known.join(", ")}.` : `Did you mean "${near}"?`;
}
