/** YAML documents with the line of every key, and within the limits. */
import * as yaml from "js-yaml";
import { MusterError } from "../errors";
import { type Budget, checkLimit, LIMITS } from "../limits";
import type { Place } from "../place";
import { quote } from "../terminal";
import { LIST_SCHEMA, syntaxFault } from "../yaml";
import { Entry, LINES } from "./entry";
import { Recorder, type Repeat } from "./recorder";

/** How Ansible Vault starts a file or a value that it has encrypted. */
export const VAULT = "$ANSIBLE_VAULT;";

const SCHEMA = LIST_SCHEMA.extend(["!vault", "!unsafe"].map((tag) => new yaml.Type(tag, { kind: "scalar" })));

export interface Documents {
  readonly documents: readonly Entry[];
  readonly repeats: readonly Repeat[];
}

export function readDocuments(file: string, text: string, budget: Budget): Documents {
  const recorder = new Recorder(file, text);
  const options = { schema: SCHEMA, json: true, maxTotalMergeKeys: LIMITS.values, listener: recorder.listen };
  try {
    const documents = yaml
      .loadAll(text, null, options)
      .filter((value) => value !== null && value !== undefined)
      .map((value) => new Entry(value, { file, line: LINES.get(value)?.values().next().value ?? 1 }));
    for (const { value, place } of documents) weigh(value, place, 0, budget);
    return { documents, repeats: recorder.repeats };
  } catch (error) {
    throw error instanceof yaml.YAMLException ? new MusterError(syntaxFault(file, text, error)) : error;
  }
}

/** Walks every alias as if it were written out. The budget ends the walk long before a bomb would. */
function weigh(value: unknown, place: Place, depth: number, budget: Budget): void {
  budget.spend("values", 1, place);
  if (typeof value === "string") budget.spend("characters", value.length, place);
  if (typeof value !== "object" || value === null) return;
  checkLimit("depth", depth, place);
  for (const [key, inner] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    budget.spend("characters", String(key).length, place);
    const line = Math.max(place.line ?? 1, LINES.get(value)?.get(key) ?? 1);
    weigh(inner, { file: place.file, line }, depth + 1, budget);
  }
}

export function repeatedKey({ key, firstLine }: Repeat): string {
  return `${quote(key)} is also set on line ${firstLine}. Only this later value is used.`;
}
