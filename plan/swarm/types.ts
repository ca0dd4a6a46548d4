import type { HostSpec } from "../../config/spec";
import type { Mark } from "../../survey/mark";
import type { Contacts } from "../../survey/roster";
import type { RosterEntry } from "../../survey/swarm/records";
import type { Reset } from "../membership/removal";
import type { EngineSettings } from "./wanted";

export interface HostPlan {
  readonly host: HostSpec;
  /** Whether its steps run. */
  readonly needsWork: boolean;
  /** A member that does not answer. Nothing waits for it, and it catches up in a later run. */
  readonly held: boolean;
  /** Whether it already carries this Swarm's mark or is on its roster. */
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
  /** The images that its engine still has to pull. */
  readonly pulls: readonly string[];
}

export interface RemovedMember {
  /** Its host's name, or else its address. */
  readonly name: string;
  readonly peerUrl: string;
  /** One that does not answer would block a join, so it is removed before any. */
  readonly answers: boolean;
}

export interface EtcdPlan {
  /** The host that starts a new cluster, if there is none. */
  readonly founder?: HostSpec;
  /** Each member's name, by host name. */
  readonly names: ReadonlyMap<string, string>;
  /** Where the cluster may answer. That includes members which are about to leave it. */
  readonly addresses: readonly string[];
  /** In the order of removal. */
  readonly removed: readonly RemovedMember[];
}

export interface Plan {
  readonly hosts: readonly HostPlan[];
  readonly etcd: EtcdPlan;
  /** The names on the roster whose lines are gone, and whose hosts are reset. */
  readonly removed: readonly string[];
  /** The same, but their hosts are left running. */
  readonly released: readonly string[];
  /** The removed hosts, and the hosts that never joined or whose removal broke off. */
  readonly resets: readonly Reset[];
  /** Those that the roster has. */
  readonly contacts: Contacts;
  /** Whether `pulumi destroy` is refused. */
  readonly protect: boolean;
  /** The manager that takes the roll call and is exported. */
  readonly manager: HostSpec;
  readonly needsRollCall: boolean;
  readonly warnings: readonly string[];
}
