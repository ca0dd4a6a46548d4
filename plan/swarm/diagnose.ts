/** Why a Swarm lacks a node. The roll call and `muster doctor` both say what this finds. */
import { coerce, satisfies } from "semver";
import { describeHost, type HostSpec } from "../../config/spec";
import type { Survey } from "../../survey/swarm";
import { addressOf, type Layout } from "../../survey/swarm/layout";
import type { Container, Part, Probe } from "../../survey/swarm/probe";
import { aboutHost } from "../membership/host-checks";
import { nameList } from "../words";

/** The version of Docker's API that Swarm 1.2.9 first calls an engine with. */
const SWARM_API = "1.31";

/** Each finding names a host, the cause and the remedy. None means that every listed host is healthy. */
export function diagnose(survey: Survey): string[] {
  const findings = [...survey.failures.values()].map((error) => error.message);
  for (const { host, probe } of survey.seen()) findings.push(...aboutHost(host, hostFindings(survey, host, probe)));
  findings.push(...firewalls(survey), ...duplicateIds(survey));
  if (findings.length > 0) return findings;
  // A node that is not Healthy must never pass, even if no cause was found.
  return survey
    .seen()
    .filter(({ host }) => !survey.isHealthy(host))
    .map(({ host }) => {
      const lastError = survey.listings(host).find(({ listing }) => listing?.error)?.listing?.error;
      return (
        `${describeHost(host)}: ${stateOf(survey, host)}${lastError ? ` (${lastError})` : ""}, though no fault shows now. ` +
        `A manager retries ever more slowly, so restart its container; if that fails, read its log.`
      );
    });
}

export function stateOf(survey: Survey, host: HostSpec): string {
  if (survey.isHealthy(host)) return "Healthy";
  if (!survey.layout.nodes.includes(host) || survey.isHealthyNode(host))
    return "its etcd member or manager is not well";
  const listings = survey.listings(host);
  if (listings.length === 0) return "unknown, as no manager answers";
  const worst = listings.find(({ listing }) => listing?.status !== "Healthy");
  if (!worst) return "lost, which the manager has not noticed yet";
  return worst.listing?.status ?? `not listed by the manager on ${worst.manager.name}`;
}

function* hostFindings(survey: Survey, host: HostSpec, probe: Probe): Generator<string> {
  const { layout } = survey;
  if (probe.docker === "absent") return yield `Docker is not installed. Install it.`;
  if (probe.docker === "stopped") return yield `Docker is not running. Run "systemctl start docker".`;
  if (!probe.has.curl && layout.core.includes(host)) {
    return yield `curl is not installed, so etcd and the manager cannot be asked. Install it.`;
  }
  const end = survey.certificatesEnd(host);
  if (end && end.getTime() < survey.time) {
    const remedy = probe.mark ? "Run pulumi up, which renews them." : "Issue new ones, and restart what uses them.";
    return yield `its certificates expired on ${end.toISOString().slice(0, 10)}. ${remedy}`;
  }
  if (layout.etcd.includes(host)) yield* etcdFindings(survey, host, probe);
  if (layout.managers.includes(host)) yield* managerFindings(survey, host, probe);
  if (layout.nodes.includes(host)) yield* nodeFindings(survey, host, probe);
}

function* etcdFindings(survey: Survey, host: HostSpec, probe: Probe): Generator<string> {
  const { layout } = survey;
  if (survey.isHealthyMember(host)) return;
  const address = layout.etcdAddress(host);
  const states = survey.etcdViews.filter((view) => view.address === address).map(({ state }) => state);
  if (states.includes("no-v2")) {
    yield `etcd at ${address} has no v2 API, and Swarm speaks no other. Start etcd 3.4 or 3.5 with --enable-v2; 3.6 has lost it.`;
  } else if (!probe.listening.includes(layout.settings.etcd.clientPort)) {
    const remedy = `Start etcd there, with that address in --listen-client-urls.`;
    yield exitFault(containerOf(probe, "etcd")) ?? `nothing listens on etcd's address ${address}. ${remedy}`;
  } else if (states.includes("no-quorum")) {
    yield `etcd at ${address} has no quorum. Bring back its other members.`;
  } else if (probe.links[address] === "open") {
    yield `etcd at ${address} does not answer. Check that it has a quorum, and whether it expects TLS.`;
  }
}

function* managerFindings(survey: Survey, host: HostSpec, probe: Probe): Generator<string> {
  const { layout } = survey;
  const container = containerOf(probe, "manager");
  const address = layout.managerAddress(host);
  const port = layout.settings.managerPort;
  const exited = exitFault(container);
  if (!probe.manager && !probe.listening.includes(port)) {
    yield exited ?? `no Swarm manager listens on ${address}. Run "swarm manage ${layout.discoveryUrl}" on that port.`;
  } else if (!probe.manager && probe.links[address] === "open") {
    yield `what listens on ${address} does not answer as a Swarm manager. Check swarm.managerPort, and whether it expects TLS.`;
  } else if (probe.manager?.primary && !survey.hasPrimary(host)) {
    yield `its manager takes ${probe.manager.primary} for the primary, which no longer is one. The managers elect another within a minute; if they do not, fix etcd.`;
  } else if (probe.manager && !survey.hasPrimary(host)) {
    yield `its manager knows no primary. Fix etcd, and the managers elect one within a minute.`;
  }
  if (!layout.nodes.every((node) => survey.isHealthyNode(node))) yield* wrongEtcd(layout, host, container);
}

