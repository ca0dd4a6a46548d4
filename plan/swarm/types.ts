import type { HostSpec } from "../../config/spec";
import type { Mark } from "../../survey/mark";
import type { Contacts } from "../../survey/roster";
import type { RosterEntry } from "../../survey/swarm/records";
import type { GroupPlan } from "../membership/removal";
import type { EngineSettings } from "./wanted";

export interface HostPlan {
  readonly host: HostSpec;
  readonly needsWork: boolean;
  /** A member that does not answer. Nothing waits for it, and it catches up in a later run. */
  readonly held: boolean;
  readonly isMember: boolean;
  /** Whether it gets new certificates, under the same CAs. */
  readonly renews: boolean;
  readonly restartsDocker: boolean;
  /** Whether its work interrupts a member, so that such hosts go one at a time and the first failure stops the run. */
  readonly oneAtATime: boolean;
  readonly mark: Mark;
  readonly engine: EngineSettings;
  /** The owner's containers that are stopped to make way. */
  readonly replaces: readonly string[];
  readonly hasEtcdData: boolean;
  /** What the roll call records once the host is healthy. */
  readonly entry: RosterEntry;
  /** Whether the roster lacks that entry. */
  readonly records: boolean;
  readonly pulls: readonly string[];
}

export interface RemovedMember {
  /** Its host's name, or else its address. */
  readonly name: string;
  readonly peerUrl: string;
}

export interface EtcdPlan {
  readonly founder?: HostSpec;
  /** Each member's name, by host name. */
  readonly names: ReadonlyMap<string, string>;
  /** Where the cluster may answer. That includes members which are about to leave it. */
  readonly addresses: readonly string[];
  readonly removed: readonly RemovedMember[];
}

export interface Plan extends GroupPlan {
  readonly hosts: readonly HostPlan[];
  readonly etcd: EtcdPlan;
  /** The hosts that are on the roster but no longer on the list, and are reset. */
  readonly removed: readonly string[];
  readonly contacts: Contacts;
  /** The manager that takes the roll call and is exported. */
  readonly manager: HostSpec;
}
