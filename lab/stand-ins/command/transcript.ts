import { createInterface } from "node:readline";
import type { Readable } from "node:stream";

export interface Logger {
  /** A line that shows beside the resource until the next one. */
  status(line: string): void;
  warn(message: string): void;
}

export interface Output {
  readonly stdout: string;
  readonly stderr: string;
}

/** The inputs that local and remote commands share. */
export interface Inputs {
  readonly stdin?: string;
  readonly environment?: Readonly<Record<string, string>>;
  readonly logging?: "stdout" | "stderr" | "stdoutAndStderr" | "none";
}

export interface Job<I extends Inputs> {
  readonly command: string;
  readonly inputs: I;
  /** PULUMI_COMMAND_STDOUT and PULUMI_COMMAND_STDERR, where they are due. */
  readonly previous: Readonly<Record<string, string>>;
  readonly log: Logger;
  readonly cancelled: AbortSignal;
}

/** Collects and logs what a command prints. `ended` resolves after the streams, to why it failed if it did. */
export async function transcribe(
  { command, inputs: { logging = "stdoutAndStderr" }, log }: Job<Inputs>,
  streams: Record<keyof Output, Readable>,
  ended: Promise<string | undefined>,
): Promise<Output> {
  const text = { stdout: "", stderr: "", both: "" };
  for (const name of ["stdout", "stderr"] as const) {
    streams[name].setEncoding("utf8").on("data", (chunk: string) => {
      text[name] += chunk;
      text.both += chunk;
    });
    if (logging === name || logging === "stdoutAndStderr") createInterface(streams[name]).on("line", log.status);
  }
  const failure = await ended;
  // As in the official provider, the error holds the whole command and all its output, whatever `logging` says.
  if (failure) throw new Error(`${failure}: running ${JSON.stringify(command)}:\n${text.both}`);
  return { stdout: text.stdout.replace(/\n$/, ""), stderr: text.stderr.replace(/\n$/, "") };
}
