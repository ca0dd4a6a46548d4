/** YAML documents with the line of every key, and within the limits. */
import * as yaml from "js-yaml";
import { MusterError } from "../errors";
import { type Budget, LIMITS } from "../text/limits";
import { quoted } from "../text/terminal";
import { LIST_SCHEMA, syntaxFault } from "../text/yaml";
import { Entry, LINES } from "./entry";
import { Recorder, type Repeat } from "./recorder";

/** How Ansible Vault starts a file or a value that it has encrypted. */
export const VAULT = "$ANSIBLE_VAULT;";

const SCHEMA = LIST_SCHEMA.extend(["!vault", "!unsafe"].map((tag) => new yaml.Type(tag, { kind: "scalar" })));

export function readDocuments(file: string, text: string, budget: Budget): { documents: Entry[]; repeats: Repeat[] } {
  const recorder = new Recorder(file, text);
  const options = { schema: SCHEMA, json: true, maxTotalMergeKeys: LIMITS.values, listener: recorder.listen };
  try {
    const documents = yaml
      .loadAll(text, null, options)
      .filter((value) => value !== null && value !== undefined)
      .map((value) => new Entry(value, { file, line: LINES.get(value)?.values().next().value ?? 1 }));
    for (const { value, place } of documents) budget.weigh(value, place, (parent, key) => LINES.get(parent)?.get(key));
    return { documents, repeats: recorder.repeats };
  } catch (error) {
    throw error instanceof yaml.YAMLException ? new MusterError(syntaxFault(file, text, error)) : error;
  }
}

export function repeatedKey({ key, firstLine }: Repeat): string {
  return `${quoted(key)} is also set on line ${firstLine}. Only this later value is used.`;
}

export function duplicateName(name: string, firstLine?: number): string {
  return `duplicate name ${quoted(name)}, also on line ${firstLine}. Rename or delete one of the two.`;
}
