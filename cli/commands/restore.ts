import { Command } from "commander";
import { EtcdScripts } from "../../components/etcd/scripts";
import { restoreScript } from "../../components/kubernetes/backup";
import { prepareScript } from "../../components/kubernetes/prepare/script";
import { kubeadmValues } from "../../components/kubernetes/values";
import { checkedPayload, supply } from "../../components/supply";
import { MusterError } from "../../config/errors";
import { describeHost, etcdHostsOf, type HostSpec, isControlPlane, type Spec, withVersion } from "../../config/spec";
import { planEtcd } from "../../plan/etcd";
import { etcdLayout } from "../../plan/etcd/layout";
import { kubernetesDeliveries } from "../../plan/kubernetes/deliveries";
import { preflight } from "../../plan/kubernetes/nodes/preflight";
import { followingParts } from "../../plan/kubernetes/nodes/runtime";
import { removedSettings } from "../../plan/kubernetes/rollout/removed-features";
import { run } from "../../ssh/run";
import type { Survey } from "../../survey/kubernetes";
import { type Backup, readBackup } from "./backup";
import { askControlPlanes, LIST_ARGUMENT, specOf } from "./live";

export const command = new Command("restore")
  .description("start the cluster again from a backup, after every control plane is lost")
  .argument("<backup>", "a file that muster backup wrote")
  .argument(...LIST_ARGUMENT)
  .action(restore);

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

async function restore(path: string, file: string | undefined): Promise<void> {
  const backup = readBackup(path);
  const { identity, version, archive, taken } = backup;
  const spec = asBackedUp(withVersion(specOf(file), version), backup);
  const survey = await askControlPlanes(spec, [], etcdHostsOf(spec));
  const controlPlanes = spec.hosts.filter(isControlPlane);
  const [host] = controlPlanes;
  if (!host) return;

  const { etcd, refusals } = planEtcd({ spec, identity }, { ...survey, probes: new Map() });
  refusals.push(...controlPlanes.flatMap((each) => refusalsFor(each, survey, backup)));
  if (spec.kubernetes.version !== version)
    refusals.push(`kubernetes.version: the backup is of ${version}. Set it to that.`);
  refusals.push(...preflight([host], host, spec, survey), ...removedSettings(spec, version));
  if (refusals.length > 0) throw new MusterError(refusals);

  const facts = survey.probes.get(host.name)?.facts;
  const payload = await checkedPayload(spec, kubernetesDeliveries(spec, [{ host, facts }], etcd));
  if (payload) await supply(payload);
  const scripts = new EtcdScripts({ spec, identity }, etcd);
  for (const member of etcd.hosts.filter(({ action }) => action === "start" || action === "join")) {
    console.log(`Starting etcd on ${member.host.name}`);
    await run(member.host, await scripts.forHost(member, archive));
  }
  console.log(`Preparing ${host.name}`);
  await run(host, prepareScript({ spec, identity }, { host, facts }, followingParts(spec, facts)));
  const etcdLives = etcdLayout(spec) === "external" || etcd.authority !== undefined;
  console.log(etcdLives ? "Restoring the CA. etcd keeps the data that it has" : `Restoring the backup of ${taken}`);
  const values = kubeadmValues({ spec, identity, etcdLogin: await scripts.login() }, { host, facts });
  await run(host, restoreScript(spec, values, archive));
  console.log(`The cluster runs on ${host.name}. Now run pulumi up, which brings back the other hosts.`);
}
