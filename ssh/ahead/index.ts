/** The state holds a step's `stdin` twice, and is rewritten whole at every step. A script that is sent ahead stays out of it. */
import { randomUUID } from "node:crypto";
import { basename, join } from "node:path";
import type { Runner } from "../run";
import { declareScript, launching, programOf, type Script, type Target } from "../script";

const keepScript = declareScript<{ KEPT: string; PROGRAM: string }>(__dirname, "keep.sh", 60);

/** Puts a script on its host, and gives the short text for `sh -s` that runs it, once. */
export async function sendAhead(run: Runner, host: Target, script: Script): Promise<string> {
  const KEPT = `/run/muster-${basename(script.file)}.${randomUUID()}`;
  await run(host, keepScript({ KEPT, PROGRAM: programOf(host, script) }));
  return launching(host, script, join(__dirname, "run-kept.sh"), { KEPT });
}
