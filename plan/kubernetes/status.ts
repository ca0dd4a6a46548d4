/** Compares the list with the live cluster, for `muster status`. */
import type { Manifests } from "../../config/manifests";
import { objectId } from "../../config/objects";
import { etcdHostsOf, type HostSpec, isControlPlane, nodesOf, type Spec } from "../../config/spec";
import type { Survey } from "../../survey/kubernetes";
import type { BackupList } from "../../survey/kubernetes/backups";
import type { LiveCluster, LiveNode } from "../../survey/kubernetes/live-cluster";
import { ADOPTED, type RosterEntry } from "../../survey/kubernetes/roster";
import type { Workloads } from "../../survey/kubernetes/workloads";
import { etcdUrl, isStacked } from "../etcd/layout";
import { renewalIsDue } from "../membership/host-checks";
import { asFound } from "./inherited";
import { isUp } from "./nodes/action";
import { currentDigests } from "./nodes/digests";
import { runningRuntimeFault } from "./nodes/runtime";
import { labelEdits, taintEdits, wantedLabels, wantedTaints } from "./nodes/scheduling";
import { objectStates } from "./objects/applied";
import { keptOffBy } from "./objects/placement";
import { applicationStatus } from "./objects/status";
import { productionStatus, type SettingStatus } from "./production/status";
import { checksTraffic } from "./proof";
import { removedSettings } from "./rollout/removed-features";
import { owesReboot } from "./rollout/updates";
import { keyFaults } from "./settings/keys";
import { lacksProxySettings } from "./settings/kube-proxy";

export const RENEWAL_DUE = "its certificates are due for renewal";
export const UNLISTED = { state: "extra", drift: ["not on the list"] } as const;

type Health = "healthy" | "unhealthy";
export const healthOf = (healthy = false): Health => (healthy ? "healthy" : "unhealthy");

/** Of a node, or of a Swarm's host. */
export interface HostStatus {
  readonly name?: string;
  readonly address?: string;
  readonly state: string;
  readonly etcd?: Health;
  readonly certificateDays?: number;
  readonly drift: readonly string[];
}

interface NodeStatus extends HostStatus {
  readonly name: string;
  readonly state: "Ready" | "not Ready" | "maintenance" | "missing" | "extra";
  readonly pool?: string;
  readonly version?: string;
}

export interface Status {
  readonly ok: boolean;
  readonly nodes: readonly NodeStatus[];
  /** For each endpoint of an etcd that is not on the control planes. */
  readonly etcd: Readonly<Record<string, Health | "missing">>;
  /** For each DaemonSet and node: "Ready", "not Ready", "missing", or "off: " and what keeps it off. */
  readonly daemonSets: Readonly<Record<string, Readonly<Record<string, string>>>>;
  readonly missingObjects: readonly string[];
  /** The listed workloads that fail, and the pods of kube-system that do. */
  readonly failing: readonly string[];
  /** Listed paths that give no object. */
  readonly emptyPaths: readonly string[];
  readonly removedSettings: readonly string[];
  /** Keys under `kubernetes.kubeadm` that have no effect. */
  readonly unknownKeys: readonly string[];
  /** The production settings that are on, by path. */
  readonly settings: Readonly<Record<string, SettingStatus>>;
  /** The pod network, the charts and the add-ons, by path. */
  readonly applications: Readonly<Record<string, SettingStatus>>;
  /** Whether a `pulumi up` is at work, so that differences may be only what it has not reached. */
  readonly runInProgress: boolean;
}

