import type { Manifests } from "../../config/manifests";
import type { Credentials } from "../../config/named-files";
import type { HostSpec, Spec } from "../../config/spec";
import type { EtcdMember, EtcdProbe } from "../../survey/etcd";
import type { HostFacts } from "../../survey/host/facts";
import type { HostDrift } from "../../survey/kubernetes/drift";
import type { LiveObject } from "../../survey/kubernetes/objects";
import type { DataObject } from "../../survey/kubernetes/objects/data";
import type { NetworkRecord, Roster, RosterEntry, SettingValues } from "../../survey/kubernetes/roster";
import type { GroupPlan } from "../membership/removal";
import type { Owner } from "../membership/types";
import type { ObjectState } from "./objects/applied";
import type { Change } from "./settings/values";

export interface Wanted extends Owner {
  readonly manifests: Manifests;
  readonly etcdLogin?: Credentials;
  /** 32 random bytes in base64, in case the plan needs a new key for Secrets. */
  readonly freshKey?: string;
  /** By host name. Only with `system.repair`. */
  readonly drift?: ReadonlyMap<string, readonly HostDrift[]>;
}

export type Action =
  /** A member that needs neither preparing nor a join. It may still get a rolling update. */
  | "keep"
  /** A member that is down. It is warned about, and catches up in a later run. */
  | "hold"
  /** A member whose set-up is out of date. */
  | "update"
  /** The first control plane of a new cluster. */
  | "init"
  /** Not in the cluster: new, reset, or left halfway. */
  | "join"
  /** Joined in an earlier run, but never seen Ready. */
  | "finish"
  /** A running node that is taken over as it is. */
  | "adopt";

export type RollingUpdate = "upgrade" | "reconfigure" | "renew" | "runtime" | "reboot" | "resume";

export type RuntimePart = "containerd" | "runc";

/** What new settings restart on a node. */
export interface Reconfiguring {
  /** Those of its control plane. Each restarts only if its manifest changes. */
  readonly components: readonly string[];
  readonly kubelet: boolean;
  /** If not, the plan cannot tell what the change concerns, and kubeadm applies CoreDNS and kube-proxy again too. */
  readonly isExact: boolean;
}

/** New settings for kube-proxy, which restarts on every node. */
export interface ProxyUpdate {
  readonly changes: readonly Change[];
  /** Whether each node's rules are removed first. Its Services then pause until the new pod runs. */
  readonly cleansUp: boolean;
  /** For the roster. */
  readonly settingsDuring: Roster["settings"];
  readonly settingsAfter: Roster["settings"];
}

/** For a pod network that Muster installs. */
export interface NetworkUpdate {
  readonly name: string;
  /** For the roster. */
  readonly record: NetworkRecord;
  /** Set if the network runs already, so that it restarts on every node. */
  readonly rollout?: {
    readonly changes: readonly Change[];
    /** Whether packets may travel in another way afterwards. */
    readonly switches: boolean;
    readonly former?: NetworkRecord;
  };
}

/** Each text is an EncryptionConfiguration. */
export interface EncryptionPlan {
  /** Unset if Secrets are decrypted. */
  readonly keyId?: string;
  /** The ID of a key that goes. */
  readonly former?: string;
  /** What every control plane has in the end. */
  readonly final: string;
  /** None, or by control plane: read with the new key, write with it, and have only it. Secrets are rewritten before the last. */
  readonly phases: readonly ReadonlyMap<string, string>[];
}

