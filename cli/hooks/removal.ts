/** Resets removed hosts: `remove` is the command of the `Removal` resource, and `leave` the delete of a `Leave`. */
import pLimit from "p-limit";
import type { LeavePayload } from "../../components/runtime/removal/leave";
import type { RemovalPayload } from "../../components/runtime/removal/removal";
import { MusterError } from "../../config/errors";
import { describeHost } from "../../config/spec";
import { run } from "../../ssh/run";
import { failUnlessForced, HOSTS_AT_ONCE, type Outcome, report, resetHost } from "./reset";

/** If the list's logins fail, the host is left to its `Leave`, which runs last and has its old login. */
async function resetRemoved(clusterId: string, reset: RemovalPayload["resets"][number]): Promise<Outcome[]> {
  const { login, inState, up } = reset;
  const who = describeHost(reset);
  const failed = (why: string): Outcome[] => [{ state: "failed", message: `${who}: ${why}, so it was not wiped.` }];
  if (!login) return inState ? [] : failed("has an SSH login of its own, which neither the list nor the state holds");
  const outcome = await resetHost({ ...reset, host: login, clusterId }, "not-member");
  if (outcome.state === "member") return failed("has come back into the cluster since its removal");
  if (outcome.state === "off" && up) return failed("is running, but SSH does not reach it");
  if (outcome.state !== "failed" || !inState) return [outcome];
  return [{ state: "off", message: `${outcome.message} The login in the state is tried when this run ends.` }];
}

export async function remove({ clusterId, resets, host, script }: RemovalPayload): Promise<void> {
  const limit = pLimit(HOSTS_AT_ONCE);
  const outcomes = (await Promise.all(resets.map((reset) => limit(resetRemoved, clusterId, reset)))).flat();
  failUnlessForced(
    outcomes,
    "Rerun pulumi up once it can be reached, or list it again, run pulumi up, and then remove it.",
  );
  await report(outcomes);
  await run(host, script);
}

export async function leave(payload: LeavePayload): Promise<void> {
  if (![1, 2].includes(payload.format)) {
    throw new MusterError(`${describeHost(payload.host)}: was declared by a newer Muster. Upgrade Muster.`);
  }
  const outcomes = [await resetHost(payload, payload.format === 1 ? "destroying" : "removed")];
  failUnlessForced(
    outcomes,
    "It is reached with the ssh settings of the last pulumi up that listed it: if those changed, list it again, run pulumi up, and then remove it.",
  );
  await report(outcomes);
}
