import { describeHost } from "../../config/spec";
import type { Survey } from "../../survey/swarm";
import { CONTAINER_NAMES } from "../../survey/swarm/probe";
import { onlyInState, type Reset } from "../membership/removal";
import { stateOf } from "./diagnose";
import type { HostPlan } from "./types";
import { isCurrent } from "./wanted";

function* hostWarnings(survey: Survey, planned: HostPlan): Generator<string> {
  const { host, held, needsWork, replaces, restartsDocker, mark } = planned;
  const who = describeHost(host);
  const probe = survey.probes.get(host.name);
  if (held) yield `${survey.failures.get(host.name)?.message} It stays in the Swarm, and catches up in a later run.`;
  if (!probe || !needsWork) return;
  if (!survey.isHealthy(host) && isCurrent(survey, host, planned.entry.cluster)) {
    yield `${who}: ${stateOf(survey, host)}. This run repairs it.`;
  }
  if (replaces.length > 0) {
    const keys = survey.layout.etcd.includes(host) ? " Its etcd starts empty." : "";
    yield `${who}: Muster stops and keeps the hand-built containers (${replaces.join(", ")}), and runs its own.${keys}`;
  }
  if (probe.certificateEnds.length > 0 && probe.mark?.cluster !== mark.cluster && survey.layout.settings.tls) {
    yield `${who}: it gets certificates from this stack's CA. Clients with the old credentials will be refused.`;
  }
  const own: readonly string[] = Object.values(CONTAINER_NAMES);
  const affected = probe.runningNames.filter((name) => !own.includes(name) && !replaces.includes(name));
  if (affected.length > 0 && restartsDocker) {
    yield `${who}: Docker will be restarted, which interrupts its running containers (${affected.join(", ")}).`;
  }
}

export function* warnings(survey: Survey, hosts: readonly HostPlan[], resets: readonly Reset[]): Generator<string> {
  const { layout, roster } = survey;
  for (const host of hosts) yield* hostWarnings(survey, host);
  if (!layout.settings.tls) {
    yield `swarm.tls is false: whoever can reach port ${layout.settings.enginePort} or ${layout.settings.managerPort} is root on every node.`;
  }
  const removed = resets.map(({ name, contact }) => ({
    name,
    address: roster.get(name)?.address ?? contact?.internalAddress ?? "",
  }));
  for (const { name, address } of removed) {
    yield `${describeHost({ name, address })}: it leaves the Swarm. Docker will be restarted if Muster changed its settings, which interrupts its running containers.`;
  }
  yield* onlyInState(resets);
  if (removed.length > 0 && Object.keys(layout.settings.containers).length > 0) {
    yield `Any of swarm.containers on a host that leaves goes with it. Run "pulumi up --refresh" afterwards to start it elsewhere.`;
  }
  const known = [
    ...layout.nodes.map((host) => host.internalAddress),
    ...[...roster.values(), ...removed].map(({ address }) => address),
  ];
  for (const address of survey.etcd?.registered ?? []) {
    if (known.includes(address.split(":")[0] ?? "")) continue;
    yield `The engine at ${address} is in the Swarm but not in the list. Muster leaves it alone.`;
  }
}
