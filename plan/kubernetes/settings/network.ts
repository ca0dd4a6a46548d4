/** Whether a run applies a pod network of Muster's, and at which version. */
import { minor } from "semver";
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

/** A new release of Muster moves no network by itself: the list's options or its Kubernetes must change. */
function wantedVersion(spec: Spec, { networkRecord: former, networkUnfinished }: Roster): string | undefined {
  const named = networkOptions(spec.kubernetes).version;
  const stays = former && !former.isPinned && !networkUnfinished && former.kubernetes === spec.kubernetes.version;
  return named ?? (stays && former.digest === optionsDigest(spec) ? former.version : networkVersion(spec));
}

/** Whether the list asks for a change of a network that Muster has applied. */
export function lacksNetworkSettings(spec: Spec, roster: Roster | undefined): boolean {
  if (spec.inherited || !builtInNetwork(roster?.network) || roster?.network !== spec.kubernetes.network) return false;
  const former = roster.networkRecord;
  if (!former) return !!roster.networkUnfinished || hasOptions(networkOptions(spec.kubernetes));
  return (
    !!roster.networkUnfinished ||
    former.digest !== optionsDigest(spec) ||
    former.version !== wantedVersion(spec, roster)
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
    version: (roster ? wantedVersion(spec, roster) : networkVersion(spec)) ?? "",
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

  if (!lacksNetworkSettings(spec, roster)) {
    if (!former) warnings.push(...unmovedWarnings(spec, cluster));
    const isOutdated = former && (former.isPinned !== record.isPinned || former.kubernetes !== record.kubernetes);
    return { refusals, warnings, ...(isOutdated && { note: { ...former, ...record } }) };
  }
  if (!former && named === undefined && !roster?.networkUnfinished) {
    refusals.push(
      `kubernetes.${name}: the cluster has no record of the version that it runs, so new options could move it. Set kubernetes.${name}.version to the tag of its image, or to ${record.version}.`,
    );
  }
  if (network.skipsNoMinor && former && Math.abs(minor(record.version) - minor(former.version)) > 1) {
    refusals.push(
      `kubernetes.${name}.version: ${name} cannot go from ${former.version} to ${record.version}. Move it by one minor version in each run.`,
    );
  }
  const versions = [former?.version ?? "unrecorded", record.version].map((each) => ({
    [`kubernetes.${name}.version`]: each,
  }));
  const changes = changesBetween({ ...former?.values, ...versions[0] }, { ...record.values, ...versions[1] });
  const switches = !!roster?.networkUnfinished || record.transport !== (former?.transport ?? network.transport({}));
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
