import { isDeepStrictEqual } from "node:util";
import type { z } from "zod";
import { MusterError } from "../errors";
import { type Gap, LATEST_READING, type Layer, layersIn, namedReading, withNodeNames } from "../layer";
import { attempt, contents, readNamedFiles } from "../named-files";
import { withSshConfig } from "../openssh";
import { type Reading, type Spec, toSpec } from "../spec";
import { checkLimit } from "../text/limits";
import { at } from "../text/place";
import { merge, type Path, type Tree, treeOf, valueAt } from "../text/tree";
import { textsForFalse } from "./application-checks";
import { crossChecks } from "./cross-checks";
import { faultsOfForm, SEE_FORM } from "./fields";
import { type Parsed, schema } from "./index";
import type { Fault } from "./scheduling-checks";

const KINDS: Record<string, string> = {
  object: "a map, like {key: value}",
  record: "a map, like {key: value}",
  array: "a list, like [a, b]",
  string: "text",
  boolean: "true or false",
};

/** The message for a fault whose field has none of its own. It never repeats the value, which may be a secret. */
function generalMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_key") return issue.issues[0]?.message;
  if (issue.code !== "invalid_type") return undefined;
  const kind = KINDS[issue.expected] ?? issue.expected;
  if (issue.input === undefined) return "is missing. Add it.";
  return issue.input === null ? `has no value. Give it ${kind}, or delete it.` : `must be ${kind}.`;
}

/** The last layer that sets this path, or else its nearest parent. */
function layerOf(layers: readonly Layer[], path: Path): Layer {
  return layers.findLast(({ settings }) => valueAt(settings, path) !== undefined) ?? layerOf(layers, path.slice(0, -1));
}

/** An unknown `key` gives the error its line, but is left out of the path shown: it may be part of a password. */
type Found = Fault & { readonly key?: string };

function faultsOf(issue: z.core.$ZodIssue): Found[] {
  const { path, message } = issue;
  if (issue.code === "invalid_union" && message === SEE_FORM)
    return (faultsOfForm(issue) ?? []).flatMap((inner) => faultsOf({ ...inner, path: [...path, ...inner.path] }));
  if (issue.code !== "unrecognized_keys") return [{ path, message }];
  return message.split("\n").map((line, index) => ({ path, message: line, key: issue.keys[index] }));
}

function applySchema(settings: Tree, source: string): { parsed?: Parsed; faults: Found[] } {
  try {
    const { data, error } = schema.safeParse(settings, { error: generalMessage });
    return { parsed: data, faults: (error?.issues ?? []).flatMap(faultsOf) };
  } catch (error) {
    // The schema library passes its faults as arguments, and runs out of stack at about 100,000 of them.
    if (!(error instanceof RangeError)) throw error;
    throw new MusterError(at({ file: source }, "has too many faults to list. Check that it is the host list."));
  }
}

/** Whether the fault is in what the file asks for, which a later layer can change, and not in how it is written. */
function isFixable({ path, ownRule }: Fault): boolean {
  return ownRule ?? (path[2] === "labels" || (path[2] !== "taints" && path[0] !== "hosts" && path[0] !== "ssh"));
}

interface Review {
  /** Absent if a setting has the wrong form. */
  readonly parsed?: Parsed;
  readonly errors: readonly string[];
  /** Settings of a foreign file that Muster refuses, though the file is valid for its own tool. */
  readonly refused: readonly string[];
  /** What a foreign file asks for, Muster cannot build, and no later layer overrides. */
  readonly gaps: readonly string[];
  /** The same, as the readers gave them. */
  readonly open: readonly Gap[];
  readonly warnings: readonly string[];
}

