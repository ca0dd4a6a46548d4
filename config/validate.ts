import type { z } from "zod";
import { crossChecks, type Fault } from "./cross-checks";
import { MusterError } from "./errors";
import type { Layer } from "./layer";
import { schema } from "./schema";
import { type Spec, toSpec } from "./spec";
import { formatPath, merge, type Path, valueAt } from "./tree";

const KINDS: Record<string, string> = {
  object: "a map, like {key: value}",
  record: "a map, like {key: value}",
  array: "a list, like [a, b]",
  string: "text",
  boolean: "true or false",
};

/** The wording for faults that a field does not word itself. It never repeats the value, which may be a secret. */
function generalMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_key") return issue.issues[0]?.message;
  if (issue.code !== "invalid_type") return undefined;
  const kind = KINDS[issue.expected] ?? issue.expected;
  if (issue.input === undefined) return "is missing. Add it.";
  return issue.input === null ? `has no value. Give it ${kind}, or delete it.` : `must be ${kind}.`;
}

/** The last layer that says most about this path. */
function sourceOf(layers: readonly Layer[], path: Path): string {
  const layer = layers.findLast(({ settings }) => valueAt(settings, path) !== undefined);
  return layer ? layer.source : sourceOf(layers, path.slice(0, -1));
}

/** Merges the layers, later over earlier, and reports every fault at once. */
export function validate(layers: readonly Layer[]): Spec {
  const settings = merge(...layers.map((layer) => layer.settings));
  const parsed = schema.safeParse(settings, { error: generalMessage });
  const faults = (parsed.error?.issues ?? []).flatMap((issue): (Fault & { at?: Path })[] =>
    issue.code === "unrecognized_keys"
      ? issue.message.split("\n").map((message, i) => ({ ...issue, message, at: [...issue.path, issue.keys[i] ?? ""] }))
      : [issue],
  );
  const problems = [...faults, ...crossChecks(settings)].map(({ path, message, at }: Fault & { at?: Path }) =>
    [sourceOf(layers, at ?? path), formatPath(path), message].filter(Boolean).join(": "),
  );
  problems.unshift(...layers.flatMap((layer) => layer.problems ?? []));
  if (!parsed.success || problems.length > 0) throw new MusterError(problems);
  return toSpec(
    parsed.data,
    layers.flatMap((layer) => layer.warnings ?? []),
  );
}
