/** What Muster remembers of a Swarm: a mark on each host, and a roster in etcd. */
import type { SwarmSettings } from "../../config/schema/swarm";

export const MARK_FORMAT = "1";

/**
 * /var/lib/muster/swarm/mark, as lines of KEY=VALUE. The keys that start "swarm." are settings that cannot change.
 * `origin` is "adopted" if the Swarm ran before the stack took it over, and else "built".
 */
export type Mark = Readonly<Record<string, string | undefined>>;

/** The value of /muster/swarm/v1/hosts/NAME. A host gets one only once it has been seen healthy. */
export interface RosterEntry {
  readonly cluster: string;
  readonly address: string;
  readonly roles: readonly string[];
  /** Of all that the host's steps apply. */
  readonly digest: string;
  /** Those that its engine has pulled. */
  readonly images: readonly string[];
  /** Whether deleting its line leaves it as it is. */
  readonly retain?: boolean;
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

export function formatMark(mark: Mark): string {
  return Object.entries({ format: MARK_FORMAT, ...mark })
    .map(([key, value]) => `${key}=${value}\n`)
    .join("");
}

export function parseMark(text: string): Mark {
  return Object.fromEntries([...text.matchAll(/^([^=\n]+)=(.*)$/gm)].map(([, key, value]) => [key, value]));
}
