/** One attempt to log in to one machine. */
import { connect } from "node:net";
import type { Readable } from "node:stream";
import { Client } from "ssh2";
import { MusterError } from "../config/errors";
import type { Login } from "../config/spec";
import { credentialsFor, passedOver } from "./credentials";
import { algorithmsFor, keyText } from "./host-key";

/** The host did not answer, as opposed to one that answered and refused. */
export class UnreachableError extends MusterError {}

/** The route is at fault, so the host itself may be running. */
export class CutOffError extends UnreachableError {}

/** sshd hung up before the login, as it does when MaxStartups is reached. */
export class DroppedError extends CutOffError {}

export const DIAL_SECONDS = 15;

const CAUSES: Record<string, string> = {
  ECONNREFUSED: "connection refused",
  EHOSTUNREACH: "no route to host",
  ENETUNREACH: "no route to its network",
  ENOTFOUND: "the name does not resolve",
  EAI_AGAIN: "the name does not resolve",
  ETIMEDOUT: "no answer",
};

export interface Attempt {
  /** Starts every message. */
  readonly who: string;
  readonly address: string;
  readonly login: Login;
  /** The key whose type to ask for. */
  readonly expectedKey?: string;
  /** Throws if the machine's key is not to be trusted. No credential is sent before it has returned. */
  readonly verify: (key: string) => Promise<void>;
  readonly tunnel?: Readable;
}

export function unreachable(who: string, { port }: Login, cause: string, Kind = UnreachableError): UnreachableError {
  return new Kind(`${who}: unreachable on SSH port ${port} (${cause}). Check that it is on, and its address and port.`);
}

export function logIn({ who, address, login, expectedKey, verify, tunnel }: Attempt): Promise<Client> {
  const { offered, ...credentials } = credentialsFor(login, who);
  let greeting = "";
  const dropped = (): MusterError =>
    // The words of OpenSSH's PerSourcePenalties. It has the same for MaxStartups, so this is tried again too.
    greeting.includes("Not allowed at this time")
      ? new DroppedError(
          `${who}: its sshd says "Not allowed at this time". It has too many logins at once, or has locked this machine out after failed ones. Check the ssh settings, wait up to ten minutes, and rerun.`,
        )
      : unreachable(who, login, "it hangs up before the login", DroppedError);
  const explain = async ({
    message,
    level,
    code = "",
  }: Error & { level?: string; code?: string }): Promise<MusterError> => {
    if (/host key format/.test(message)) {
      return new MusterError(
        `${who}: has no host key that Pulumi can check. Give its sshd an Ed25519 or ECDSA key, for example with "ssh-keygen -A".`,
      );
    }
    if (level === "client-authentication") {
      return new MusterError(
        `${who}: refused the login of ${login.user} with ${offered}.${await passedOver(login, credentials.agent)} Authorize it on the host, or correct the ssh settings.`,
      );
    }
    if (["ECONNRESET", "EPIPE"].includes(code) || /before handshake/.test(message)) return dropped();
    const cause = CAUSES[code];
    const isOurSide = ["ENETUNREACH", "ENOTFOUND", "EAI_AGAIN"].includes(code);
    return cause
      ? unreachable(who, login, cause, isOurSide ? CutOffError : UnreachableError)
      : new MusterError(`${who}: SSH failed (${message}). Check that sshd listens on port ${login.port}.`);
  };

  let timer: NodeJS.Timeout | undefined;
  return new Promise<Client>((resolve, reject) => {
    const client = new Client();
    const sock = tunnel ?? connect({ host: address, port: login.port });
    const giveUp = (error: Error): void => {
      reject(error);
      client.destroy();
    };
    const startTimer = (): void => {
      const silent = unreachable(who, login, `no answer in ${DIAL_SECONDS} s`);
      timer = setTimeout(giveUp, DIAL_SECONDS * 1000, silent).unref();
    };
    let trusted: string | undefined;
    let hasFailed = false;
    // The time that the engine takes to store a pin does not count.
    const hostVerifier = (blob: Buffer, answer: (valid: boolean) => void): void => {
      const key = keyText(blob);
      if (trusted) return answer(key === trusted);
      clearTimeout(timer);
      verify(key)
        .then(() => {
          trusted = key;
          startTimer();
          answer(true);
        })
        .catch(giveUp);
    };
    startTimer();
    client
      .on("ready", () => resolve(client.setNoDelay(true)))
      .on("keyboard-interactive", (_name, _hint, _language, prompts, answer) =>
        answer(prompts.map(() => credentials.password ?? "")),
      )
      .on("error", (error) => {
        // After an agent's error, the other ways to log in are still tried.
        if (error.level === "agent" || hasFailed) return;
        hasFailed = true;
        void explain(error).then(giveUp, giveUp);
      })
      .on("close", () => hasFailed || reject(dropped()))
      .connect({
        sock,
        username: login.user,
        ...credentials,
        tryKeyboard: credentials.password !== undefined,
        readyTimeout: 0,
        keepaliveInterval: 10_000,
        algorithms: { serverHostKey: algorithmsFor(expectedKey) },
        hostVerifier,
      });
    // ssh2 reports what comes before the server's version only if that follows.
    sock.once("data", (first: Buffer) => (greeting = first.toString("latin1")));
  }).finally(() => clearTimeout(timer));
}