export interface NodePlan {
  readonly host: HostSpec;
  readonly action: Action;
  /** Present if the survey logged in, as it did wherever there is work. */
  readonly facts?: HostFacts;
  readonly rollingUpdate?: RollingUpdate;
  /** The settings that this run changes on it, as far as the roster has their old values. */
  readonly changes?: readonly Change[];
  readonly lacksOldValues?: boolean;
  readonly reconfiguring?: Reconfiguring;
  /** What someone changed on the host, and this run puts right. */
  readonly repairs?: readonly string[];
  /** Whether its update begins with a new set-up, which restarts containerd. */
  readonly setsUpInRollout?: boolean;
  /** The programs that Muster replaces during its upgrade, or before it joins again. */
  readonly following?: readonly RuntimePart[];
  readonly dueForRenewal?: boolean;
  /** Whether its rolling update ends with a reboot. */
  readonly reboots?: boolean;
  /** Whether this run drains it for maintenance. */
  readonly drains?: boolean;
  /** Whether the run fails unless it is seen Ready. */
  readonly awaited: boolean;
  /** Whether the run fails unless a pod on it carries traffic. */
  readonly proves?: boolean;
  /** What the roster holds now. */
  readonly recorded?: RosterEntry;
  /** Whether an earlier join of this host may have left a Node or an etcd member, which must be removed first. */
  readonly stale: boolean;
  /** What the roster holds once this run is over. */
  readonly entry: RosterEntry;
  /** Arguments for `kubectl label` and `kubectl taint`. */
  readonly labelEdits: readonly string[];
  readonly taintEdits: readonly string[];
  readonly uncordons?: boolean;
  /** Set if its DaemonSet pods must be checked: the digest to record once they are Ready. */
  readonly podsDigest?: string;
}

export interface RemovedNode {
  readonly name: string;
  readonly address: string;
  /** Whether the stacked etcd member at its address, if there is one, is its own. */
  readonly hasEtcd: boolean;
  readonly up: boolean;
}

export type StaleMember = Omit<RemovedNode, "up">;

/** "start" is for the first member of a new etcd. The others mean what they do for a node. */
export type EtcdAction = "keep" | "hold" | "start" | "join" | "adopt";

export interface EtcdHostPlan {
  readonly host: HostSpec;
  readonly action: EtcdAction;
  /** Whether the rollout restarts it on the next minor version. */
  readonly upgrades?: boolean;
  readonly facts?: HostFacts;
}

/** Empty unless etcd is separate. */
export interface EtcdPlan {
  readonly hosts: readonly EtcdHostPlan[];
  /** In the order of removal. */
  readonly removed: readonly EtcdMember[];
  /** The names of the hosts whose data is deleted. A retained host is not among them. */
  readonly wiped?: readonly string[];
  /** What a member that joins or is upgraded gets. Unset, the one that goes with this Kubernetes. */
  readonly version?: string;
  readonly authority?: EtcdProbe["authority"];
}

export interface ObjectPlan {
  /** The listed objects that exist and stay, by ID. Unset until there is a cluster to ask. */
  readonly live?: ReadonlyMap<string, LiveObject>;
  /** Objects that hold data and are no longer listed. */
  readonly deleted: readonly DataObject[];
  /** Objects that hold data, and are deleted so that their manifests can create them anew. */
  readonly replaced: readonly DataObject[];
  /** Of the listed objects, by ID. Unset if the cluster cannot be asked. */
  readonly states?: ReadonlyMap<string, ObjectState>;
  /** Whether the roster's digests of the applied objects must be written. */
  readonly records?: boolean;
  /** Set if the roster's `empty-paths` must become this. */
  readonly emptyPaths?: readonly string[];
}

export interface Plan extends GroupPlan {
  /** The spec as it holds for the live cluster. */
  readonly spec: Spec;
  readonly etcd: EtcdPlan;
  readonly primary: HostSpec;
  readonly nodes: readonly NodePlan[];
  /** In the order of removal. */
  readonly removed: readonly RemovedNode[];
  /** Unset if the roster cannot be read. */
  readonly contacts?: Roster["contacts"];
  readonly objects: ObjectPlan;
  /** For the roster, by digest. Null deletes. */
  readonly valueEdits: ReadonlyMap<string, SettingValues | null>;
  readonly kubeProxy?: ProxyUpdate;
  readonly encryption?: EncryptionPlan;
  /** Set if the run takes a backup, to show that those settings work: what to record in the roster. */
  readonly backup?: string;
  readonly adopting: boolean;
  /** Set if the pod network must be applied: what to record in the roster. */
  readonly network?: string;
  readonly networkUpdate?: NetworkUpdate;
  /** Set if only the roster's record of the network changes. */
  readonly networkNote?: NetworkRecord;
  readonly needsAdmit: boolean;
  /**
   * Whether pod traffic is checked after the manifests, since those may bring what it needs, such as a DNS cache or a
   * cloud's controller. A run that removes a node checks first, so that a replacement works before the old one goes.
   */
  readonly provesLate?: boolean;
}
