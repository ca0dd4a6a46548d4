import * as yaml from "js-yaml";
import { MusterError } from "../errors";
import { checkLimit, LIMITS } from "./limits";
import { at } from "./place";
import { quoted } from "./terminal";

function scalar(tag: string, matches: (text: string) => boolean, construct: (text: string) => unknown): yaml.Type {
  const resolve = (text: unknown): boolean => typeof text === "string" && matches(text);
  return new yaml.Type(`tag:yaml.org,2002:${tag}`, { kind: "scalar", resolve, construct });
}

const merge = scalar("merge", (text) => text === "<<", String);
const survivesAsNumber = (text: string): boolean => Number.isFinite(Number(text)) && String(Number(text)) === text;

/** For host lists: `1.30` and `007312` stay text, because a number would lose their spelling. */
export const LIST_SCHEMA = yaml.CORE_SCHEMA.extend({
  implicit: [scalar("int", survivesAsNumber, Number), scalar("float", survivesAsNumber, Number), merge],
});

const isTrue = (text: string): boolean => /^(y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/.test(text);
const isBoolean = (text: string): boolean =>
  isTrue(text) || /^(n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/.test(text);
const isInteger = (text: string): boolean => /^([-+]?\d+|0x[\da-f]+|0o[0-7]+)$/i.test(text);
const toInteger = (text: string): number => (/^[-+]?0[0-7]+$/.test(text) ? parseInt(text, 8) : Number(text));

/**
 * For manifests: kubectl reads YAML 1.1, where `0644` is octal and `yes` is true. Dates stay text. So does `2024_01`,
 * a number to kubectl: to read it as one would rename such keys in the objects that stacks already have.
 */
export const KUBECTL_SCHEMA = yaml.CORE_SCHEMA.extend({
  implicit: [scalar("int", isInteger, toInteger), scalar("bool", isBoolean, isTrue), merge],
});

/** Rewords a js-yaml error. The original may quote nearby lines or a value, and so could show a password. */
export function syntaxFault(file: string, text: string, error: yaml.YAMLException): string {
  const lines = text.trimEnd().split("\n");
  // The parser refuses a NUL before it starts to count lines.
  const index = /null byte/.test(error.reason) ? lines.findIndex((line) => line.includes("\0")) : error.mark.line;
  const fence = lines.findIndex((line) => line.startsWith("```"));
  const line = Math.min((fence < 0 ? index : fence) + 1, lines.length);
  const nearby = lines.slice(Math.max(0, line - 2), line).map((each) => each.slice(0, 1000).replace(/#.*/, ""));
  const [, hint] = HINTS.find(([pattern]) => nearby.some((each) => pattern.test(each))) ?? [];
  if (/alias|\btag\b|anchor/.test(error.reason)) {
    return at({ file, line }, `a value starts with *, & or !, but is no known alias or tag. Put it in quotes.`);
  }
  if (/maxTotalMergeKeys/.test(error.reason)) checkLimit("values", Infinity, { file, line });
  if (/maxDepth/.test(error.reason)) checkLimit("depth", Infinity, { file, line });
  return at({ file, line }, `${error.reason}. ${hint ?? "Correct the YAML on this line or the one before it."}`);
}

const HINTS: readonly (readonly [RegExp, string])[] = [
  [/^\s*```/, "Delete the lines of backticks that came with the copied text."],
  [/^ *\t/, "Indent with spaces, not tabs."],
  [/[\u00a0\u2000-\u200b\u3000]/, "There is a no-break or wide space here; type a plain one."],
  [/[：，]/, "There is a full-width colon or comma here; type a plain one."],
  [/^(<{7}|={7}|>{7})/, "Finish the merge that left a conflict marker here."],
  [/:\s+[@`%]/, "Put a value that starts with @, ` or % in quotes."],
  [/^[\s-]*[\w.-]+:[^\s/]/, "Put a space after the colon."],
];

/**
 * The documents of a YAML file, without the empty ones. A key given twice is added to `problems` and reading goes on,
 * so that it is reported together with the file's other faults.
 */
export function parseYaml(file: string, text: string, schema: yaml.Schema, problems: string[]): unknown[] {
  // With `json`, js-yaml lets a later key replace an earlier one. That is only for the second try.
  for (const json of [false, true]) {
    const options = { schema, json, maxTotalMergeKeys: LIMITS.values };
    try {
      return yaml.loadAll(text, null, options).filter((doc) => doc != null);
    } catch (error) {
      if (!(error instanceof yaml.YAMLException)) throw error;
      if (error.reason !== "duplicated mapping key")
        throw new MusterError([...problems, syntaxFault(file, text, error)]);
      const key = /^[^:\n]*/.exec(text.slice(error.mark.position))?.[0].trim();
      const place = { file, line: error.mark.line + 1 };
      problems.push(at(place, `duplicate name ${quoted(key)}. Rename or delete one of the two.`));
    }
  }
  return [];
}
