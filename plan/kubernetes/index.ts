/** Compares the list with the survey, and decides what each host needs. It logs in to no host. */
import { MusterError } from "../../config/errors";
import { describeHost, isControlPlane, nodesOf } from "../../config/spec";
import type { Survey } from "../../survey/kubernetes";
import { bundleRefusals } from "../bundle";
import { digest } from "../digest";
import { joinRefusals, planEtcd } from "../etcd";
import { isStacked } from "../etcd/layout";
import { stackedEtcdChange } from "../etcd/stacked";
import { actionOf } from "../membership/host-checks";
import { quorumRefusals } from "../membership/quorum";
import { nameList } from "../words";
import { adoptionRefusals, adoptionWarnings, inheritedRefusals, isForeign } from "./adoption";
import { bundleWarnings } from "./deliveries";
import { asFound } from "./inherited";
import { nodePlanner, primaryOf } from "./nodes";
import { verdictOf } from "./nodes/action";
import { preflight } from "./nodes/preflight";
import { needingRepair, withRepairs } from "./nodes/repair";
import { planObjects } from "./objects";
import { isRecorded } from "./objects/applied";
import { productionChecks } from "./production";
import { backupDue } from "./production/backups";
import { encryptionRefusals, planEncryption } from "./production/encryption";
import { nodeDepartures } from "./removed-nodes";
import { updateRefusals, versionChecks } from "./rollout/updates";
import { changeRefusals, networkRecord, networkRefusals } from "./settings";
import { withChanges } from "./settings/changes";
import { fileChecks } from "./settings/files";
import { keyChecks } from "./settings/keys";
import { proxyUpdate } from "./settings/kube-proxy";
import { planNetwork } from "./settings/network";
import { readingChecks } from "./settings/reading";
import { valueEdits } from "./settings/values";
import type { NodePlan, Plan, Wanted } from "./types";
import { hasWork, isJoining } from "./work";

