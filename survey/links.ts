/** The connections that a joining host needs to and from the control planes, tried before anything listens. */
import { join } from "node:path";
import { type HostSpec, isControlPlane } from "../config/spec";
import type { Runner } from "../ssh/run";
import { linesOf } from "./host-facts";

export interface Link {
  readonly from: HostSpec;
  readonly to: HostSpec;
  readonly port: number;
  /** "refused" is what a closed port answers too. "rejected" is an ICMP error. */
  readonly outcome: "open" | "refused" | "rejected" | "silent";
}

const [API, ETCD_CLIENT, ETCD_PEER, KUBELET] = [6443, 2379, 2380, 10250];

function portsBetween(from: HostSpec, to: HostSpec): number[] {
  if (!isControlPlane(from)) return isControlPlane(to) ? [API] : [];
  return isControlPlane(to) ? [API, ETCD_CLIENT, ETCD_PEER, KUBELET] : [KUBELET];
}

/** Logs in to `from` only if it needs one of `others`. */
export async function tryLinks(from: HostSpec, others: readonly HostSpec[], run: Runner): Promise<Link[]> {
  const wanted = others.flatMap((to) => (to === from ? [] : portsBetween(from, to).map((port) => ({ to, port }))));
  if (wanted.length === 0) return [];
  const TARGETS = wanted.map(({ to, port }) => `${to.internalAddress}:${port}`);
  const script = { file: join(__dirname, "probe-ports.sh"), values: { TARGETS }, deadline: 60 + TARGETS.length };
  const lines = linesOf((await run(from, script)).links);
  const outcomes = new Map(lines.map((line) => line.split(" ") as [string, Link["outcome"]]));
  return wanted.flatMap(({ to, port }) => {
    const outcome = outcomes.get(`${to.internalAddress}:${port}`);
    return outcome ? [{ from, to, port, outcome }] : [];
  });
}
