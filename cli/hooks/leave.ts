/** The delete of a `Leave` resource. */
import type { LeaveOrder } from "../../components/runtime/removal/leave";
import { MusterError } from "../../config/errors";
import { describeHost } from "../../config/spec";
import { failUnlessForced, report, resetHost } from "./reset";

export async function leave(order: LeaveOrder): Promise<void> {
  if (![1, 2].includes(order.format)) {
    throw new MusterError(`${describeHost(order.host)}: was declared by a newer Muster. Upgrade Muster.`);
  }
  const outcomes = [await resetHost(order, order.format === 1 ? "destroying" : "removed")];
  failUnlessForced(
    outcomes,
    "It is reached with the ssh settings of the last pulumi up that listed it: if those changed, list it again, run pulumi up, and then remove it.",
  );
  await report(outcomes);
}
