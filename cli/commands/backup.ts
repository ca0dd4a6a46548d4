import { spawnSync } from "node:child_process";
import { createWriteStream, existsSync, openSync, renameSync, rmSync } from "node:fs";
import { Command } from "commander";
import { backupScript } from "../../components/kubernetes/backup";
import { checkedPayload, supply } from "../../components/supply";
import { messageOf, MusterError } from "../../config/errors";
import { describeHost, type HostSpec } from "../../config/spec";
import { writing } from "../../config/text/files";
import { isStacked } from "../../plan/etcd/layout";
import { etcdDelivery } from "../../plan/kubernetes/deliveries";
import { asFound } from "../../plan/kubernetes/inherited";
import { takeFile } from "../../ssh/download";
import { run } from "../../ssh/run";
import type { Script } from "../../ssh/script";
import { findCluster, LIST_ARGUMENT, specOf } from "./live";

export const command = new Command("backup")
  .description("save etcd's data and the cluster's keys to a file on this machine")
  .argument(...LIST_ARGUMENT)
  .option("-o, --output <path>", "the file to write (default: muster-backup-TIME.tar.gz, and .age if it is encrypted)")
  .action(backUp);

async function backUp(file: string | undefined, { output }: { output?: string }): Promise<void> {
  if (output !== undefined && existsSync(output))
    throw new MusterError(`${output}: exists already. Name another file.`);
  const listed = specOf(file);
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  const path = output ?? `muster-backup-${time}.tar.gz${listed.backups ? ".age" : ""}`;
  const { primary, cluster, probes } = await findCluster(listed);
  const spec = asFound(listed, cluster);
  const facts = probes.get(primary.name)?.facts;
  if (!facts?.mark) throw new MusterError(`${describeHost(primary)}: belongs to no stack. Adopt its cluster first.`);
  const payload = await checkedPayload(spec, isStacked(spec) ? [] : [etcdDelivery(spec, { host: primary, facts })]);
  if (payload) await supply(payload);
  await fetchInto(path, primary, backupScript(spec, primary, facts));
  const state = spec.backups ? "encrypted to backups.recipient." : "unencrypted: keep it safe.";
  console.log(`Wrote ${path}. It holds the cluster's CA and all its Secrets, ${state}`);
  // It exits with 1 for a file in a repository that is not ignored.
  if (!spec.backups && spawnSync("git", ["check-ignore", "--quiet", "--", path]).status === 1) {
    console.error(`warning: git does not ignore ${path}. Move it away, or add muster-backup-* to .gitignore.`);
  }
}

/** The file gets its name only once it is whole. */
async function fetchInto(path: string, host: HostSpec, script: Script<"path" | "checksum">): Promise<void> {
  const partial = `${path}.${process.pid}.partial`;
  let fd = -1;
  writing(path, "Name another file", () => (fd = openSync(partial, "wx", 0o600)));
  try {
    const { path: onHost = "", checksum } = await run(host, script);
    const arrived = await takeFile(host, onHost, createWriteStream(partial, { fd })).catch((error: unknown) => {
      throw new MusterError(
        `${path}: cannot be fetched (${messageOf(error)}). Check the room on this machine, and rerun.`,
      );
    });
    if (arrived !== checksum)
      throw new MusterError(`${describeHost(host)}: the backup arrived incomplete. Check the network, and rerun.`);
    renameSync(partial, path);
  } finally {
    rmSync(partial, { force: true });
  }
}
