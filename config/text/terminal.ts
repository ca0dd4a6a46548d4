/** Text from a file is shown only through these, so that it can neither drive a terminal nor give away a password. */
import { hideSecrets } from "../secrets";

const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;
const LONGEST_QUOTE = 100;

/** One line, with control and direction characters written as JSON writes them. */
export function printable(text: string): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(UNPRINTABLE, (character) => character.split("").map(escape).join(""));
}

export function printableLines(text: string): string {
  return text.split("\n").map(printable).join("\n");
}

/** Shortens text for a message. It also cuts off a password that a typo has joined to it, as in `{password:x}`. */
export function abridged(whole: string): string {
  const text = hideSecrets(whole);
  const start = text.slice(0, LONGEST_QUOTE).replace(/(pass(?:word|phrase)?["']?\s*[:=：]).+/is, "$1");
  return start === text ? text : `${start}…`;
}

export function quoted(value: unknown): string {
  if (typeof value === "object" && value !== null) return Array.isArray(value) ? "(a list)" : "(a map)";
  return printable(JSON.stringify(typeof value === "string" ? abridged(value) : (value ?? null)));
}

/** Such as "a, b, c, d, e and 7 more". */
export function firstFew(names: readonly string[]): string {
  return names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${names.length - 5} more` : "");
}
