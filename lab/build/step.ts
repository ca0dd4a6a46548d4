import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { MusterError } from "../../config/errors";
import { requirePrograms } from "../prerequisites";
import { run, say, tailOf, textOf } from "../processes";
import { cacheDir } from "../settings";

/** A script that fills one folder of the cache. modules/ has those that build Go, and layers/ those for images. */
export interface Step {
  /** The start of its cache folder's name. */
  readonly name: string;
  /** Relative to this folder. Unset, NAME.sh. */
  readonly script?: string;
  /** The script's variables. Another step stands for the folder that it filled. */
  readonly inputs: Readonly<Record<string, string | Step>>;
  /** The other files that the script reads, relative to it. */
  readonly files?: readonly string[];
  readonly programs?: readonly string[];
  /** Roughly how long it takes on two cores. */
  readonly seconds: number;
  /** Whether it runs a compiler. Those come last, so that whatever cannot be downloaded shows in the first minutes. */
  readonly compiles?: boolean;
}

function scriptOf({ name, script = `${name}.sh` }: Step): string {
  return path.join(__dirname, script);
}

function variablesOf(step: Step): Record<string, string> {
  const entries = Object.entries(step.inputs);
  return Object.fromEntries(entries.map(([key, input]) => [key, typeof input === "string" ? input : outputOf(input)]));
}

/** The folder's name holds a hash of all the step's inputs, so a change rebuilds just what it reaches. */
export function outputOf(step: Step): string {
  const hash = createHash("sha256").update(JSON.stringify(variablesOf(step)));
  const script = scriptOf(step);
  for (const file of [script, ...(step.files ?? [])]) {
    hash.update(fs.readFileSync(path.resolve(path.dirname(script), file)));
  }
  return path.join(cacheDir(), `${step.name}-${hash.digest("hex").slice(0, 12)}`);
}

/** What building `steps` would run, each once and after those that it needs. */
export function pendingSteps(steps: readonly Step[]): Step[] {
  const pending = new Map<string, Step>();
  const add = (step: Step | string): void => {
    if (typeof step === "string" || fs.existsSync(outputOf(step))) return;
    Object.values(step.inputs).forEach(add);
    pending.set(outputOf(step), step);
  };
  steps.forEach(add);
  return [...pending.values()].sort((a, b) => Number(waitsForCompiler(a)) - Number(waitsForCompiler(b)));
}

/** Whether it, or a step that it needs, has yet to compile. */
function waitsForCompiler(step: Step | string): boolean {
  if (typeof step === "string" || fs.existsSync(outputOf(step))) return false;
  return !!step.compiles || Object.values(step.inputs).some(waitsForCompiler);
}

export function roughly(seconds: number): string {
  return seconds < 100 ? `about ${seconds} s` : `about ${Math.round(seconds / 60)} minutes`;
}

/** Does the part of building `steps` that comes before the first compile. */
export function fetchSources(steps: readonly Step[]): Promise<void> {
  return build(pendingSteps(steps).filter((step) => !waitsForCompiler(step)));
}

export async function build(steps: readonly Step[]): Promise<void> {
  const pending = pendingSteps(steps);
  await requirePrograms(pending.flatMap((step) => step.programs ?? []));
  for (const [index, step] of pending.entries()) {
    say(`building ${step.name} (${index + 1} of ${pending.length}, ${roughly(step.seconds)})`);
    await runStep(step);
  }
}

async function runStep(step: Step): Promise<void> {
  const output = outputOf(step);
  const script = scriptOf(step);
  const started = Date.now();
  fs.mkdirSync(cacheDir(), { recursive: true });
  const variables = { ...variablesOf(step), NODE: process.execPath };
  await run(["bash", path.join(__dirname, "run-step.sh"), output, script], variables).catch((error: Error) => {
    const cause = tailOf(`${output}.log`) || error.message;
    throw new MusterError(`${script} failed:\n${cause}\nSee ${output}.log. A rerun goes on from this step.`);
  });
  const seconds = Math.round((Date.now() - started) / 1000);
  fs.appendFileSync(path.join(cacheDir(), "times.tsv"), `${path.basename(output)}\t${seconds}\n`);
  for (const note of textOf(path.join(output, "notes.txt")).split("\n").filter(Boolean)) say(note);
  say(`built ${step.name} in ${seconds} s`);
}
