import * as pulumi from "@pulumi/pulumi";
import { asMusterError } from "../../../config/errors";
import { summarize } from "../../../plan/kubernetes/summary";
import { declareScript } from "../../../ssh/script";
import { valueOf } from "../../inputs";
import type { Run } from "../run";

const script = declareScript<{ RUNNING: boolean }>(__dirname, "run-sign.sh", 30);
const RENEWAL_MS = 30_000;

/** Keeps a sign on the primary until the last step has ended, so that `muster status` can tell a run from drift. */
export async function whileShowingRun<Outputs extends { done: pulumi.Output<unknown> }>(
  { plan, run }: Run,
  declare: () => Promise<Outputs>,
): Promise<Outputs> {
  const hasWork = summarize(plan) !== "" || plan.objects.records;
  if (pulumi.runtime.isDryRun() || !plan.objects.live || !hasWork) return declare();
  let last: Promise<unknown> = Promise.resolve();
  // A sign that cannot be set is no reason to stop the run.
  const show = (RUNNING: boolean): unknown =>
    (last = last.then(() => run(plan.primary, script({ RUNNING })).catch(asMusterError)));
  show(true);
  const timer = setInterval(show, RENEWAL_MS, true).unref();
  const end = (): unknown => (clearInterval(timer), show(false));
  const declared = declare();
  void declared.then(({ done }) => valueOf(done)).then(end, end);
  return declared;
}
