/** What stops a run before it changes anything. */
import type { HostSpec } from "../../config/spec";
import type { Mark } from "../../survey/mark";
import type { Survey } from "../../survey/swarm";
import { type Layout, swarmRoles } from "../../survey/swarm/layout";
import type { Container, Part, Probe } from "../../survey/swarm/probe";
import { fixedSettings } from "../../survey/swarm/records";
import { aboutHost, addressFaults, identityFault, portFaults } from "../membership/host-checks";
import { ownershipFault } from "../membership/ownership";
import { platformFaults } from "../membership/systems";
import type { Identity } from "../membership/types";
import { nameList } from "../words";
import { firewalls } from "./diagnose";

export function* refusals(survey: Survey, identity: Identity): Generator<string> {
  const { layout, roster } = survey;
  for (const host of layout.hosts) {
    const probe = survey.probes.get(host.name);
    const problems = probe
      ? [...markProblems(survey, host, probe.mark, identity), ...hostProblems(layout, host, probe)]
      : [];
    const moved = identityFault(host, { address: roster.get(host.name)?.address });
    if (moved && problems.length === 0) problems.push(moved);
    yield* aboutHost(host, problems);
  }
  yield* unreachableHosts(survey, identity);
  yield* lostQuorum(survey);
  yield* firewalls(survey);
}

/** A member may be unreachable, unless etcd's quorum needs it or no manager answers. Any other host must answer. */
function* unreachableHosts(survey: Survey, { id }: Identity): Generator<string> {
  const { layout, failures, roster } = survey;
  const isDown = ({ name }: HostSpec): boolean => failures.has(name);
  const noQuorum = layout.etcd.filter(isDown).length * 2 >= layout.etcd.length;
  const noManager = layout.managers.every(isDown);
  for (const host of layout.hosts.filter(isDown)) {
    const known = roster.get(host.name);
    const cause = failures.get(host.name)?.message ?? "";
    if (noQuorum && layout.etcd.includes(host)) yield `${cause} The Swarm's etcd needs it for a quorum.`;
    else if (noManager && layout.managers.includes(host)) yield `${cause} The Swarm has no other manager that answers.`;
    else if (known?.cluster !== id || swarmRoles(host).some((role) => !known.roles.includes(role))) yield cause;
  }
}

/** Members that are only stopped come back with this run. Those that were wiped, or are off and unlisted, do not. */
function* lostQuorum(survey: Survey): Generator<string> {
  const { layout, etcd } = survey;
  if (etcd?.state !== "no-quorum") return;
  const answering = survey.etcdViews.filter(({ state }) => state === "no-quorum").map(({ address }) => address);
  const gone = etcd.members.filter(({ name, peerUrl }) => {
    const listed = layout.etcd.find((host) => layout.peerUrl(host) === peerUrl);
    if (!listed) return !answering.some((address) => peerUrl.includes(`//${address.split(":")[0]}:`));
    return name !== "" && survey.probes.get(listed.name)?.has.etcdData === false;
  });
  if (gone.length * 2 < etcd.members.length || !survey.seen().some(({ probe }) => probe.has.etcdData)) return;
  const names = gone.map(({ peerUrl }) => peerUrl).join(" and ");
  yield (
    `The Swarm's etcd has no quorum without its members at ${names}. Bring them back. If they are gone for good, run ` +
    `"docker rm -f muster-swarm-etcd; rm -r /var/lib/muster/swarm/etcd" on the others, and Muster starts an empty etcd.`
  );
}

function* markProblems(survey: Survey, host: HostSpec, mark: Mark | undefined, identity: Identity): Generator<string> {
  if (!mark) return;
  const { layout, contacts, roster } = survey;
  // An adoption sets every host up anew, so it can take one whose Swarm is down.
  const isLive = layout.spec.adopt || roster.has(host.name);
  const owned = ownershipFault({ part: "swarm", mark, contacts, isLive }, { spec: layout.spec, identity });
  if (owned) return yield owned;
  const changed = identityFault(host, mark);
  if (changed) yield changed;
  for (const [key, value] of Object.entries(fixedSettings(layout.settings))) {
    if (mark[key] === value) continue;
    yield `its Swarm was built with ${key}: ${mark[key]}, which cannot become ${value}. Set it back, or destroy the Swarm and build it again.`;
  }
}

