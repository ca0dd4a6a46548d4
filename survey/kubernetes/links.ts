/** The connections that a joining host needs to and from the control planes and etcd, tried before anything listens. */
import { MusterError } from "../../config/errors";
import { type HostSpec, isControlPlane } from "../../config/spec";
import type { Runner } from "../../ssh/run";
import { declareScript } from "../../ssh/script";
import type { EtcdProbe } from "../etcd";
import { linesOf } from "../host/facts";

export interface Link {
  readonly from: HostSpec;
  readonly to: HostSpec;
  readonly port: number;
  /** "refused" is what a closed port answers too. "rejected" is an ICMP error. */
  readonly outcome: "open" | "refused" | "rejected" | "silent";
}

const [API, ETCD_CLIENT, ETCD_PEER, KUBELET] = [6443, 2379, 2380, 10250];
export const ETCD_PORTS = [ETCD_CLIENT, ETCD_PEER];

const portsScript = declareScript<{ TARGETS: string[] }, "links">(__dirname, "../host/probe-ports.sh");

function portsBetween(from: HostSpec, to: HostSpec): number[] {
  if (!isControlPlane(from)) return isControlPlane(to) ? [API] : [];
  return isControlPlane(to) ? [API, ...ETCD_PORTS, KUBELET] : [KUBELET];
}

export async function tryLinks(
  from: HostSpec,
  others: readonly HostSpec[],
  run: Runner,
  portsOf = (to: HostSpec): number[] => portsBetween(from, to),
): Promise<Link[]> {
  const wanted = others.flatMap((to) => (to === from ? [] : portsOf(to).map((port) => ({ to, port }))));
  if (wanted.length === 0) return [];
  const TARGETS = wanted.map(({ to, port }) => `${to.internalAddress}:${port}`);
  const lines = linesOf((await run(from, portsScript({ TARGETS }, 60 + TARGETS.length))).links);
  const outcomes = new Map(lines.map((line) => line.split(" ") as [string, Link["outcome"]]));
  return wanted.flatMap(({ to, port }) => {
    const outcome = outcomes.get(`${to.internalAddress}:${port}`);
    return outcome ? [{ from, to, port, outcome }] : [];
  });
}

export function isNewToEtcd(probe?: EtcdProbe): boolean {
  return !!probe?.facts && probe.facts.mark?.join !== "done";
}

/** To the hosts of a separate etcd, from each other and from the control planes, where either end is new. */
export async function tryEtcdLinks(
  etcdHosts: readonly HostSpec[],
  etcd: ReadonlyMap<string, EtcdProbe>,
  controlPlanes: readonly HostSpec[],
  newNodes: readonly HostSpec[],
  run: Runner,
): Promise<Link[]> {
  const members = etcdHosts.filter(({ name }) => etcd.get(name)?.facts);
  const newMembers = members.filter(({ name }) => isNewToEtcd(etcd.get(name)));
  const linksFrom = (from: HostSpec): Promise<Link[]> => {
    const isNew = newMembers.includes(from) || newNodes.includes(from);
    const ports = members.includes(from) ? ETCD_PORTS : [ETCD_CLIENT];
    // It answered a moment ago. If it is gone now, its own steps report that.
    return tryLinks(from, isNew ? members : newMembers, run, () => ports).catch((error: unknown) =>
      error instanceof MusterError ? [] : Promise.reject(error),
    );
  };
  return (await Promise.all([...new Set([...members, ...controlPlanes])].map(linksFrom))).flat();
}
