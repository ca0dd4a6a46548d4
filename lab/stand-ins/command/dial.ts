import { once } from "node:events";
import net from "node:net";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, type ConnectConfig, type ServerHostKeyAlgorithm, utils } from "ssh2";
import { messageOf } from "../../../config/errors";
import type { Inputs, Job } from "./transcript";

export interface Login {
  readonly host: string;
  readonly port: number;
  readonly user: string;
  readonly password?: string;
  readonly privateKey?: string;
  readonly privateKeyPassword?: string;
  readonly agentSocketPath?: string;
  readonly hostKey?: string;
  /** -1 for no limit. */
  readonly dialErrorLimit: number;
  /** In seconds. It bounds only the TCP connection: a server that accepts and says nothing hangs the dial. */
  readonly perDialTimeout: number;
  readonly proxy?: Login;
}

/** Faults found here are not retried. With no `hostKey`, any server is believed. */
function configFor(login: Login): ConnectConfig {
  const { user: username, password, privateKey, privateKeyPassword: passphrase, hostKey } = login;
  const ownKey = privateKey === undefined ? undefined : utils.parseKey(privateKey, passphrase);
  if (ownKey instanceof Error) throw new Error(`ssh: ${ownKey.message}`);
  const expected = hostKey === undefined ? undefined : utils.parseKey(hostKey);
  if (expected instanceof Error) throw new Error(`failed to parse host key: ${expected.message}`);
  return {
    ...{ username, password, privateKey, passphrase },
    agent: login.agentSocketPath ?? process.env.SSH_AUTH_SOCK,
    tryKeyboard: password !== undefined,
    readyTimeout: 0,
    ...(expected && {
      algorithms: { serverHostKey: [expected.type as ServerHostKeyAlgorithm] },
      hostVerifier: (offered: Buffer) => offered.equals(expected.getPublicSSH()),
    }),
  };
}

function connect({ host, port, perDialTimeout }: Login): Promise<Duplex> {
  return new Promise((resolve, reject) => {
    const socket = net.connect({ host, port, noDelay: true, keepAlive: true, keepAliveInitialDelay: 15_000 });
    socket.setTimeout(perDialTimeout * 1000, () => socket.destroy(new Error("i/o timeout")));
    socket.on("error", (error) => reject(new Error(`dial tcp ${host}:${port}: ${error.message}`)));
    socket.on("connect", () => resolve(socket.setTimeout(0)));
  });
}

function tunnel(proxy: Client, { host, port }: Login): Promise<Duplex> {
  return new Promise((resolve, reject) =>
    proxy.forwardOut("0.0.0.0", 0, host, port, (error, channel) => (error ? reject(error) : resolve(channel))),
  );
}

function handshake(sock: Duplex, config: ConnectConfig): Promise<Client> {
  return new Promise((resolve, reject) => {
    const client = new Client();
    const fail = (cause: string): void => reject(new Error(`ssh: handshake failed: ${cause}`));
    client
      .on("keyboard-interactive", (_name, _text, _language, prompts, answer) =>
        answer(prompts.map(() => config.password ?? "")),
      )
      .on("ready", () => resolve(client))
      .on("error", ({ level, message }) => {
        if (level === "client-authentication") fail("ssh: unable to authenticate, no supported methods remain");
        else if (level !== "agent") fail(message.includes("verification failed") ? "ssh: host key mismatch" : message);
      })
      .on("close", () => fail("EOF"))
      .connect({ ...config, sock });
  });
}

/** Every fault is retried, a refused key too. The limit counts retries, and the pauses grow to five seconds. */
async function logIn(login: Login, open: () => Promise<Duplex>, job: Job<Inputs>): Promise<Client> {
  const config = configFor(login);
  // The official provider dials the agent before the host, even if it has a key.
  if (typeof config.agent === "string" && config.agent !== "") {
    const agent = net.connect(config.agent);
    await once(agent, "connect").catch((error: unknown) => {
      throw new Error(`dial unix ${config.agent as string}: ${messageOf(error)}`);
    });
    agent.destroy();
  }
  const limit = login.dialErrorLimit;
  for (let failures = 0; ; failures++) {
    try {
      return await handshake(await open(), config);
    } catch (error) {
      if (limit >= 0 && failures >= limit) throw new Error(`after ${failures} failed attempts: ${messageOf(error)}`);
      job.log.status(`Dial ${failures + 1}/${limit < 0 ? "inf" : limit} failed: retrying`);
      await sleep(Math.min(100 * 1.5 ** (failures + 1), 5000), undefined, { signal: job.cancelled });
    }
  }
}

/** Like the official provider, this dials for each command and never closes the connection. */
export async function dial(login: Login, job: Job<Inputs>): Promise<Client> {
  const { proxy } = login;
  if (!proxy) return logIn(login, () => connect(login), job);
  try {
    const bastion = await logIn(proxy, () => connect(proxy), job);
    return await logIn(login, () => tunnel(bastion, login), job);
  } catch (error) {
    throw new Error(`proxy: ${messageOf(error)}`);
  }
}
