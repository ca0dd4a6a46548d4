import { X509Certificate } from "node:crypto";
import * as yaml from "js-yaml";
import type { KubernetesObject } from "../config/manifests";
import type { Taint } from "../config/names";
import { treeOf } from "../config/tree";
import type { Facts } from "../ssh/script";
import { linesOf } from "./host-facts";
import { type LiveObject, parseLiveObjects } from "./objects";
import { parseRoster, type Roster } from "./roster";

export interface LiveNode {
  readonly name: string;
  readonly address?: string;
  readonly machineId?: string;
  readonly version?: string;
  /** "no-network" is a node that would be Ready if it had a pod network. */
  readonly status: "ready" | "no-network" | "not-ready";
  /** Whether its kubelet's port answers the control plane. */
  readonly answers: boolean;
  readonly labels: Readonly<Record<string, string>>;
  readonly taints: readonly Taint[];
}

export interface KubeadmRecord {
  readonly kubernetesVersion?: string;
  readonly controlPlaneEndpoint?: string;
  readonly networking?: { readonly podSubnet?: string; readonly serviceSubnet?: string; readonly dnsDomain?: string };
}

export interface LiveCluster {
  /** The control plane that answered. */
  readonly lead: string;
  readonly adminConf: string;
  /** When the first of that control plane's certificates lapses. */
  readonly certificatesEnd?: Date;
  /** What kubeadm holds of the cluster. */
  readonly kubeadm: KubeadmRecord;
  readonly roster?: Roster;
  readonly nodes: ReadonlyMap<string, LiveNode>;
  /** The listed objects that exist, by ID. */
  readonly objects: ReadonlyMap<string, LiveObject>;
}

interface NodeObject {
  metadata: { name: string; labels?: Record<string, string> };
  spec?: { taints?: Taint[] };
  status?: {
    addresses?: { type: string; address: string }[];
    conditions?: { type: string; status: string; message?: string }[];
    nodeInfo?: { machineID?: string; kubeletVersion?: string };
  };
}

export function parseLiveCluster(lead: string, facts: Facts, listed: readonly KubernetesObject[]): LiveCluster {
  const silent = new Set(linesOf(facts.silent));
  const { items } = JSON.parse(facts.nodes ?? "") as { items: NodeObject[] };
  return {
    lead,
    adminConf: facts["admin-conf"] ?? "",
    certificatesEnd: earliestEnd(facts.certificates),
    kubeadm: treeOf(yaml.load(facts.kubeadm ?? "")),
    roster: facts.roster ? parseRoster(facts.roster) : undefined,
    nodes: new Map(items.map((node) => [node.metadata.name, toLiveNode(node, silent)])),
    objects: parseLiveObjects(listed, facts),
  };
}

function earliestEnd(pems = ""): Date | undefined {
  const certificates = pems.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  const ends = certificates.map((pem) => Date.parse(new X509Certificate(pem).validTo));
  return ends.length > 0 ? new Date(Math.min(...ends)) : undefined;
}

function toLiveNode({ metadata, spec, status }: NodeObject, silent: ReadonlySet<string>): LiveNode {
  const address = status?.addresses?.find(({ type }) => type === "InternalIP")?.address;
  const ready = status?.conditions?.find(({ type }) => type === "Ready");
  const lacksNetwork = ready?.status === "False" && ready.message?.includes("NetworkReady=false");
  return {
    name: metadata.name,
    address,
    machineId: status?.nodeInfo?.machineID,
    version: status?.nodeInfo?.kubeletVersion,
    status: ready?.status === "True" ? "ready" : lacksNetwork ? "no-network" : "not-ready",
    answers: address !== undefined && !silent.has(address),
    labels: metadata.labels ?? {},
    taints: spec?.taints ?? [],
  };
}
