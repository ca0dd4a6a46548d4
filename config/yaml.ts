import * as yaml from "js-yaml";
import { MusterError } from "./errors";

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

const TRUE = /^(y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/;
const FALSE = /^(n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;

/** For manifests: kubectl reads YAML 1.1, where `0644` is octal and `yes` is true. Dates stay text. */
export const KUBECTL_SCHEMA = yaml.CORE_SCHEMA.extend({
  implicit: [
    scalar(
      "int",
      (text) => /^([-+]?\d+|0x[\da-f]+|0o[0-7]+)$/i.test(text),
      (text) => (/^[-+]?0[0-7]+$/.test(text) ? parseInt(text, 8) : Number(text)),
    ),
    scalar(
      "bool",
      (text) => TRUE.test(text) || FALSE.test(text),
      (text) => TRUE.test(text),
    ),
    merge,
  ],
});

/**
 * The documents of a YAML file, without the empty ones. A key given twice is added to `problems` and reading goes on,
 * so that it is reported together with the file's other faults.
 */
export function parseYaml(file: string, text: string, schema: yaml.Schema, problems: string[]): unknown[] {
  const load = (json: boolean): unknown[] => yaml.loadAll(text, null, { schema, json }).filter((doc) => doc != null);
  for (const allowRepeats of [false, true]) {
    try {
      return load(allowRepeats);
    } catch (error) {
      if (!(error instanceof yaml.YAMLException)) throw error;
      // The parser's own message quotes the lines around the fault, which may hold a password.
      const where = `${file}:${error.mark.line + 1}`;
      if (error.reason !== "duplicated mapping key") {
        throw new MusterError([...problems, `${where}: ${error.reason}. Correct the YAML there.`]);
      }
      const key = /^[^:\n]*/.exec(text.slice(error.mark.position))?.[0].trim();
      problems.push(`${where}: duplicate name ${JSON.stringify(key)}. Rename or delete one of the two.`);
    }
  }
  return [];
}