function* nodeFindings(survey: Survey, host: HostSpec, probe: Probe): Generator<string> {
  const { layout } = survey;
  const address = layout.engineAddress(host);
  const container = containerOf(probe, "join");
  const join = `"swarm join --addr=${address} ${layout.discoveryUrl}"`;
  if (!probe.listening.includes(layout.settings.enginePort)) {
    yield `Docker has no listener on ${address}, so the node stays Pending. Add "-H tcp://${address}" to dockerd and restart it.`;
  }
  if (satisfies(coerce(probe.minApi) ?? "", `>${SWARM_API}`)) {
    yield `Docker's minimum API version is ${probe.minApi}, above Swarm's ${SWARM_API}. Set "min-api-version": "1.24" in daemon.json and restart Docker.`;
  }
  const changed = survey
    .listings(host)
    .find(({ listing }) => /another ID/.test(listing?.error ?? "") || (listing?.id && listing.id !== probe.engineId));
  if (changed) {
    yield `its engine ID has changed since the manager on ${changed.manager.name} met it, so it goes Pending. Restart that manager's container.`;
  }
  const exited = exitFault(container);
  if (exited) yield exited;
  if (survey.isHealthyNode(host)) return;
  const isRegistered = survey.etcd?.registered.includes(address);
  if (!container && !isRegistered) yield `it has no join container, so no manager hears of it. Run ${join}.`;
  if (!container || isRegistered) return;
  yield* wrongEtcd(layout, host, container);
  const advertised = /(?:^| )--?(?:addr|advertise)[= ](\S+)/.exec(container.args.join(" "))?.[1];
  if (advertised !== undefined && advertised !== address) {
    yield `its join container "${container.name}" advertises ${advertised}, not ${address}. Replace it with ${join}.`;
  }
}

function containerOf(probe: Probe, part: Part): Container | undefined {
  const rank = (container: Container): number => (container.status === "running" ? 2 : 0) + Number(container.isMusters);
  return probe.containers.filter((container) => container.part === part).sort((a, b) => rank(b) - rank(a))[0];
}

function exitFault(container: Container | undefined): string | undefined {
  if (!container || container.status === "running") return undefined;
  const { part, name, status, exitCode, lastLog } = container;
  const last = lastLog ? `; its last output: ${lastLog.trim()}` : "";
  return `its ${part} container "${name}" has died (${status}, exit code ${exitCode}${last}). Fix the cause, then run "docker start ${name}".`;
}

function* wrongEtcd(layout: Layout, host: HostSpec, container: Container | undefined): Generator<string> {
  const url = container?.args.find((arg) => /^(etcd|consul|zk|token|nodes|file):\/\//.test(arg));
  if (!container || !url) return;
  const [, addresses = "", path = ""] = /^etcd:\/\/([^/]*)(.*?)\/*$/.exec(url) ?? [];
  const { clientPort, legacyPort } = layout.settings.etcd;
  const right = layout.etcd
    .flatMap((member) => [
      ...[member.internalAddress, member.address, member.name],
      ...(member === host && container.hostNetwork ? ["127.0.0.1", "localhost"] : []),
    ])
    .flatMap((name) => [`${name}:${clientPort}`, `${name}:${legacyPort}`]);
  if (addresses.split(",").some((address) => right.includes(address)) && path === layout.settings.discoveryPath) return;
  const listed = nameList(layout.etcd);
  yield `its ${container.part} container "${container.name}" uses the wrong etcd, ${url}. etcd is on ${listed}: replace the container with one that uses ${layout.discoveryUrl}.`;
}

/** Swarm before 1.2.7 refuses an engine whose ID it already has. */
function* duplicateIds(survey: Survey): Generator<string> {
  const nodes = survey.seen(survey.layout.nodes);
  for (const { host, probe } of nodes) {
    if (!survey.listings(host).some(({ listing }) => /ID duplicated/.test(listing?.error ?? ""))) continue;
    const twin = nodes.find((other) => other.host !== host && other.probe.engineId === probe.engineId);
    yield (
      `${describeHost(host)}: it has the same engine ID as ${twin ? describeHost(twin.host) : "another node"}, probably from a cloned disk. ` +
      `Use swarm:1.2.9, or delete /etc/docker/key.json and /var/lib/docker/engine-id there and restart Docker.`
    );
  }
}

/** The blocked connections. A closed port also refuses, so a refusal proves a firewall only where something listens. */
export function* firewalls(survey: Survey): Generator<string> {
  for (const { host, probe } of survey.seen()) {
    for (const link of survey.layout.linksFrom(host)) {
      const target = survey.probes.get(link.to.name);
      const outcome = probe.links[addressOf(link)];
      if (!target?.addresses.includes(link.to.internalAddress) || outcome === undefined || outcome === "open") continue;
      if (outcome === "refused" && !target.listening.includes(link.port)) continue;
      const verb = outcome === "silent" ? "drops" : "rejects";
      yield (
        `${describeHost(link.to)}: a firewall ${verb} connections from ${describeHost(host)} to its TCP port ${link.port}. ` +
        `Allow that port from ${host.internalAddress}.`
      );
    }
  }
}
