import { finished } from "node:stream/promises";
import type { Client, ClientChannel } from "ssh2";
import { dial, type Login } from "./dial";
import { type Inputs, type Job, type Output, transcribe } from "./transcript";

export interface RemoteInputs extends Inputs {
  readonly connection: Login;
}

function start(client: Client, command: string, env: NodeJS.ProcessEnv): Promise<ClientChannel> {
  return new Promise((resolve, reject) =>
    client.exec(command, { env }, (error, channel) => (error ? reject(error) : resolve(channel))),
  );
}

/** ssh2 does not tell whether sshd took a variable, so a session of its own asks. */
async function isAccepted(client: Client, name: string): Promise<boolean> {
  const channel = await start(client, "env", { [name]: "accepted" });
  let listing = "";
  for await (const chunk of channel) listing += chunk;
  return listing.split("\n").includes(`${name}=accepted`);
}

async function failureOf(channel: ClientChannel): Promise<string | undefined> {
  const [[code, signal]] = await Promise.all([
    new Promise<[number?, string?]>((resolve) =>
      channel.on("close", (...status: [number?, string?]) => resolve(status)),
    ),
    finished(channel.stderr, { writable: false }),
  ]);
  if (signal) return `Process exited from signal ${signal.replace(/^SIG/, "")}`;
  if (typeof code !== "number") return "wait: remote command exited without exit status or exit signal";
  return code === 0 ? undefined : `Process exited with status ${code}`;
}

/** No terminal and no timeout. A command goes on running on its host when Pulumi is stopped. */
export async function runRemote(job: Job<RemoteInputs>): Promise<Output> {
  const { connection, environment = {}, stdin } = job.inputs;
  const client = await dial(connection, job);
  const env = { ...environment, ...job.previous };
  for (const name of Object.keys(env)) {
    if (await isAccepted(client, name)) continue;
    if (name in environment) throw new Error(`could not set environment variable "${name}": ssh: setenv failed`);
    job.log.warn(`Unable to set '${name}'. sshd takes only the variables that its AcceptEnv lists.`);
  }
  const channel = await start(client, job.command, env);
  channel.on("error", () => {}).end(stdin ?? "");
  return transcribe(job, { stdout: channel, stderr: channel.stderr }, failureOf(channel));
}
