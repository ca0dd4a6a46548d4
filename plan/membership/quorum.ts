/** Changes of members that could cost an etcd its quorum, whether it is stacked, separate or a Swarm's. */

/** Each list holds host names. */
export interface EtcdChange {
  /** All members once the run is over. */
  readonly staying: readonly string[];
  /** Those of them that are down, and that this run does not bring back. */
  readonly down: readonly string[];
  readonly joining: readonly string[];
  /** The members that run and are removed, in that order. */
  readonly leavingLive: readonly string[];
}

export function bringBack(down: readonly string[]): string {
  return `Bring ${down.join(" and ")} back first, or delete from the list what is gone for good.`;
}

export function* quorumRefusals({ staying, down, joining, leavingLive }: EtcdChange): Generator<string> {
  if (down.length === 0) return;
  for (const name of joining) yield `${name}: cannot join etcd while a member is down. ${bringBack(down)}`;
  // Members that are down are removed first, so the last removal is the one that risks the quorum most.
  const last = leavingLive.at(-1);
  const up = staying.length - down.length;
  if (last && up <= staying.length / 2) {
    yield `${last}: without it only ${up} of ${staying.length} etcd members would be up, which is no quorum. ${bringBack(down)}`;
  }
}
