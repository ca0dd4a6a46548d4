import { spawn } from "node:child_process";
import { type Inputs, type Job, type Output, transcribe } from "./transcript";

export interface LocalInputs extends Inputs {
  readonly interpreter?: readonly string[];
  readonly dir?: string;
}

export function runLocal(job: Job<LocalInputs>): Promise<Output> {
  const { interpreter, dir, environment, stdin } = job.inputs;
  const [program = "", ...args] = interpreter?.length ? interpreter : ["/bin/sh", "-c"];
  const child = spawn(program, [...args, job.command], {
    cwd: dir,
    env: { ...process.env, ...environment, ...job.previous },
    signal: job.cancelled,
    killSignal: "SIGKILL",
  });
  // A command need not read its input.
  child.stdin.on("error", () => {}).end(stdin);
  const ended = new Promise<string | undefined>((resolve) => {
    child.on("error", (error) => resolve(error.message));
    child.on("close", (code, signal) =>
      resolve(signal ? `signal: ${signal}` : code ? `exit status ${code}` : undefined),
    );
  });
  return transcribe(job, child, ended);
}
