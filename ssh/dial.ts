/** Connects to a host through its bastion, checks its key, and retries if sshd is busy. */
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Client } from "ssh2";
import { MusterError } from "../config/errors";
import { describeHost } from "../config/spec";
import { isAgentStale } from "./agent";
import { type Hop, otherKeyError, type Pin, typeOf, withoutComment } from "./host-key";
import { type Attempt, CutOffError, DIAL_SECONDS, DroppedError, logIn, unreachable, UnreachableError } from "./log-in";
import type { Target } from "./script";

export { CutOffError, UnreachableError };

/** A bastion gets more tries, because every host and every process connects through it. */
const ATTEMPTS = { host: 5, bastion: 15 };
const bastionLogins = pLimit(3);
/** SSH_OPEN_ADMINISTRATIVELY_PROHIBITED */
const PROHIBITED = 1;

/** The machine showed a key of another type than the pinned one, which it may have as well. */
class OtherTypeError extends Error {}

interface Leg extends Pick<Attempt, "who" | "address" | "login"> {
  readonly hop: Hop;
  readonly openTunnel?: () => Promise<Readable>;
}

/** Ending the client ends the bastion's connection too. Without `pin`, only a given ssh.hostKey is checked. */
export async function dial(target: Target, pin?: Pin): Promise<Client> {
  await isAgentStale();
  const { bastion } = target.ssh;
  const leg: Leg = { hop: "host", who: describeHost(target), address: target.address, login: target.ssh };
  if (!bastion) return connect(target, leg, pin);

  const who = `${leg.who}: bastion ${bastion.address}`;
  const jump = await connect(target, { hop: "bastion", who, address: bastion.address, login: bastion }, pin).catch(
    // A bastion that is down must not be mistaken for a host that is off.
    (error: Error) => Promise.reject(error instanceof UnreachableError ? new MusterError(error.message) : error),
  );
  try {
    const client = await connect(target, { ...leg, openTunnel: () => tunnel(jump, leg) }, pin);
    return client.on("close", () => jump.end());
  } catch (error) {
    jump.end();
    throw error;
  }
}

async function connect(target: Target, { hop, openTunnel, ...leg }: Leg, pin?: Pin): Promise<Client> {
  let expectedKey = leg.login.hostKey && withoutComment(leg.login.hostKey);
  const verify = async (seen: string): Promise<void> => {
    const askedForItsType = !!expectedKey;
    expectedKey ||= (await pin?.(target, hop, seen)) ?? seen;
    if (expectedKey === seen) return;
    if (!askedForItsType && typeOf(expectedKey) !== typeOf(seen)) throw new OtherTypeError();
    // Worded alike for every host behind one bastion, so that it is reported once.
    throw otherKeyError(hop === "bastion" ? `bastion ${leg.address}` : leg.who, target, hop, expectedKey, seen);
  };
  const once = async (): Promise<Client> => logIn({ ...leg, expectedKey, verify, tunnel: await openTunnel?.() });
  for (let attempt = 1; ; attempt++) {
    try {
      return await (hop === "bastion" ? bastionLogins(once) : once());
    } catch (error) {
      if (error instanceof OtherTypeError) continue;
      if (!(error instanceof DroppedError) || attempt >= ATTEMPTS[hop]) throw error;
      await sleep(Math.min(attempt, 4) * (250 + Math.random() * 750));
    }
  }
}

function tunnel(bastion: Client, { who, address, login }: Leg): Promise<Readable> {
  return new Promise((resolve, reject) => {
    const giveUp = (cause: string): void => {
      // sshd passes on its resolver's error.
      const Kind = /name|network is unreachable/i.test(cause) ? CutOffError : UnreachableError;
      reject(unreachable(who, login, `from the bastion: ${cause}`, Kind));
    };
    setTimeout(() => giveUp("no answer"), DIAL_SECONDS * 1000).unref();
    const forbidden = `${who}: its bastion does not forward to it. Check AllowTcpForwarding and PermitOpen in the bastion's sshd_config.`;
    try {
      bastion.forwardOut("127.0.0.1", 0, address, login.port, (error, stream) => {
        if (!error) resolve(stream);
        else if ("reason" in error && error.reason === PROHIBITED) reject(new MusterError(forbidden));
        else giveUp(error.message);
      });
    } catch {
      reject(new MusterError(`${who}: its bastion hung up. Check the bastion, then rerun.`));
    }
  });
}
