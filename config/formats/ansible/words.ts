/** The two small languages inside an INI inventory: shell words and Python literals. */
import * as yaml from "js-yaml";
import { LIST_SCHEMA } from "../../text/yaml";

/**
 * Splits as Python's shlex does, where `#` starts a comment even inside a word. `cut` says that it did so.
 * Returns undefined if a quote is never closed.
 */
export function splitWords(line: string): { words: string[]; cut: boolean } | undefined {
  const words: string[] = [];
  let word: string | undefined;
  let quote: string | undefined;
  let index = 0;
  for (; index < line.length && (quote || line[index] !== "#"); index++) {
    const character = line.charAt(index);
    const escapes = character === "\\" && (!quote || (quote === '"' && /["\\]/.test(line.charAt(index + 1))));
    if (escapes) word = (word ?? "") + line.charAt(++index);
    else if (character === quote) quote = undefined;
    else if (!quote && (character === '"' || character === "'")) [quote, word] = [character, word ?? ""];
    else if (quote || !/\s/.test(character)) word = (word ?? "") + character;
    else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  if (quote) return undefined;
  return { words: word === undefined ? words : [...words, word], cut: word !== undefined && index < line.length };
}

/** Quotes come off, and lists and maps are read. Numbers keep their spelling, and a secret is always text. */
export function parseLiteral(text: string, isSecret: boolean): unknown {
  const [, , quoted] = /^(["'])(.*?)\1\s*(?:#.*)?$/s.exec(text.length > 10_000 ? "" : text) ?? [];
  if (quoted !== undefined) return quoted.replace(/\\(["'\\])/g, "$1");
  if (isSecret) return /^(\d+)\s+#/.exec(text)?.[1] ?? text;
  const bare = text.split(/\s#/, 1)[0]?.trim() ?? "";
  if (bare === "None") return null;
  // YAML would read an unquoted `*` as an alias. Python has none, so such a value stays text.
  if (!/^(\[|\{(?![{%]))/.test(bare) || /[[{,:\s]\*\S/.test(bare)) return bare;
  try {
    return yaml.load(text, { schema: LIST_SCHEMA });
  } catch {
    return bare;
  }
}