/** Throws a MusterError with every refusal. */
export function plan(listed: Wanted, surveyed: Survey): Plan {
  const survey = { ...surveyed, cluster: surveyed.cluster && needingRepair(surveyed.cluster, listed) };
  const { cluster } = survey;
  const wanted = { ...listed, spec: asFound(listed.spec, cluster) };
  const { spec, manifests, identity } = wanted;
  const primary = primaryOf(spec, cluster?.primary);
  const adopting = cluster !== undefined && isForeign(cluster, identity);

  const { removed, released, ...leaving } = nodeDepartures(wanted, cluster, adopting);
  const { etcd, ...ofEtcd } = planEtcd(wanted, survey);
  const { objects, ...ofObjects } = planObjects(wanted, cluster, adopting);
  const { update: networkUpdate, note: networkNote, ...ofNetwork } = planNetwork(wanted, cluster);
  const resets = [...leaving.resets, ...ofEtcd.resets];
  const refusals = [...leaving.refusals, ...ofEtcd.refusals, ...ofObjects.refusals, ...bundleRefusals(spec, manifests)];
  const warnings = [...leaving.warnings, ...ofEtcd.warnings, ...ofObjects.warnings];
  if (spec.kubernetes.network === "none") {
    warnings.unshift(
      "kubernetes.network is none: nodes stay NotReady until you install a pod network. Pod traffic is not checked.",
    );
  }
  const planNode = nodePlanner(wanted, survey);
  const nodes = nodesOf(spec).flatMap((host) => {
    const action = actionOf(verdictOf(host, wanted, survey), { refusals, warnings });
    if (!action) return [];
    const node = planNode(host, !cluster && host === primary && action === "join" ? "init" : action);
    return [withRepairs(withChanges(wanted, node, cluster?.roster), wanted)];
  });
  const kubeProxy = proxyUpdate(wanted, cluster);
  const encryption = planEncryption(wanted, nodes, cluster);
  const backup = backupDue(wanted, cluster?.roster);
  const joiners = nodes.filter(({ action }) => isJoining(action)).map(({ host }) => host);

  if (!cluster) refusals.push(...lostClusterRefusals(nodes, survey));
  else if (isStacked(spec)) refusals.push(...quorumRefusals(stackedEtcdChange(nodes, removed)));
  refusals.push(...joinRefusals(etcd, joiners));
  if (cluster?.roster) refusals.push(...changeRefusals(spec, manifests, cluster.roster));
  if (cluster && !adopting) refusals.push(...updateRefusals(spec, nodes, cluster));
  if (cluster && spec.inherited) refusals.push(...inheritedRefusals(spec, nodes, cluster));
  if (adopting && spec.adopt) refusals.push(...adoptionRefusals(spec, cluster));
  if (adopting && !spec.adopt && refusals.length === 0) {
    refusals.push(
      `${describeHost(primary)}: its cluster's roster is not this stack's. Set adopt: true to take it over.`,
    );
  }
  refusals.push(
    ...encryptionRefusals(encryption, nodes, removed, cluster),
    ...preflight(joiners, primary, spec, survey),
  );
  for (const each of [
    ofNetwork,
    readingChecks(wanted, cluster),
    versionChecks(spec, nodes, survey),
    fileChecks(spec, nodes),
    ...productionChecks(spec, nodes, survey),
    keyChecks(spec, kubeProxy ? [...nodes, kubeProxy] : nodes, survey.kubeadmCheck),
  ]) {
    refusals.push(...each.refusals);
    warnings.push(...each.warnings);
  }
  warnings.push(...adoptionWarnings(spec, nodes, adopting), ...bundleWarnings(spec, nodes));
  // A cluster that someone else built has its pod network already.
  const record = networkRecord(spec, manifests);
  const isApplied = record === cluster?.roster?.network || (cluster && !cluster.roster);
  const network = isApplied && !networkUpdate ? undefined : record;
  if (network) refusals.push(...networkRefusals(spec));
  if (refusals.length > 0) throw new MusterError(refusals);

  const changes = (node: NodePlan): boolean =>
    hasWork(node) ||
    node.rollingUpdate !== undefined ||
    !!node.uncordons ||
    !!node.drains ||
    node.labelEdits.length + node.taintEdits.length > 0 ||
    digest(node.entry) !== digest(node.recorded ?? null);
  const needsAdmit = joiners.length > 0 || network !== undefined || adopting;
  const needsRollCall =
    needsAdmit || !!kubeProxy || !!backup || removed.length + released.length > 0 || nodes.some(changes);
  const bringsObjects = ![...(objects.states?.values() ?? [])].every(isRecorded);
  const protect = spec.protect ?? (adopting || !!cluster?.roster?.adopted);
  return {
    spec,
    etcd,
    primary,
    nodes,
    removed,
    released,
    resets,
    contacts: cluster?.roster?.contacts ?? { kubernetes: new Map(), etcd: new Map() },
    objects,
    valueEdits: valueEdits(wanted, cluster?.roster),
    kubeProxy,
    encryption,
    backup,
    adopting,
    protect,
    network,
    networkUpdate,
    networkNote,
    needsAdmit,
    provesLate: bringsObjects && removed.length === 0 && nodes.some(({ proves }) => proves),
    needsRollCall,
    warnings,
  };
}

/** For when no control plane answers. While any host is still a member, `kubeadm init` would make a second CA. */
function* lostClusterRefusals(nodes: readonly NodePlan[], { probes }: Survey): Generator<string> {
  const expired = [...probes].filter(([, { expiry }]) => expiry?.controlPlane).map(([name]) => name);
  if (expired.length > 0) {
    return yield `${expired.join(", ")}: their certificates have expired. pulumi up renews those of its own cluster. Before an adoption, run "kubeadm certs renew all" on each and reboot it.`;
  }
  const members = nodes.filter(({ action }) => action === "hold");
  const silent = members.filter(({ host }) => isControlPlane(host));
  for (const { host, facts } of silent) {
    yield `${describeHost(host)}: its API server does not answer (${facts?.apiFault ?? "/etc/kubernetes/admin.conf is gone"}). Check that most control planes are on, and see "crictl ps -a" and "journalctl -u kubelet" on it.`;
  }
  if (silent.length > 0 || members.length === 0) return;
  yield `${nameList(members)}: joined this cluster, but no listed control plane that answered has it. Bring one back and keep it on the list; if all are lost, use muster restore, or run pulumi destroy and build anew.`;
}
