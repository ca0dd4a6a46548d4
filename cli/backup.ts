/** `muster backup` and `muster restore`. */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { z } from "zod";
import { prepareScript } from "../components/prepare";
import { markValues } from "../components/values";
import { MusterError, messageOf } from "../config/errors";
import { describeHost, isControlPlane } from "../config/spec";
import { initConfig, kubeletFlags } from "../plan/kubeadm";
import { preflight } from "../plan/preflight";
import { run } from "../ssh/run";
import { askControlPlanes, findCluster, LIST_ARGUMENT, specOf } from "./live";

const backupFile = z.object({
  format: z.literal(1),
  taken: z.string(),
  identity: z.object({ id: z.string(), project: z.string(), stack: z.string() }),
  version: z.string(),
  /** A .tar.gz in base64: etcd.db, and pki/ with the three CAs and the service account key. */
  archive: z.string(),
});
type Backup = z.output<typeof backupFile>;

const script = (name: string): string => join(__dirname, "../components", name);

export function backupCommand(): Command {
  return new Command("backup")
    .description("save etcd's data and the cluster's CA to a file on this machine")
    .argument(...LIST_ARGUMENT)
    .option("-o, --output <path>", "the file to write (default: muster-backup-TIME.json)")
    .action((file: string | undefined, { output }: { output?: string }) => backUp(file, output));
}

export function restoreCommand(): Command {
  return new Command("restore")
    .description("start the cluster again from a backup, after every control plane is lost")
    .argument("<backup>", "a file that muster backup wrote")
    .argument(...LIST_ARGUMENT)
    .action(restore);
}

async function backUp(file: string | undefined, output: string | undefined): Promise<void> {
  const taken = new Date().toISOString();
  const path = output ?? `muster-backup-${taken.replace(/[-:]|\.\d+/g, "")}.json`;
  if (existsSync(path)) throw new MusterError(`${path}: exists already. Name another file.`);
  const { lead, cluster, visits } = await findCluster(specOf(file));
  const mark = visits.get(lead.name)?.facts?.mark;
  if (!mark) throw new MusterError(`${describeHost(lead)}: belongs to no stack. Adopt its cluster first.`);
  const values = { ADDRESS: lead.internalAddress };
  const { archive = "" } = await run(lead, { file: script("backup.sh"), values, deadline: 1800 });
  const identity = { id: mark.cluster, project: mark.project, stack: mark.stack };
  const backup: Backup = { format: 1, taken, identity, version: cluster.kubeadm.kubernetesVersion ?? "", archive };
  try {
    writeFileSync(path, `${JSON.stringify(backup, null, 2)}\n`, { mode: 0o600, flag: "wx" });
  } catch (error) {
    throw new MusterError(`${path}: cannot be written (${messageOf(error)}). Name another file.`);
  }
  console.log(`Wrote ${path}. It holds the cluster's CA and all its Secrets, unencrypted: keep it safe.`);
}

function readBackup(path: string): Backup {
  try {
    return backupFile.parse(JSON.parse(readFileSync(path, "utf8")));
  } catch (error) {
    const cause = existsSync(path) ? "is not a backup of this release, or is damaged" : messageOf(error);
    throw new MusterError(`${path}: ${cause}. Name a file that muster backup wrote.`);
  }
}

async function restore(path: string, file: string | undefined): Promise<void> {
  const { identity, version, archive, taken } = readBackup(path);
  const spec = specOf(file);
  const survey = await askControlPlanes(spec);
  const controlPlanes = spec.hosts.filter(isControlPlane);
  const [host] = controlPlanes;
  if (!host) return;

  // One control plane that still runs, or might, would make two clusters with one CA.
  const refusals = controlPlanes.flatMap((each) => {
    const { fault, facts } = survey.visits.get(each.name) ?? {};
    if (!facts) return [`${fault} If it is gone for good, delete its line.`];
    const ours = facts.mark?.cluster === identity.id;
    const inUse = facts.hasKubeletConf && !(ours && facts.mark?.join === "started");
    if (facts.mark && !ours)
      return [`${describeHost(each)}: belongs to another cluster than the backup. Use a blank host.`];
    return inUse
      ? [`${describeHost(each)}: is still a node. If its cluster is beyond repair, run "kubeadm reset" on it.`]
      : [];
  });
  if (spec.kubernetes.version !== version)
    refusals.push(`kubernetes.version: the backup is of ${version}. Set it to that.`);
  refusals.push(...preflight([host], host, spec, survey));
  if (refusals.length > 0) throw new MusterError(refusals);

  console.log(`Preparing ${host.name}`);
  await run(host, prepareScript({ spec, identity }, { host, facts: survey.visits.get(host.name)?.facts }));
  console.log(`Restoring the backup of ${taken}`);
  const values = { KUBEADM_CONFIG: initConfig(spec, host), KUBELET_FLAGS: kubeletFlags(spec), ARCHIVE: archive };
  await run(host, { file: script("restore.sh"), values: { ...markValues(identity, host), ...values }, deadline: 1800 });
  console.log(`The cluster runs on ${host.name}. Now run pulumi up, which brings back the other hosts.`);
}
