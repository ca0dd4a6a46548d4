/** Compares the list with the live Swarm, for `muster status`. */
import type { HostSpec } from "../../config/spec";
import type { Survey } from "../../survey/swarm";
import { healthOf, type HostStatus, RENEWAL_DUE, UNLISTED } from "../kubernetes/status";
import { renewalIsDue } from "../membership/host-checks";
import { stateOf } from "./diagnose";
import { wantedEntry } from "./wanted";

export interface SwarmStatus {
  readonly ok: boolean;
  /** The `state` of each is "extra", or what `stateOf` gives. */
  readonly hosts: readonly HostStatus[];
  /** What is wrong with the listed containers. */
  readonly failing?: readonly string[];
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
    ...[...unlisted].map(([address, name]) => ({ name, address, ...UNLISTED })),
  ];
  return { ok: hosts.every(({ drift }) => drift.length === 0), hosts };
}

function listedHost(survey: Survey, host: HostSpec): HostStatus {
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
    renewalIsDue(certificateDays) && RENEWAL_DUE,
    ...(wanted?.images ?? []).filter((image) => !recorded?.images.includes(image)).map((image) => `lacks ${image}`),
  ].filter((each) => typeof each === "string");
  const etcd = layout.etcd.includes(host) ? healthOf(survey.isHealthyMember(host)) : undefined;
  return { name, address, state: stateOf(survey, host), etcd, certificateDays, drift };
}
