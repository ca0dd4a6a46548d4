import * as yaml from "js-yaml";
import type { KubernetesObject } from "../../config/objects";
import { minorOf } from "../../config/releases/versions";
import type { Taint } from "../../config/schema/names";
import type { ExternalEtcd } from "../../config/spec";
import { type Tree, treeOf } from "../../config/text/tree";
import type { Facts } from "../../ssh/script";
import { daysUntil, earliest, endsOf } from "../certificates";
import { itemsOf, linesOf } from "../host/facts";
import { parseMark } from "../mark";
import { type LiveObject, type ObjectFact, parseLiveObjects } from "./objects";
import { type DataFact, type LiveData, parseLiveData } from "./objects/data";
import { ADOPTED, parseRoster, type Roster } from "./roster";

export interface LiveNode {
  readonly name: string;
  readonly address?: string;
  readonly machineId?: string;
  readonly productUuid?: string;
  readonly version?: string;
  /** Such as "2.3.9". Undefined if its runtime is another. */
  readonly containerdVersion?: string;
  /** Whether its kubelet drives Docker itself, which none can from 1.24 on. */
  readonly onDockershim?: boolean;
  /** "no-network" is a node that would be Ready if it had a pod network. */
  readonly status: "ready" | "no-network" | "not-ready";
  /** Whether its kubelet's port answers the control plane. */
  readonly answers: boolean;
  /** Whether it has the annotation that Muster sets when it cordons a node. */
  readonly cordoned?: boolean;
  readonly unschedulable?: boolean;
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
}

interface ClusterConfiguration {
  readonly kubernetesVersion?: string;
  readonly controlPlaneEndpoint?: string;
  readonly imageRepository?: string;
  readonly etcd?: { readonly external?: ExternalEtcd };
  readonly networking?: { readonly podSubnet?: string; readonly serviceSubnet?: string; readonly dnsDomain?: string };
}

export interface ApiServer {
  readonly certificateDays?: number;
  readonly etcdServers: readonly string[];
  /** Those that its clients use, such as "servicecidrs of networking.k8s.io/v1beta1". Asked only before an upgrade. */
  readonly deprecatedApis: readonly { readonly name: string; readonly removedInMinor: number }[];
}

export interface LiveCluster {
  /** The control plane that answered. */
  readonly primary: string;
  readonly adminConf: string;
  readonly kubeadm: ClusterConfiguration;
  /** Its KubeProxyConfiguration. */
  readonly kubeProxy: Tree;
  readonly roster?: Roster;
  readonly inherited: boolean;
  /** That control plane's /etc/hosts. */
  readonly hostsFile: string;
  readonly nodes: ReadonlyMap<string, LiveNode>;
  /** The listed objects that exist, by ID. */
  readonly objects: ReadonlyMap<string, LiveObject>;
  readonly data: LiveData;
}

export type ClusterFact =
  | ("certificates" | "admin-conf" | "kubeadm-version" | "api-fault" | "api-ready" | "etcd-servers" | "deprecated-apis")
  | ("kube-proxy" | "nodes" | "silent" | "roster" | "kubeadm" | "hosts-file" | ObjectFact | DataFact);

interface NodeObject {
  metadata: { name: string; labels?: Record<string, string>; annotations?: Record<string, string> };
  spec?: { taints?: Taint[]; unschedulable?: boolean };
  status?: {
    addresses?: { type: string; address: string }[];
    conditions?: { type: string; status: string; message?: string }[];
    nodeInfo?: Record<string, string>;
  };
}

export function parseApiServer(facts: Facts<ClusterFact>): ApiServer {
  return {
    certificateDays: daysUntil(earliest(endsOf(facts.certificates))),
    etcdServers: linesOf(facts["etcd-servers"]),
    deprecatedApis: linesOf(facts["deprecated-apis"]).flatMap(parseDeprecatedApi),
  };
}

/** A line of the metric apiserver_requested_deprecated_apis. An API with no removal planned gives nothing. */
function parseDeprecatedApi(line: string): ApiServer["deprecatedApis"] {
  const label = (key: string): string => new RegExp(`[{,]${key}="([^"]*)"`).exec(line)?.[1] ?? "";
  const name = `${label("resource")} of ${[label("group"), label("version")].filter(Boolean).join("/")}`;
  return label("removed_release") ? [{ name, removedInMinor: minorOf(label("removed_release")) }] : [];
}

export function parseLiveCluster(
  primary: string,
  facts: Facts<ClusterFact | "mark">,
  listed: readonly KubernetesObject[],
): LiveCluster {
  const silent = new Set(linesOf(facts.silent));
  const roster = facts.roster ? parseRoster(facts.roster) : undefined;
  return {
    primary,
    adminConf: facts["admin-conf"] ?? "",
    kubeadm: treeOf(yaml.load(facts.kubeadm ?? "")),
    kubeProxy: treeOf(yaml.load(facts["kube-proxy"] ?? "")),
    roster,
    inherited: roster?.inherited ?? (!facts.mark || parseMark(facts.mark).origin === ADOPTED),
    hostsFile: facts["hosts-file"] ?? "",
    nodes: new Map(itemsOf<NodeObject>(facts.nodes).map((node) => [node.metadata.name, toLiveNode(node, silent)])),
    objects: parseLiveObjects(listed, facts),
    data: parseLiveData(listed, facts),
  };
}

function toLiveNode({ metadata, spec, status }: NodeObject, silent: ReadonlySet<string>): LiveNode {
  const address = status?.addresses?.find(({ type }) => type === "InternalIP")?.address;
  const { machineID, systemUUID, kubeletVersion, containerRuntimeVersion: runtime } = status?.nodeInfo ?? {};
  const ready = status?.conditions?.find(({ type }) => type === "Ready");
  const lacksNetwork = ready?.status === "False" && ready.message?.includes("NetworkReady=false");
  return {
    name: metadata.name,
    address,
    machineId: machineID,
    productUuid: systemUUID?.toLowerCase(),
    version: kubeletVersion,
    containerdVersion: /^containerd:\/\/v?(\d+\.\d+\.\d+)/.exec(runtime ?? "")?.[1],
    onDockershim:
      runtime?.startsWith("docker:") &&
      !metadata.annotations?.["kubeadm.alpha.kubernetes.io/cri-socket"]?.includes("cri-dockerd"),
    status: ready?.status === "True" ? "ready" : lacksNetwork ? "no-network" : "not-ready",
    answers: address !== undefined && !silent.has(address),
    cordoned: metadata.annotations?.["muster/cordoned"] === "true",
    unschedulable: spec?.unschedulable,
    labels: metadata.labels ?? {},
    taints: spec?.taints ?? [],
  };
}
