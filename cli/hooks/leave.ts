/** The delete of a `Leave` resource. */
import type { LeavePayload } from "../../components/runtime/removal/leave";
import { MusterError } from "../../config/errors";
import { describeHost } from "../../config/spec";
import { failUnlessForced, report, resetHost } from "./reset";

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