function* hostProblems(layout: Layout, host: HostSpec, probe: Probe): Generator<string> {
  const { adopt, swarm } = layout.spec;
  if (!probe.has.systemd) return yield* platformFaults(false);
  yield* addressFaults(host, probe.addresses);
  if (probe.docker === "absent" && !probe.has.dockerSource) {
    yield `Docker is not installed, and no package source has it. Add Docker's repository (for dnf, docker-ce.repo), or install Docker Engine as docker.service.`;
  }
  const handBuilt = handBuiltParts(layout, host, probe);
  const foreign = foreignParts(layout, host, probe);
  if (foreign.length > 0 && !adopt) {
    yield `it runs parts of a Swarm that this stack did not build (${nameList(foreign)}). Set adopt: true to replace them, or see what ails them with muster doctor.`;
  }
  if (layout.nodes.includes(host) && probe.ownerTls) {
    yield `dockerd has TLS settings of its own, and takes only one set. Remove them from its flags or daemon.json.`;
  } else if (layout.nodes.includes(host) && swarm.tls && probe.ownerListeners.length > 0 && !adopt && !probe.mark) {
    yield `Docker already listens on ${probe.ownerListeners.join(", ")}, and TLS would lock out the clients there. Set adopt: true to accept that.`;
  }
  const parts = [...handBuilt, ...probe.containers.filter((each) => each.isMusters)];
  const runs = (part: Part): boolean => parts.some((each) => each.part === part && isUp(each));
  const engineHasPort =
    probe.engineDigest !== "" || probe.ownerListeners.some((at) => at.endsWith(`:${swarm.enginePort}`));
  const { clientPort, peerPort, legacyPort } = swarm.etcd;
  const needed = {
    ...(layout.nodes.includes(host) && !engineHasPort && { enginePort: swarm.enginePort }),
    ...(layout.managers.includes(host) && !runs("manager") && { managerPort: swarm.managerPort }),
    ...(layout.etcd.includes(host) &&
      !runs("etcd") && { "etcd.clientPort": clientPort, "etcd.peerPort": peerPort, "etcd.legacyPort": legacyPort }),
  };
  const ports = Object.entries(needed).map(([key, port]) => ({ port, setting: `swarm.${key}` }));
  yield* portFaults(ports, probe.listening);
}

function isUp({ status }: Container): boolean {
  return ["running", "restarting", "paused"].includes(status);
}

/** The parts of a Swarm that no mark accounts for: the owner's, and those that a stack has left behind. */
export function foreignParts(layout: Layout, host: HostSpec, probe: Probe): Container[] {
  const orphans = probe.mark ? [] : probe.containers.filter(({ isMusters }) => isMusters);
  return [...handBuiltParts(layout, host, probe), ...orphans];
}

/** The owner's containers that Muster's would replace. An etcd counts only where it holds the Swarm's client port. */
export function handBuiltParts(layout: Layout, host: HostSpec, probe: Probe): Container[] {
  const { clientPort } = layout.settings.etcd;
  const holdsPort = ({ hostNetwork, publishedPorts, args }: Container): boolean => {
    const urls = /listen-client-urls[= ](\S+)/.exec(args.join(" "))?.[1];
    if (!hostNetwork) return publishedPorts.includes(clientPort);
    const ownHoldsIt = probe.containers.some((each) => each.isMusters && each.part === "etcd");
    return urls ? new RegExp(`:${clientPort}\\b`).test(urls) : probe.listening.includes(clientPort) && !ownHoldsIt;
  };
  return probe.containers.filter(
    (each) =>
      !each.isMusters && isUp(each) && (each.part !== "etcd" || (layout.etcd.includes(host) && holdsPort(each))),
  );
}
