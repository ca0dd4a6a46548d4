/** Probes a host with the role etcd, where the cluster's etcd runs apart from its control planes. */
import { asMusterError } from "../../config/errors";
import type { HostSpec } from "../../config/spec";
import type { Runner } from "../../ssh/run";
import { declareScript } from "../../ssh/script";
import { type HostFact, type HostProbe, linesOf, parseHostFacts } from "../host/facts";

/** Starts the name of each member that Muster added, so etcd's own member list serves as their roster. */
export const MEMBER_PREFIX = "muster-";

export interface EtcdMember {
  readonly name: string;
  /** Such as https://192.0.2.5:2380. */
  readonly peer: string;
  readonly learner: boolean;
  readonly healthy: boolean;
}

export type EtcdProbe = HostProbe & {
  /** Present if its own member answered. */
  readonly members?: readonly EtcdMember[];
  /** The version that its member runs, such as "3.5.36". */
  readonly version?: string;
  /** etcd's CA, which every member holds. */
  readonly authority?: { readonly cert: string; readonly key: string };
};

export function parseHealth(text = ""): Map<string, boolean> {
  return new Map([...text.matchAll(/^(http\S+) is (un)?healthy/gm)].map(([, url = "", un]) => [url, !un]));
}

type EtcdFact = "members" | "health" | "etcd-version" | "ca" | "ca-key";
const probeScript = declareScript<{ ADDRESS: string }, HostFact | EtcdFact>(__dirname, "probe-etcd.sh", 300);

export async function probeEtcd(host: HostSpec, run: Runner): Promise<EtcdProbe> {
  try {
    const facts = await run(host, probeScript({ ADDRESS: host.internalAddress }));
    const health = parseHealth(facts.health);
    const members = linesOf(facts.members).map((line): EtcdMember => {
      const [, , name = "", peer = "", client = "", learner] = line.split(", ");
      return { name, peer, learner: learner === "true", healthy: health.get(client) === true };
    });
    return {
      facts: parseHostFacts(facts, Date.now()),
      version: /"etcdserver":"(\d+\.\d+\.\d+)/.exec(facts["etcd-version"] ?? "")?.[1],
      ...(members.length > 0 && { members, authority: { cert: `${facts.ca}\n`, key: `${facts["ca-key"]}\n` } }),
    };
  } catch (error) {
    return { fault: asMusterError(error).message };
  }
}
