/** Makes the calls that standard input lists, and prints each control plane's admin.conf as JSON. */
import { text } from "node:stream/consumers";
import pLimit from "p-limit";
import type { Stage } from "../components/rollout-stages";
import { allProblems, MusterError } from "../config/errors";
import { run } from "../ssh/run";

async function rollOut(stages: readonly Stage[]): Promise<Record<string, string>> {
  const adminConfs: Record<string, string> = {};
  const parent = process.ppid;
  let failed = false;
  // After a failure no job starts, but those under way finish, so that they leave no node cordoned.
  const take = async (job: Stage["jobs"][number]): Promise<void> => {
    if (failed) return;
    for (const { title, host, script } of job) {
      // A rollout that outlived its run would meet the next one's, and two control planes could restart at once.
      if (process.ppid !== parent) process.exit(1);
      console.error(title);
      const facts = await run(host, script).catch((error: unknown) => {
        failed = true;
        throw error;
      });
      if (facts["admin-conf"]) adminConfs[host.name] = facts["admin-conf"];
    }
  };
  for (const { atOnce, jobs } of stages) {
    const limit = pLimit(atOnce);
    await allProblems(jobs.map((job) => limit(take, job)));
  }
  return adminConfs;
}

text(process.stdin)
  .then((order) => rollOut((JSON.parse(order) as { stages: Stage[] }).stages))
  .then(
    (adminConfs) => console.log(JSON.stringify(adminConfs)),
    (error: unknown) => {
      console.error(error instanceof MusterError ? error.message : error);
      process.exitCode = 1;
    },
  );
