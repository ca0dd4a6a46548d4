import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, type ServerHostKeyAlgorithm } from "ssh2";
import { MusterError } from "../config/errors";
import { describeHost, type Login } from "../config/spec";
import { credentialsFor } from "./credentials";
import type { Target } from "./script";

/** The host did not answer, as opposed to one that answered and refused. */
export class UnreachableError extends MusterError {}

/** sshd hung up before the login, as it does when MaxStartups is reached. */
class DroppedError extends UnreachableError {}

const DIAL_SECONDS = 15;
const ATTEMPTS = 5;

const CAUSES: Record<string, string> = {
  ECONNREFUSED: "connection refused",
  EHOSTUNREACH: "no route to host",
  ENETUNREACH: "no route to its network",
  ENOTFOUND: "the name does not resolve",
  EAI_AGAIN: "the name does not resolve",
};

/** Logs in, through the bastion if there is one. Ending the client ends the bastion's connection too. */
export async function dial(target: Target): Promise<Client> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await dialOnce(target);
    } catch (error) {
      if (!(error instanceof DroppedError) || attempt === ATTEMPTS) throw error;
      await sleep(attempt * (250 + Math.random() * 750));
    }
  }
}

async function dialOnce(target: Target): Promise<Client> {
  const { address, ssh } = target;
  const who = describeHost(target);
  if (!ssh.bastion) return logIn(who, address, ssh);
  // A bastion that is down says nothing about the host, so it must not pass for a host that is off.
  const bastion = await logIn(`${who}: bastion ${ssh.bastion.address}`, ssh.bastion.address, ssh.bastion).catch(
    (error: Error) => Promise.reject(error instanceof DroppedError ? error : new MusterError(error.message)),
  );
  try {
    const tunnel = await new Promise<Readable>((resolve, reject) => {
      const giveUp = (cause: string): void => reject(unreachable(who, ssh, `from the bastion: ${cause}`));
      setTimeout(() => giveUp("no answer"), DIAL_SECONDS * 1000).unref();
      bastion.forwardOut("127.0.0.1", 0, address, ssh.port, (error, stream) =>
        error ? giveUp(error.message) : resolve(stream),
      );
    });
    return (await logIn(who, address, ssh, tunnel)).on("close", () => bastion.end());
  } catch (error) {
    bastion.end();
    throw error;
  }
}

function unreachable(who: string, { port }: Login, cause: string, Kind = UnreachableError): UnreachableError {
  return new Kind(`${who}: unreachable on SSH port ${port} (${cause}). Check that it is on, and its address and port.`);
}

function logIn(who: string, host: string, login: Login, sock?: Readable): Promise<Client> {
  const { offered, ...credentials } = credentialsFor(login, who);
  const [keyType, wantedKey] = login.hostKey?.trim().split(" ") ?? [];
  const keyTypes = keyType === "ssh-rsa" ? ["rsa-sha2-512", "rsa-sha2-256", keyType] : [keyType];
  let otherKey = false;
  const explain = (error: Error & { level?: string; code?: string }): MusterError => {
    if (otherKey || /host key format/.test(error.message)) {
      return new MusterError(`${who}: its host key is not the one in ssh.hostKey. If it was reinstalled, update that.`);
    }
    if (error.level === "client-authentication") {
      return new MusterError(
        `${who}: refused the login of ${login.user} with ${offered}. Authorize it on the host, or correct the ssh settings.`,
      );
    }
    if (error.code === "ECONNRESET" || /before handshake/.test(error.message)) {
      return unreachable(who, login, "it hangs up before the login", DroppedError);
    }
    const cause = error.level === "client-timeout" ? `no answer in ${DIAL_SECONDS} s` : CAUSES[error.code ?? ""];
    return cause
      ? unreachable(who, login, cause)
      : new MusterError(`${who}: SSH failed (${error.message}). Check that sshd listens on port ${login.port}.`);
  };
  return new Promise((resolve, reject) => {
    const client = new Client();
    client
      .on("ready", () => resolve(client.setNoDelay(true)))
      .on("keyboard-interactive", (_name, _hint, _language, prompts, answer) =>
        answer(prompts.map(() => credentials.password ?? "")),
      )
      .on("error", (error) => {
        // After an agent's error, the other ways to log in are still tried.
        if (error.level === "agent") return;
        reject(explain(error));
        client.end();
      })
      .on("close", () => reject(unreachable(who, login, "it hangs up before the login", DroppedError)))
      .connect({
        host,
        sock,
        port: login.port,
        username: login.user,
        ...credentials,
        tryKeyboard: credentials.password !== undefined,
        readyTimeout: DIAL_SECONDS * 1000,
        keepaliveInterval: 10_000,
        ...(wantedKey && {
          algorithms: { serverHostKey: keyTypes as ServerHostKeyAlgorithm[] },
          hostVerifier: (key: Buffer) => !(otherKey = key.toString("base64") !== wantedKey),
        }),
      });
  });
}
