/** The Swarm's half of `muster status`. */
import type { Spec } from "../../config/spec";
import { type SwarmStatus, swarmStatus } from "../../plan/swarm/status";
import { run } from "../../ssh/run";
import { Survey } from "../../survey/swarm";
import { Layout } from "../../survey/swarm/layout";
import { table } from "./table";

/** Undefined if the list has no Swarm. */
export async function probeSwarm(spec: Spec): Promise<SwarmStatus | undefined> {
  const layout = new Layout(spec);
  return layout.hosts.length > 0 ? swarmStatus(await new Survey(layout).probe(layout.core, run)) : undefined;
}

export function describeSwarm({ ok, hosts }: SwarmStatus): string {
  const rows = hosts.map((host) => [
    ...[host.name, host.address, host.state, host.etcd, host.certificateDays],
    host.drift.join("; ") || undefined,
  ]);
  return [
    table([["SWARM HOST", "ADDRESS", "STATE", "ETCD", "CERTIFICATE DAYS", "DRIFT"], ...rows]),
    ok ? "The Swarm matches the list." : "The Swarm differs from the list. muster doctor names the cause of a fault.",
  ].join("\n\n");
}
