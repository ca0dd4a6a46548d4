import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Call } from "../../components/kubernetes/rollout/calls";
import { allProblems } from "../../config/errors";
import type { Stage } from "../../plan/kubernetes/rollout/stages";
import { run, type Runner } from "../../ssh/run";
import type { Facts } from "../../ssh/script";

const PAUSE_MS = 2000;

async function patiently(
  { host, script, patience = 0 }: Omit<Call, "title" | "progress">,
  runner: Runner,
): Promise<Facts<"admin-conf">> {
  const end = Date.now() + patience * 1000;
  for (;;) {
    try {
      return await runner(host, script);
    } catch (error) {
      if (Date.now() + PAUSE_MS > end) throw error;
      await sleep(PAUSE_MS);
    }
  }
}

/** Makes the calls, and returns each control plane's admin.conf. */
export async function rollOut(
  { stages }: { stages: readonly Stage<Call>[] },
  runner: Runner = run,
): Promise<Record<string, string>> {
  const adminConfs: Record<string, string> = {};
  const parent = process.ppid;
  let failed = false;
  // After a failure no job starts, but those under way finish, so that they leave no node cordoned.
  const runJob = async (job: readonly Call[]): Promise<void> => {
    if (failed) return;
    for (const { title, progress, ...call } of job) {
      // A rollout that outlived its run would overlap the next run's, and two control planes could restart at once.
      if (process.ppid !== parent) process.exit(1);
      console.error(`${title} (${progress})`);
      const facts = await patiently(call, runner).catch((error: unknown) => {
        failed = true;
        throw error;
      });
      if (facts["admin-conf"]) adminConfs[call.host.name] = facts["admin-conf"];
    }
  };
  for (const { atOnce, jobs } of stages) {
    const limit = pLimit(atOnce);
    await allProblems(jobs.map((job) => limit(runJob, job)));
  }
  return adminConfs;
}
