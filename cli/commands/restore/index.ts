import { createReadStream, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { EtcdScripts } from "../../../components/etcd/scripts";
import { restoreScript, sendArchive } from "../../../components/kubernetes/backup";
import { prepareScript } from "../../../components/kubernetes/prepare/script";
import { kubeadmValues } from "../../../components/kubernetes/values";
import { checkedPayload, supply } from "../../../components/supply";
import { MusterError } from "../../../config/errors";
import { contents } from "../../../config/named-files";
import { keyIdOf } from "../../../config/production/control-plane";
import { inReading } from "../../../config/readings";
import { describeHost, etcdHostsOf, type HostSpec, isControlPlane, type Spec, withVersion } from "../../../config/spec";
import { readText } from "../../../config/text/files";
import { planEtcd } from "../../../plan/etcd";
import { etcdLayout } from "../../../plan/etcd/layout";
import { kubernetesDeliveries } from "../../../plan/kubernetes/deliveries";
import { preflight } from "../../../plan/kubernetes/nodes/preflight";
import { followingParts } from "../../../plan/kubernetes/nodes/runtime";
import { backupRefusals } from "../../../plan/kubernetes/production/backups";
import { removedSettings } from "../../../plan/kubernetes/rollout/removed-features";
import { run } from "../../../ssh/run";
import type { Survey } from "../../../survey/kubernetes";
import { formatProviders } from "../../../survey/kubernetes/encryption";
import { askControlPlanes, LIST_ARGUMENT, specOf } from "../live";
import { type Backup, unpackBackup } from "./archive";
import { fromBucket } from "./bucket";

export const command = new Command("restore")
  .description("start the cluster again from a backup, after every control plane is lost")
  .argument("<backup>", "a backup's file; with --bucket, its name there, or latest")
  .argument(...LIST_ARGUMENT)
  .option("--bucket", "take it from the bucket that the list names")
  .option("-i, --identity <file>", "the age private key, for an encrypted backup")
  .action(async (name: string, file: string | undefined, options: { bucket?: boolean; identity?: string }) => {
    const spec = specOf(file);
    const keys = options.identity === undefined ? undefined : readText(options.identity, "--identity");
    // Not in /tmp, which may be memory. The name is one that the .gitignore of `muster init` has.
    const folder = mkdtempSync("muster-backup-");
    process.once("exit", () => rmSync(folder, { recursive: true })).once("SIGINT", () => process.exit(130));
    const source = options.bucket ? await fromBucket(spec, name) : { name, stream: createReadStream(name) };
    await restore(spec, await unpackBackup(source, join(folder, "archive"), keys));
  });

/** The surviving nodes still use the old endpoint. */
function asBackedUp(spec: Spec, { inherited }: Backup): Spec {
  if (!inherited) return spec;
  const kubernetes = { ...spec.kubernetes, endpoint: inherited.endpoint };
  return { ...spec, kubernetes, inherited: { hostsLine: inherited.hostsLine } };
}

/** If a control plane still runs, or might, a restore would make two clusters with one CA. */
function refusalsFor(host: HostSpec, { probes }: Survey, { identity }: Backup): string[] {
  const { fault, facts } = probes.get(host.name) ?? {};
  if (!facts) return [`${fault} If it is gone for good, delete its line.`];
  const ours = facts.mark?.cluster === identity.id;
  if (facts.mark && !ours)
    return [`${describeHost(host)}: belongs to another cluster than the backup. Use a blank host.`];
  return facts.hasKubeletConf && facts.mark?.join !== "started"
    ? [`${describeHost(host)}: is still a node. If its cluster is beyond repair, run "kubeadm reset" on it.`]
    : [];
}

async function restore(listed: Spec, backup: Backup): Promise<void> {
  const { identity, version, archive, taken } = backup;
  const read = contents(inReading(listed, listed.inventoryReading ?? backup.reading ?? 1));
  const spec = asBackedUp(withVersion(read, version), backup);
  const survey = await askControlPlanes(spec, [], etcdHostsOf(spec));
  const controlPlanes = spec.hosts.filter(isControlPlane);
  const [host] = controlPlanes;
  if (!host) return;

  const { etcd, refusals } = planEtcd({ spec, identity }, { ...survey, probes: new Map() });
  refusals.push(...controlPlanes.flatMap((each) => refusalsFor(each, survey, backup)));
  if (spec.kubernetes.version !== version)
    refusals.push(`kubernetes.version: the backup is of ${version}. Set it to that.`);
  const keyId = keyIdOf(spec.kubernetes);
  if (backup.keyId && !keyId) {
    refusals.push(
      `kubernetes.encryptSecrets: the backup's Secrets are encrypted. Set it to {keyId: "${backup.keyId}"}.`,
    );
  }
  refusals.push(...preflight([host], host, spec, survey), ...removedSettings(spec, version), ...backupRefusals(spec));
  if (refusals.length > 0) throw new MusterError(refusals);

  const facts = survey.probes.get(host.name)?.facts;
  const payload = await checkedPayload(spec, kubernetesDeliveries(spec, [{ host, facts }], etcd));
  if (payload) await supply(payload);
  const scripts = new EtcdScripts({ spec, identity }, etcd);
  for (const member of etcd.hosts.filter(({ action }) => action === "start" || action === "join")) {
    console.log(`Starting etcd on ${member.host.name}`);
    const sent = member.action === "start" ? await sendArchive(member.host, archive) : undefined;
    await run(member.host, await scripts.forHost(member, sent));
  }
  console.log(`Preparing ${host.name}`);
  await run(host, prepareScript({ spec, identity }, { host, facts }, followingParts(spec, facts)));
  const etcdLives = etcdLayout(spec) === "external" || etcd.authority !== undefined;
  console.log(etcdLives ? "Restoring the CA. etcd keeps the data that it has" : `Restoring the backup of ${taken}`);
  const values = kubeadmValues({ spec, identity, etcdLogin: await scripts.login() }, { host, facts });
  // The backup's own keys replace this. Without any, the next pulumi up encrypts the Secrets.
  const ENCRYPTION = keyId && formatProviders([null]);
  await run(host, restoreScript(spec, { ...values, ENCRYPTION }, await sendArchive(host, archive)));
  console.log(`The cluster runs on ${host.name}. Now run pulumi up, which brings back the other hosts.`);
}
