/** Whether a run applies a pod network of Muster's, and at which version. */
import { gt, minor } from "semver";
import { builtInNetwork, hasKubeProxy, NETWORK_NAMES, networkOptions } from "../../../config/networks";
import { networkVersion } from "../../../config/releases/downloads";
import { isSupported, minorOf } from "../../../config/releases/versions";
import type { Spec } from "../../../config/spec";
import type { LiveCluster } from "../../../survey/kubernetes/live-cluster";
import type { NetworkRecord, Roster } from "../../../survey/kubernetes/roster";
import { digest } from "../../digest";
import type { Findings, Owner } from "../../membership/types";
import type { NetworkUpdate } from "../types";
import { NO_PROXY_SETTING } from "./kube-proxy";
import { changesBetween, shown } from "./values";

const hasOptions = (options: object): boolean => Object.keys(options).length > 0;

function optionsDigest({ kubernetes }: Spec): string {
  return digest({ ...networkOptions(kubernetes), version: undefined });
}

/** A new release of Muster moves no network by itself, and only a named version moves one back. */
function wantedVersion(spec: Spec, former: NetworkRecord | undefined): string {
  const [named, suited = ""] = [networkOptions(spec.kubernetes).version, networkVersion(spec)];
  if (named !== undefined || !former) return suited;
  const isAsBefore =
    !former.isPinned && former.kubernetes === spec.kubernetes.version && former.digest === optionsDigest(spec);
  return isAsBefore || !former.version || gt(former.version, suited) ? former.version : suited;
}

/** Whether the list asks for a change of a network that Muster has applied. */
export function lacksNetworkSettings(spec: Spec, roster: Roster | undefined): boolean {
  if (spec.inherited || !builtInNetwork(roster?.network) || roster?.network !== spec.kubernetes.network) return false;
  const former = roster.networkRecord;
  if (!former) return !!roster.networkUnfinished || hasOptions(networkOptions(spec.kubernetes));
  return (
    !!roster.networkUnfinished ||
    former.digest !== optionsDigest(spec) ||
    former.version !== wantedVersion(spec, former)
  );
}

export function planNetwork(
  owner: Owner,
  cluster: LiveCluster | undefined,
): Findings & { update?: NetworkUpdate; note?: NetworkRecord } {
  const { spec } = owner;
  const { kubernetes } = spec;
  const { refusals, warnings }: Findings = { refusals: [], warnings: [] };
  for (const other of NETWORK_NAMES.filter((each) => each !== kubernetes.network && hasOptions(kubernetes[each])))
    warnings.push(`kubernetes.${other}: has no effect, since kubernetes.network is not ${other}.`);
  const network = builtInNetwork(kubernetes.network);
  if (!network) return { refusals, warnings };

  const { name } = network;
  const { version: named, ...options } = networkOptions(kubernetes);
  const roster = cluster?.roster;
  const former = roster?.networkRecord;
  const record: NetworkRecord = {
    version: wantedVersion(spec, former),
    isPinned: named !== undefined,
    kubernetes: kubernetes.version,
    digest: optionsDigest(spec),
    values: shown(owner, { kubernetes: { [name]: options } }, []),
    transport: network.transport(options),
  };
  if (roster && !spec.inherited && NO_PROXY_SETTING in roster.settings === hasKubeProxy(kubernetes)) {
    refusals.push(
      `${NO_PROXY_SETTING}: the cluster was built ${hasKubeProxy(kubernetes) ? "without" : "with"} kube-proxy, and Muster cannot change that on a live cluster. Set it back, or destroy the cluster and build it anew.`,
    );
  }
  if (!cluster || (roster && !roster.network)) return { refusals, warnings, update: { name, record } };

  // A cluster that has lost its roster is taken to be as its list says.
  if (!roster && !spec.inherited && hasOptions(networkOptions(kubernetes)))
    return { refusals, warnings, note: { ...record, version: named ?? "" } };
  if (!lacksNetworkSettings(spec, roster)) {
    if (!former?.version) warnings.push(...unmovedWarnings(spec, cluster));
    const isOutdated = former && (former.isPinned !== record.isPinned || former.kubernetes !== record.kubernetes);
    return { refusals, warnings, ...(isOutdated && { note: { ...former, ...record } }) };
  }
  if (!former?.version && named === undefined) {
    refusals.push(
      `kubernetes.${name}: the cluster has no record of the version that it runs, so a change could move it. Set kubernetes.${name}.version to the one that it should run. Muster would choose ${networkVersion(spec)}.`,
    );
  }
  if (network.skipsNoMinor && former?.version && Math.abs(minor(record.version) - minor(former.version)) > 1) {
    refusals.push(
      `kubernetes.${name}.version: ${name} cannot go from ${former.version} to ${record.version}. Move it by one minor version in each run.`,
    );
  }
  const versions = [former?.version || "unrecorded", record.version].map((each) => ({
    [`kubernetes.${name}.version`]: each,
  }));
  const changes = changesBetween({ ...former?.values, ...versions[0] }, { ...record.values, ...versions[1] });
  const switches =
    roster?.networkUnfinished === "switch" || record.transport !== (former?.transport ?? network.transport({}));
  return { refusals, warnings, update: { name, record, rollout: { changes, switches, former } } };
}

/** For a network that another tool installed, or a release that kept no record of it. */
function* unmovedWarnings({ kubernetes, inherited }: Spec, { kubeadm }: LiveCluster): Generator<string> {
  const { name, versionFor } = builtInNetwork(kubernetes.network) ?? {};
  if (inherited && hasOptions(networkOptions(kubernetes)))
    yield `kubernetes.${name}: has no effect, since another tool installed the pod network.`;
  const [running, wanted] = [kubeadm.kubernetesVersion, versionFor?.(minorOf(kubernetes.version))];
  if (!isSupported(running) || versionFor?.(minorOf(running)) === wanted) return;
  const remedy = inherited ? `Upgrade ${name} yourself` : `To move it, set kubernetes.${name}.version`;
  yield `kubernetes.network: an upgrade leaves ${name} as it is, and ${kubernetes.version} goes with ${name} ${wanted}. ${remedy}.`;
}