export function statusOf(
  listed: Spec,
  manifests: Manifests,
  survey: Survey & { cluster: LiveCluster },
  workloads: Workloads,
  backups?: BackupList,
): Status {
  const { cluster } = survey;
  const spec = asFound(listed, cluster);
  const hosts = nodesOf(spec);
  const resting = hosts.filter(({ maintenance }) => maintenance).map(({ name }) => name);
  const live = [...cluster.nodes.values()].filter(({ name }) => !resting.includes(name));
  const extra = live.filter((node) => !hosts.some(({ name }) => name === node.name));
  const nodes = [
    ...hosts.map((host) => listedNode(spec, host, survey, workloads)),
    ...extra.map(({ name, address, version }) => ({ name, address, version, ...UNLISTED })),
  ];
  const daemonSets = workloads.daemonSets.map(({ id, template, pods }): [string, Record<string, string>] => {
    const stateOn = (node: LiveNode): string => {
      if (pods.has(node.name)) return pods.get(node.name) ? "Ready" : "not Ready";
      const reason = keptOffBy(template, node);
      return reason ? `off: ${reason}` : "missing";
    };
    return [id, Object.fromEntries(live.map((node) => [node.name, stateOn(node)]))];
  });
  const missingObjects = [...objectStates(manifests.objects, cluster)].flatMap(([id, state]) =>
    cluster.objects.has(id) || state === "finished" ? [] : [id],
  );
  const unready = daemonSets
    .filter(([, states]) => Object.values(states).some((state) => !/^(Ready|off)/.test(state)))
    .map(([id]) => `DaemonSet.apps/${id.replace(/^default\//, "")}`);
  const etcd: Status["etcd"] = Object.fromEntries([
    ...etcdHostsOf(spec).map((host) => [etcdUrl(host), "missing"] as const),
    ...[...(isStacked(spec) ? [] : workloads.etcd)].map(([url, healthy]) => [url, healthOf(healthy)] as const),
  ]);
  const etcdHealthy = Object.values(etcd).every((state) => state === "healthy");
  const removed = removedSettings(spec, cluster.kubeadm.kubernetesVersion);
  const listedIds = manifests.objects.map(objectId);
  const failing = [
    ...workloads.failing.filter(({ id }) => listedIds.includes(id)).map(({ id, fault }) => `${id} ${fault}`),
    ...workloads.systemPods
      .filter(({ node = "" }) => !resting.includes(node))
      .map(({ name, node = "no node", reason }) => `pod kube-system/${name}, on ${node}: ${reason}`),
  ];
  const unknownKeys = keyFaults(spec, survey.kubeadmCheck).map(({ fault }) => fault);
  const drifts = [
    ...unknownKeys,
    ...missingObjects,
    ...failing,
    ...manifests.empty,
    ...removed,
    ...nodes.flatMap(({ drift }) => drift),
  ];
  const settings = productionStatus(spec, survey, backups);
  const applications = applicationStatus(spec, manifests, cluster, [
    ...unready,
    ...workloads.failing.map(({ id }) => id),
  ]);
  const allWell = Object.values({ ...settings, ...applications }).every((each) => each.ok);
  const ok = unready.length === 0 && etcdHealthy && drifts.length === 0 && allWell;
  return {
    ok,
    nodes,
    etcd,
    daemonSets: Object.fromEntries(daemonSets),
    missingObjects,
    failing,
    emptyPaths: manifests.empty,
    removedSettings: removed,
    unknownKeys,
    settings,
    applications,
    runInProgress: [...survey.probes.values()].some(({ facts }) => facts?.runInProgress),
  };
}

function listedNode(spec: Spec, host: HostSpec, { cluster, answers }: Survey, workloads: Workloads): NodeStatus {
  const { name, internalAddress: address } = host;
  const node = cluster?.nodes.get(name);
  if (!node) return { name, address, state: "missing", drift: ["not in the cluster"] };
  const { version } = spec.kubernetes;
  const entry = cluster?.roster?.hosts.get(name);
  const { pool } = host;
  if (host.maintenance) {
    const drift = entry?.maintenance && node.unschedulable ? [] : ["is not drained for its maintenance"];
    return { name, address, pool, state: "maintenance", version: node.version, drift };
  }
  const hasEtcd = isControlPlane(host) && isStacked(spec);
  const etcd = hasEtcd ? healthOf(workloads.etcd.get(etcdUrl(host))) : undefined;
  const certificateDays = answers?.get(name)?.certificateDays;
  const state = isUp(node, spec) ? "Ready" : "not Ready";
  const edit = (kind: string) => (each: string) =>
    each.endsWith("-") ? `still has ${kind} ${each.slice(0, -1)}` : `lacks ${kind} ${each}`;
  const drift = [
    state !== "Ready" && state,
    node.address !== address && `has the address ${node.address}`,
    node.version !== version && `wants ${version}`,
    node.version === version &&
      runningRuntimeFault(spec, node) !== undefined &&
      `its containerd ${node.containerdVersion} is too old`,
    !!node.cordoned && "is still cordoned for a drain",
    !node.cordoned && !!node.unschedulable && "is cordoned",
    ...(entry ? unfinished(spec, host, entry) : []),
    lacksProxySettings(spec, cluster?.roster) && "lacks the listed settings of kube-proxy",
    etcd === "unhealthy" && "its etcd member is unhealthy",
    isControlPlane(host) && !answers?.has(name) && "its API server was not reached",
    renewalIsDue(certificateDays) && RENEWAL_DUE,
    ...labelEdits(wantedLabels(host), node.labels, entry).map(edit("label")),
    ...taintEdits(wantedTaints(host, version), node.taints, entry).map(edit("taint")),
  ].filter((each) => each !== false);
  return { name, address, pool, state, version: node.version, etcd, certificateDays, drift };
}

/** What the next `pulumi up` has left to do on a node. */
function unfinished(spec: Spec, host: HostSpec, entry: RosterEntry): (string | false)[] {
  const isMusters = entry.setup !== ADOPTED;
  const { setup, runtime, config } = currentDigests(spec, host, entry);
  return [
    entry.state !== "member" && "its join has not finished",
    !!entry.midTurn && "its update has not finished",
    owesReboot(spec, entry) && "has not been rebooted for system.reboot.id",
    !!entry.unproven && checksTraffic(spec) && "its pod traffic was not checked after its update",
    config === false && "lacks the listed settings of its kubelet or control plane",
    isMusters && runtime === false && "lacks the listed settings of containerd",
    isMusters && setup === false && "its set-up is out of date",
  ];
}
