/** The state holds a step's `stdin` twice, and is rewritten whole at every step. A script that is sent ahead stays out of it. */
import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import type { Runner } from "../run";
import { declareScript, programOf, type Script, type Target } from "../script";

const keepScript = declareScript<{ KEPT: string; PROGRAM: string }>(__dirname, "keep.sh", 60);
const runKeptScript = declareScript<{ KEPT: string }>(__dirname, "run-kept.sh");

/** Puts a script on its host, and gives a short one that runs it. */
export async function sendAhead(run: Runner, host: Target, script: Script): Promise<Script> {
  const KEPT = `/run/muster-${basename(script.file)}.${randomUUID()}`;
  await run(host, keepScript({ KEPT, PROGRAM: programOf(host, script) }));
  return runKeptScript({ KEPT }, script.deadline);
}
