/** Runs the programs that fetch on the operator's machine. */
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MusterError } from "../errors";
import { printable } from "../text/terminal";

const DEADLINE_MS = 60 * 60_000;

/** Returns stdout. `failure` makes a message of the last line of stderr. */
export function call(
  argv: readonly [string, ...string[]],
  failure: (cause: string) => string,
  cwd?: string,
): Promise<string> {
  const [program, ...args] = argv;
  return new Promise((resolve, reject) => {
    execFile(program, args, { cwd, timeout: DEADLINE_MS }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const cause =
        stderr
          .trim()
          .replace(/\nTo see the stack trace.*/, "")
          .split("\n")
          .at(-1) || String(error.code);
      const message = error.code === "ENOENT" ? `this machine lacks ${program}. Install it.` : failure(cause);
      reject(new MusterError(printable(message.replace(/:\/\/[^/@ ]+@/g, "://[login]@"))));
    });
  });
}

export async function inScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "muster-"));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