/** Merges the layers, later ones overriding earlier ones, and finds every fault at once. */
export function review(given: readonly Layer[], reading = namedReading(given) ?? LATEST_READING): Review {
  const layers = layersIn(given, reading).map(withNodeNames);
  const listed = merge(...layers.map((layer) => layer.settings));
  const owner = layerOf(layers, ["hosts"]);
  checkLimit("hosts", Object.keys(treeOf(listed.hosts)).length, owner.locate?.(["hosts"]) ?? { file: owner.source });
  const { settings, faults: sshFaults } = withSshConfig(listed);
  const { parsed, faults } = applySchema(settings, owner.source);
  const errors = layers.flatMap((layer) => layer.problems ?? []);
  const refused: string[] = [];
  for (const fault of [...sshFaults, ...faults, ...(sshFaults.length > 0 ? [] : crossChecks(settings))] as Found[]) {
    const path = fault.key === undefined ? fault.path : [...fault.path, fault.key];
    const { source, locate, foreign } = layerOf(layers, path);
    const place = { file: source, ...locate?.(path), ...(!foreign && { path: fault.path }) };
    (foreign && isFixable(fault) ? refused : errors).push(at(place, fault.message));
  }
  const gaps = layers.flatMap(({ foreign }, index) => {
    const isOverridden = (path: Path): boolean =>
      layers.slice(index + 1).some((later) => valueAt(later.settings, path) !== undefined);
    return (foreign?.gaps ?? []).filter(({ overriddenBy }) => !overriddenBy || !isOverridden(overriddenBy));
  });
  // A fault in a group's variable is reported once, however many hosts inherit it.
  const distinct = (messages: readonly string[]): string[] => [...new Set(messages)];
  const open = gaps.filter((gap) => !gap.hasDefault);
  return {
    parsed,
    open,
    errors: distinct(errors),
    refused: distinct(refused),
    gaps: distinct(open.map(({ message }) => message)),
    warnings: distinct([
      ...layers.flatMap((layer) => layer.warnings ?? []),
      ...gaps.filter((gap) => gap.hasDefault).map(({ message }) => message),
      ...textsForFalse(settings),
    ]),
  };
}

export function specFrom(layers: readonly Layer[], parsed: Parsed, warnings: readonly string[]): Spec {
  const versionUnset = layers.every(({ settings }) => valueAt(settings, ["kubernetes", "version"]) === undefined);
  return { ...toSpec(parsed, readNamedFiles(parsed), warnings), versionUnset };
}

/**
 * Returns the spec, or throws every fault at once. Only a caller that builds nothing may treat gaps as warnings. Faults
 * that only some readings have are left to the plan, which knows the cluster's.
 */
export function validate(layers: readonly Layer[], gapsAre: "errors" | "warnings" = "errors"): Spec {
  const read = (reading: number): Spec => {
    const { parsed, errors, refused, gaps, warnings } = review(layers, reading);
    const problems = [...errors, ...refused, ...(gapsAre === "errors" ? gaps : [])];
    if (!parsed || problems.length > 0) throw new MusterError(problems);
    return specFrom(layers, parsed, [...gaps, ...warnings]);
  };
  const all = Array.from({ length: LATEST_READING }, (_, index) => index + 1);
  const given = (reading: number): unknown =>
    layersIn(layers, reading).map(({ settings, foreign }) => [settings, foreign?.gaps]);
  if (all.every((reading) => isDeepStrictEqual(given(reading), given(LATEST_READING)))) return read(LATEST_READING);
  const readings = all.map((reading): Reading => ({
    spec: attempt(() => read(reading)),
    unapplied: unappliedIn(layers, reading),
  }));
  const sound = readings.findLastIndex(({ spec }) => !(spec instanceof MusterError)) + 1;
  const { spec } = readings[(namedReading(layers) ?? (sound || LATEST_READING)) - 1] as Reading;
  return { ...contents(spec), readings };
}

export function unappliedIn(layers: readonly Layer[], reading: number): string[] {
  return layers.flatMap(({ foreign }) => foreign?.earlier[reading - 1]?.unapplied ?? []);
}
