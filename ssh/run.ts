import { MusterError } from "../config/errors";
import { describeHost } from "../config/spec";
import { printable } from "../config/text/terminal";
import { dial } from "./dial";
import type { Pin } from "./host-key";
import { declareScript, type Facts, parseFacts, render, type Script, type Target } from "./script";

/** Runs a script on a host, outside the engine. It throws UnreachableError if the host does not answer. */
export type Runner = <Fact extends string>(target: Target, script: Script<Fact>) => Promise<Facts<Fact>>;

/** Only shows that a script can run there. */
export const EMPTY_SCRIPT = declareScript<Record<never, never>>(__dirname, "common.sh", 60)({});

/** How long past the script's own deadline to wait for a host that has gone silent. */
const GRACE_SECONDS = 20;

const AFTER_A_CUT = "Check that the host is on and its network steady, then run the command again.";

export const run: Runner = (target, script) => runPinned(target, script);

/** Like `run`, but a machine with no given key must show the one that `pin` holds. */
export async function runPinned<Fact extends string>(
  target: Target,
  script: Script<Fact>,
  pin?: Pin,
): Promise<Facts<Fact>> {
  const who = describeHost(target);
  const client = await dial(target, pin);
  let timer: NodeJS.Timeout | undefined;
  try {
    return await new Promise<Facts<Fact>>((resolve, reject) => {
      const broke = (cause: string): void =>
        reject(
          new MusterError(`${who}: ${cause}. Check that the host is healthy and that ${target.ssh.user} has a shell.`),
        );
      timer = setTimeout(() => broke("its script never ended"), (script.deadline + GRACE_SECONDS) * 1000);
      client.exec("sh -s", (error, stream) => {
        if (error) return broke(`cannot run a command (${error.message})`);
        const output = { stdout: "", stderr: "" };
        stream.setEncoding("utf8").on("data", (text: string) => (output.stdout += text));
        stream.stderr.setEncoding("utf8").on("data", (text: string) => (output.stderr += text));
        stream.on("close", (code?: number | null, signal?: string) => {
          // A forced command, such as a cloud image has for root, can exit with 0 and never start the script.
          if (code === 0 && /^muster-ended$/m.test(output.stdout)) return resolve(parseFacts(output.stdout));
          const failureAt = output.stderr.lastIndexOf(`${who}: `);
          if (code === 1 && failureAt >= 0) return reject(new MusterError(output.stderr.slice(failureAt).trim()));
          if (typeof code !== "number" && !signal) {
            const step = failureAt < 0 ? "" : ` while ${output.stderr.slice(failureAt + who.length + 2).trim()}`;
            return reject(new MusterError(printable(`${who}: the SSH connection was cut${step}. ${AFTER_A_CUT}`)));
          }
          // Facts may be secret.
          const lastOutput = `${output.stdout.includes("muster-fact") ? "" : output.stdout}\n${output.stderr}`;
          const tail = printable(lastOutput.replace(/\s+/g, " ").trim().slice(-300));
          broke(`its script did not run to its end (${tail || "the connection closed"})`);
        });
        stream.end(render(target, script));
      });
    });
  } finally {
    clearTimeout(timer);
    client.end();
  }
}
