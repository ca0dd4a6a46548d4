import { execFile, spawn, type SpawnOptions } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MusterError } from "../config/errors";

/** A program and its arguments. */
export type Argv = readonly [string, ...string[]];

/** Progress goes to stderr, so that stdout belongs to the command that the user asked for. */
export function say(message: string): void {
  console.error(`lab: ${message}`);
}

/** Resolves to what the command printed. A failure's message holds the command and its stderr. */
export function run([program, ...args]: Argv, env: NodeJS.ProcessEnv = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    const options = { env: { ...process.env, ...env }, maxBuffer: 2 ** 26 };
    const child = execFile(program, args, options, (error, stdout) =>
      error ? reject(new MusterError(error.message.trim())) : resolve(stdout),
    );
    child.stdin?.end();
  });
}

/** Runs a command on this process's terminal, and resolves to its exit code as a shell would give it. */
export function runAttached([program, ...args]: Argv, options: SpawnOptions = {}): Promise<number> {
  const child = spawn(program, args, { stdio: "inherit", ...options });
  // A terminal sends Ctrl-C to the child too, and Pulumi stops at once if it gets a second one.
  const outlast = (): void => {};
  const passOn = (signal: NodeJS.Signals): void => void child.kill(signal);
  process.on("SIGINT", outlast).on("SIGTERM", passOn);
  return new Promise<number>((resolve, reject) => {
    child.on("error", (error) => reject(new MusterError(`cannot run ${program}: ${error.message}`)));
    child.on("exit", (code, signal) => resolve(signal ? 128 + os.constants.signals[signal] : (code ?? 1)));
  }).finally(() => process.off("SIGINT", outlast).off("SIGTERM", passOn));
}

/** Starts a command that outlives this process. */
export function runDetached([program, ...args]: Argv, log: string, env: NodeJS.ProcessEnv = {}): void {
  const output = fs.openSync(log, "w");
  const options = { detached: true, cwd: "/", env: { PATH: process.env.PATH, ...env } };
  spawn(program, args, { ...options, stdio: ["ignore", output, output] }).unref();
  fs.closeSync(output);
}

export function findProgram(name: string, folders = process.env.PATH?.split(path.delimiter) ?? []): string | undefined {
  return folders
    .map((folder) => path.resolve(folder, name))
    .find((file) => fs.statSync(file, { throwIfNoEntry: false })?.isFile());
}

/** Resolves to whether `check` held within the time. */
export async function eventually(seconds: number, check: () => boolean | Promise<boolean>): Promise<boolean> {
  const deadline = Date.now() + seconds * 1000;
  while (!(await check())) {
    if (Date.now() > deadline) return false;
    await sleep(100);
  }
  return true;
}

/** Empty if the file does not exist. */
export function textOf(file: string): string {
  return fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
}

export function tailOf(log: string): string {
  return textOf(log).trimEnd().split("\n").slice(-15).join("\n");
}
