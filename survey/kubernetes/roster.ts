/** The roster: the ConfigMap kube-system/muster-roster, in which a cluster remembers what Muster did to it. */
import { MusterError } from "../../config/errors";
import { declareScript } from "../../ssh/script";
import { entriesUnder } from "../host/facts";
import type { Contact, Contacts, RosterMember } from "../roster";

export const ROSTER_FORMAT = "1";

/** The set-up of a node whose programs someone else installed. Muster only ever upgrades those. */
export const ADOPTED = "adopted";

export type NodeRole = "control-plane" | "worker";

export interface RosterEntry extends RosterMember {
  readonly role: NodeRole;
  /** A host becomes a member only once it was seen Ready. */
  readonly state: "joining" | "member";
  /** A digest of the set-up that the host has, or ADOPTED. */
  readonly setup: string;
  /** A digest of the settings that its containerd runs with. */
  readonly runtime: string;
  readonly version: string;
  /** A digest of the settings that its kubelet and its control plane run with. */
  readonly config: string;
  /** Whether its rolling update was interrupted. It then gets another, even if the edit is undone. */
  readonly midTurn?: boolean;
  /** Whether a rolling update has finished, and no run has seen the node carry pod traffic since. */
  readonly unproven?: boolean;
  /** The `system.reboot.id` that it was last rebooted for, or joined under. */
  readonly reboot?: string;
  /** Whether it was drained for maintenance. */
  readonly maintenance?: boolean;
  /** The keys of the labels that Muster set. */
  readonly labels: readonly string[];
  /** The taints that Muster set, as KEY:EFFECT. */
  readonly taints: readonly string[];
}

/** What a pod network of Muster's was last applied with. */
export interface NetworkRecord {
  /** Empty if the cluster was adopted with a list that named none. */
  readonly version: string;
  /** Whether the list named that version. */
  readonly isPinned: boolean;
  /** The version of Kubernetes that it was chosen for. */
  readonly kubernetes: string;
  /** Of its other options. `values` has them as a plan shows them. */
  readonly digest: string;
  readonly values: SettingValues;
  readonly transport: string;
  /** Those that hold no data, each as NAMESPACE and KIND.GROUP/NAME. */
  readonly objects?: readonly (readonly [string, string])[];
}

export interface Roster {
  /** The cluster's ID. */
  readonly id: string;
  /** Whether the cluster was taken over and not built by its stack. */
  readonly adopted: boolean;
  /** Whether another tool built it, and not a stack whose state was lost. */
  readonly inherited: boolean;
  /** The settings that the cluster was built with and that cannot change, by path. */
  readonly settings: Readonly<Record<string, string>>;
  /** A built-in network's name, or "manifest:" and a digest. Absent until one is applied. */
  readonly network?: string;
  /** Absent if the release that applied the network kept none. */
  readonly networkRecord?: NetworkRecord;
  /** Whether a change of it has begun, and no run has seen it through. "switch" if that change was of its transport. */
  readonly networkUnfinished?: string;
  readonly hosts: ReadonlyMap<string, RosterEntry>;
  /** For each host, a digest of the DaemonSets, labels and taints under which its pods were last seen Ready. */
  readonly pods: ReadonlyMap<string, string>;
  /** For the nodes, and for the hosts of a separate etcd. */
  readonly contacts: Readonly<Record<"kubernetes" | "etcd", Contacts>>;
  /** The manifest paths that were empty before Muster refused empty ones. Absent until such a release has run. */
  readonly emptyPaths?: readonly string[];
  /** A digest of each listed object that a run applied and, for a workload, saw working. Release 900f96c kept none. */
  readonly applied?: readonly string[];
  /** For each digest of settings that a node has, the values behind it. Release 900f96c kept none. */
  readonly values: ReadonlyMap<string, SettingValues>;
  /** A salted digest of the bucket and the recipient that a backup was taken with. */
  readonly backups?: string;
  /** How inventories were read when it was built. Absent in a cluster of a release that did not record it. */
  readonly reading?: number;
  readonly creationTimestamp?: string;
}

/** By path, as a plan shows them. A secret is only a salted digest. */
export type SettingValues = Readonly<Record<string, string>>;

export const NETWORK_KEY = "network-settings";
export const UNFINISHED_KEY = "network-unfinished";
export const entryKey = (name: string): string => `host.${name}`;
export const podsKey = (name: string): string => `pods.${name}`;
export const valuesKey = (digest: string): string => `values.${digest}`;
export const contactKey = (part: string, name: string): string => `contact.${part}.${name}`;

export const rosterScript = declareScript<{ ADDRESS: string }, "roster">(__dirname, "roster.sh", 60);

export function parseRoster(configMap: string): Roster {
  const { data = {}, metadata } = JSON.parse(configMap) as Partial<Record<"data" | "metadata", Record<string, string>>>;
  if (data.format !== ROSTER_FORMAT) {
    throw new MusterError(
      `kube-system/muster-roster has format ${data.format}, which is unknown here. Upgrade Muster.`,
    );
  }
  const parsed = <Value>(prefix: string): Map<string, Value> =>
    new Map(entriesUnder(prefix, data).map(([name, text]) => [name, JSON.parse(text) as Value]));
  return {
    id: data.cluster ?? "",
    adopted: data.adopted === "true",
    inherited: data.inherited === "true",
    settings: JSON.parse(data.settings ?? "{}") as Roster["settings"],
    network: data.network,
    networkRecord: data[NETWORK_KEY] === undefined ? undefined : (JSON.parse(data[NETWORK_KEY]) as NetworkRecord),
    networkUnfinished: data[UNFINISHED_KEY],
    hosts: parsed<RosterEntry>(entryKey("")),
    pods: new Map(entriesUnder(podsKey(""), data)),
    contacts: {
      kubernetes: parsed<Contact>(contactKey("kubernetes", "")),
      etcd: parsed<Contact>(contactKey("etcd", "")),
    },
    emptyPaths: data["empty-paths"] === undefined ? undefined : (JSON.parse(data["empty-paths"]) as string[]),
    applied: data.applied?.split(" ").filter(Boolean),
    values: parsed<SettingValues>(valuesKey("")),
    backups: data.backups,
    reading: data.reading === undefined ? undefined : Number(data.reading),
    creationTimestamp: metadata?.creationTimestamp,
  };
}
