/** A Swarm's wanted against live, for `muster status`. */
import type { HostSpec } from "../../config/spec";
import type { Survey } from "../../survey/swarm";
import type { HostStatus } from "../kubernetes/status";
import { renewalIsDue } from "../membership/host-checks";
import { stateOf } from "./diagnose";
import { wantedEntry } from "./wanted";

export interface SwarmHostStatus extends HostStatus {
  readonly name?: string;
  readonly address: string;
  /** "Healthy", "extra", or how else it stands. */
  readonly state: string;
}

export interface SwarmStatus {
  /** Whether nothing drifts. */
  readonly ok: boolean;
  readonly hosts: readonly SwarmHostStatus[];
}

/** It needs a survey of etcd's and the managers' hosts only. */
export function swarmStatus(survey: Survey): SwarmStatus {
  const { layout, roster, etcd } = survey;
  const unlisted = new Map<string, string | undefined>([
    ...(etcd?.registered ?? []).map((engine) => [engine.replace(/:\d+$/, ""), undefined] as const),
    ...[...roster].map(([name, { address }]) => [address, name] as const),
  ]);
  for (const { internalAddress } of layout.hosts) unlisted.delete(internalAddress);
  const hosts = [
    ...layout.hosts.map((host) => listedHost(survey, host)),
    ...[...unlisted].map(([address, name]) => ({ name, address, state: "extra", drift: ["not on the list"] })),
  ];
  return { ok: hosts.every(({ drift }) => drift.length === 0), hosts };
}

function listedHost(survey: Survey, host: HostSpec): SwarmHostStatus {
  const { layout } = survey;
  const { name, internalAddress: address } = host;
  const recorded = survey.roster.get(name);
  const wanted = recorded && wantedEntry(layout, host, recorded.cluster);
  const certificateDays = survey.certificateDays(host);
  const drift = [
    survey.failures.get(name)?.message,
    !survey.isHealthy(host) && "not Healthy",
    !recorded && survey.etcd?.state === "healthy" && "not on the roster",
    recorded?.digest !== wanted?.digest && "its settings differ from the list",
    renewalIsDue(certificateDays) && "its certificates are due for renewal",
    ...(wanted?.images ?? []).filter((image) => !recorded?.images.includes(image)).map((image) => `lacks ${image}`),
  ].filter((each) => typeof each === "string");
  const etcd = layout.etcd.includes(host) ? (survey.isHealthyMember(host) ? "healthy" : "unhealthy") : undefined;
  return { name, address, state: stateOf(survey, host), etcd, certificateDays, drift };
}
