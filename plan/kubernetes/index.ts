/** From what is wanted and what is live to what each host needs. Every decision is made here, and none needs a host. */
import { MusterError } from "../../config/errors";
import { describeHost, isControlPlane, nodesOf } from "../../config/spec";
import type { Survey } from "../../survey/kubernetes";
import { bundleRefusals } from "../bundle";
import { digest } from "../digest";
import { joinRefusals, planEtcd } from "../etcd";
import { isStacked } from "../etcd/layout";
import { stackedEtcdChange } from "../etcd/stacked";
import { quorumRefusals } from "../membership/quorum";
import { adoptionRefusals, adoptionWarnings, inheritedRefusals, isForeign } from "./adoption";
import { bundleWarnings } from "./deliveries";
import { asFound } from "./inherited";
import { lostClusterRefusals } from "./lost-cluster";
import { nodePlanner } from "./nodes";
import { verdictOf } from "./nodes/action";
import { preflight } from "./nodes/preflight";
import { planObjects } from "./objects";
import { nodeDepartures } from "./removed-nodes";
import { updateRefusals } from "./rollout/updates";
import { versionChecks } from "./rollout/version-checks";
import { changeRefusals, networkRecord, networkRefusals, settingWarnings } from "./settings";
import type { NodePlan, Plan, Wanted } from "./types";
import { hasWork } from "./work";

/** Throws a MusterError with every refusal. */
export function plan(listed: Wanted, survey: Survey): Plan {
  const { cluster } = survey;
  const wanted = { ...listed, spec: asFound(listed.spec, cluster) };
  const { spec, manifests, identity } = wanted;
  const hosts = nodesOf(spec);
  const primary = hosts.find((host) => (cluster ? host.name === cluster.primary : isControlPlane(host)));
  if (!primary) throw new RangeError("a plan needs a control plane");
  const adopting = cluster !== undefined && isForeign(cluster, identity);

  const { removed, released, ...leaving } = nodeDepartures(wanted, cluster, adopting);
  const { etcd, ...ofEtcd } = planEtcd(wanted, survey);
  const { objects, ...ofObjects } = planObjects(wanted, cluster, adopting);
  const resets = [...leaving.resets, ...ofEtcd.resets];
  const refusals = [...leaving.refusals, ...ofEtcd.refusals, ...ofObjects.refusals, ...bundleRefusals(spec, manifests)];
  const warnings = [...settingWarnings(spec), ...leaving.warnings, ...ofEtcd.warnings, ...ofObjects.warnings];
  const planNode = nodePlanner(wanted, survey);
  const nodes = hosts.flatMap((host) => {
    const status = verdictOf(host, wanted, survey);
    if (status.refusal !== undefined) {
      refusals.push(status.refusal);
      return [];
    }
    if (status.warning) warnings.push(status.warning);
    return [planNode(host, !cluster && host === primary && status.action === "join" ? "init" : status.action)];
  });
  const joiners = nodes.filter(({ action }) => action === "init" || action === "join").map(({ host }) => host);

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
  refusals.push(...preflight(joiners, primary, spec, survey));
  const ofVersion = versionChecks(spec, nodes, survey);
  refusals.push(...ofVersion.refusals);
  warnings.push(...ofVersion.warnings, ...adoptionWarnings(spec, nodes, adopting), ...bundleWarnings(spec, nodes));
  // A cluster that someone else built has its pod network already.
  const record = networkRecord(spec, manifests);
  const network = record === cluster?.roster?.network || (cluster && !cluster.roster) ? undefined : record;
  if (network) refusals.push(...networkRefusals(spec));
  if (refusals.length > 0) throw new MusterError(refusals);

  const outOfStep = (node: NodePlan): boolean =>
    hasWork(node) ||
    node.rollingUpdate !== undefined ||
    !!node.uncordons ||
    node.labelEdits.length + node.taintEdits.length > 0 ||
    digest(node.entry) !== digest(node.recorded ?? null);
  const needsAdmit = joiners.length > 0 || network !== undefined || adopting;
  const needsRollCall = needsAdmit || removed.length + released.length > 0 || nodes.some(outOfStep);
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
    adopting,
    protect,
    network,
    needsAdmit,
    needsRollCall,
    warnings,
  };
}
