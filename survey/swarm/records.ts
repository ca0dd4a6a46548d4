/** A Swarm's roster, which lives in its etcd, and the settings in its marks. */
import type { SwarmSettings } from "../../config/schema/swarm";
import type { Mark } from "../mark";
import type { RosterMember } from "../roster";

/** The value of /muster/swarm/v1/hosts/NAME. A host gets one only once it has been seen healthy. */
export interface RosterEntry extends RosterMember {
  readonly cluster: string;
  readonly roles: readonly string[];
  /** Covers all that the host's steps apply. */
  readonly digest: string;
  /** Those that its engine has pulled. */
  readonly images: readonly string[];
}

export type Roster = ReadonlyMap<string, RosterEntry>;

export function fixedSettings({ tls, discoveryPath, etcd }: SwarmSettings): Mark {
  return {
    "swarm.tls": String(tls),
    "swarm.discoveryPath": discoveryPath,
    "swarm.etcd.memberName": etcd.memberName,
    "swarm.etcd.clusterToken": etcd.clusterToken,
    "swarm.etcd.clientPort": String(etcd.clientPort),
    "swarm.etcd.peerPort": String(etcd.peerPort),
  };
}
