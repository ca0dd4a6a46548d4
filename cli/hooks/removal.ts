/** The command of the `Removal` resource. */
import pLimit from "p-limit";
import type { RemovalPayload } from "../../components/runtime/removal/removal";
import { describeHost } from "../../config/spec";
import { run } from "../../ssh/run";
import { failUnlessForced, HOSTS_AT_ONCE, type Outcome, report, resetHost } from "./reset";

/** A host that the list cannot log in to is left to its `Leave`, which runs at the end and has the login that it was listed with. */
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
