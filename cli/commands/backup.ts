import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { Command } from "commander";
import { z } from "zod";
import { backupScript } from "../../components/kubernetes/backup";
import { downloadValues } from "../../components/kubernetes/values";
import { checkedPayload, supply } from "../../components/supply";
import { messageOf, MusterError } from "../../config/errors";
import { describeHost } from "../../config/spec";
import { writing } from "../../config/text/files";
import { isStacked } from "../../plan/etcd/layout";
import { etcdDelivery } from "../../plan/kubernetes/deliveries";
import { asFound } from "../../plan/kubernetes/inherited";
import { run } from "../../ssh/run";
import { ownerIn } from "../../survey/mark";
import { findCluster, LIST_ARGUMENT, specOf } from "./live";

const backupFile = z.object({
  format: z.literal(1),
  taken: z.string(),
  identity: z.object({ id: z.string(), project: z.string(), stack: z.string() }),
  version: z.string(),
  /** Set if another tool built the cluster: how its nodes reach the API. */
  inherited: z.object({ endpoint: z.string().optional(), hostsLine: z.string().optional() }).optional(),
  /** A .tar.gz in base64: etcd.db, and pki/ with the CAs and the service account key. */
  archive: z.string(),
});
export type Backup = z.output<typeof backupFile>;

export const command = new Command("backup")
  .description("save etcd's data and the cluster's CA to a file on this machine")
  .argument(...LIST_ARGUMENT)
  .option("-o, --output <path>", "the file to write (default: muster-backup-TIME.json)")
  .action(backUp);

async function backUp(file: string | undefined, { output }: { output?: string }): Promise<void> {
  const taken = new Date().toISOString();
  const path = output ?? `muster-backup-${taken.replace(/[-:]|\.\d+/g, "")}.json`;
  if (existsSync(path)) throw new MusterError(`${path}: exists already. Name another file.`);
  const listed = specOf(file);
  const { primary, cluster, probes } = await findCluster(listed);
  const spec = asFound(listed, cluster);
  const facts = probes.get(primary.name)?.facts;
  const mark = facts?.mark;
  if (!mark) throw new MusterError(`${describeHost(primary)}: belongs to no stack. Adopt its cluster first.`);
  const payload = await checkedPayload(spec, isStacked(spec) ? [] : [etcdDelivery(spec, { host: primary, facts })]);
  if (payload) await supply(payload);
  const { archive = "" } = await run(primary, backupScript(downloadValues(spec, facts)));
  const backup: Backup = {
    format: 1,
    taken,
    identity: ownerIn(mark),
    version: cluster.kubeadm.kubernetesVersion ?? "",
    inherited: spec.inherited && { endpoint: spec.kubernetes.endpoint, hostsLine: spec.inherited.hostsLine },
    archive,
  };
  const text = `${JSON.stringify(backup, null, 2)}\n`;
  writing(path, "Name another file", () => writeFileSync(path, text, { mode: 0o600, flag: "wx" }));
  console.log(`Wrote ${path}. It holds the cluster's CA and all its Secrets, unencrypted: keep it safe.`);
}

export function readBackup(path: string): Backup {
  try {
    return backupFile.parse(JSON.parse(readFileSync(path, "utf8")));
  } catch (error) {
    const cause = existsSync(path) ? "is not a backup of this release, or is damaged" : messageOf(error);
    throw new MusterError(`${path}: ${cause}. Name a file that muster backup wrote.`);
  }
}
