/** Resets one host, and reports the outcome. Every wipe goes through here. */
import type { LeavePayload } from "../../components/runtime/removal/leave";
import { RESET_SCRIPTS, type ResetInputs } from "../../components/runtime/removal/reset-scripts";
import { MusterError } from "../../config/errors";
import { describeHost } from "../../config/spec";
import { WIPE_BY_HAND } from "../../plan/membership/ownership";
import { CutOffError, UnreachableError } from "../../ssh/dial";
import { HostKeyError } from "../../ssh/host-key";
import { run } from "../../ssh/run";
import type { Target } from "../../ssh/script";
import { warnAtTheEnd } from "./engine-log";

export const HOSTS_AT_ONCE = 32;

export interface Outcome {
  /** "stranger" is another cluster's host, and "reinstalled" one with another key. Only "failed" stops a run. */
  readonly state: "clean" | "member" | "stranger" | "reinstalled" | "off" | "failed";
  readonly message: string;
}

export function isForced(): boolean {
  return process.env.MUSTER_FORCE === "1";
}

export function outcomeOf(host: Target, error: unknown): Outcome {
  const who = describeHost(host);
  if (error instanceof UnreachableError && !(error instanceof CutOffError)) {
    return { state: "off", message: `${who}: is unreachable, so it was not wiped.` };
  }
  if (error instanceof HostKeyError && error.hop === "host") {
    const message = `${who}: left alone, since its host key has changed. It was reinstalled, or another machine has its address.`;
    return { state: "reinstalled", message };
  }
  if (error instanceof MusterError) return { state: "failed", message: `${error.message} It was not wiped.` };
  throw error;
}

export async function resetHost(
  { host, part, clusterId, peers = [] }: Omit<LeavePayload, "format">,
  resetIf: ResetInputs["RESET_IF"],
): Promise<Outcome> {
  const who = describeHost(host);
  const values = { CLUSTER_ID: clusterId, NAME: host.name, PEERS: peers, RESET_IF: resetIf };
  try {
    const facts = await run(host, RESET_SCRIPTS[part](values));
    if (facts.stranger) return { state: "stranger", message: `${who}: left alone, since ${facts.stranger}.` };
    if (!facts["cluster-says"]) return { state: "clean", message: `${who}: is clean.` };
    if (facts["cluster-says"] === "retained") {
      return { state: "member", message: `${who}: left running, since the roster marks it as retained.` };
    }
    if (facts["cluster-says"] === "member") {
      return { state: "member", message: `${who}: left running, since its cluster has not let it go.` };
    }
    const message = `${who}: cannot ask its cluster whether it was removed, so it was not wiped. Let it reach ${peers.join(" or ")}, or ${WIPE_BY_HAND[part]}.`;
    return { state: "failed", message };
  } catch (error) {
    return outcomeOf(host, error);
  }
}

export function failUnlessForced(outcomes: readonly Outcome[], remedy: string): void {
  const failures = new Set(outcomes.filter(({ state }) => state === "failed").map(({ message }) => message));
  if (failures.size === 0 || isForced()) return;
  throw new MusterError(
    `${[...failures].join("\n")}\n${remedy} To go on and leave such hosts as they are, run it again with MUSTER_FORCE=1 in the environment.`,
  );
}

export async function report(outcomes: readonly Outcome[]): Promise<void> {
  const messages = (clean: boolean): string[] => [
    ...new Set(outcomes.filter(({ state }) => (state === "clean") === clean).map(({ message }) => message)),
  ];
  for (const message of messages(true)) console.error(message);
  await warnAtTheEnd(messages(false));
}
