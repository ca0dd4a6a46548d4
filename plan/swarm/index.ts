/** (list, survey) -> what each host of the Swarm needs, or refusals. */
import { MusterError } from "../../config/errors";
import { describeHost, type HostSpec } from "../../config/spec";
import type { Survey } from "../../survey/swarm";
import { CONTAINER_NAMES, type Look } from "../../survey/swarm/look";
import { fixedSettings, type Mark, type RosterEntry } from "../../survey/swarm/records";
import { standing } from "./diagnose";
import { handBuiltParts, type Identity, refusals } from "./refusals";
import { engineSettings, type EngineSettings, wantedEntry } from "./wanted";

export interface HostPlan {
  readonly host: HostSpec;
  /** Whether its steps run. */
  readonly needsWork: boolean;
  /** A member that does not answer. Nothing waits for it, and it catches up in a later run. */
  readonly held: boolean;
  readonly mark: Mark;
  readonly engine: EngineSettings;
  /** The owner's containers that are stopped to make way. */
  readonly replaces: readonly string[];
  readonly hasEtcdData: boolean;
  /** What the roll call records once the host is healthy. */
  readonly entry: RosterEntry;
  /** The images that its engine still has to pull. */
  readonly pulls: readonly string[];
}

export interface EtcdPlan {
  /** The host that starts a new cluster, if there is none. */
  readonly founder?: HostSpec;
  /** Each member's name, by host name. */
  readonly names: ReadonlyMap<string, string>;
  /** Where the cluster may answer. That includes members which are about to leave it. */
  readonly addresses: readonly string[];
}

export interface Plan {
  readonly hosts: readonly HostPlan[];
  readonly etcd: EtcdPlan;
  /** The names on the roster whose lines are gone. */
  readonly leavers: readonly string[];
  /** The manager that takes the roll call and is exported. */
  readonly manager: HostSpec;
  readonly needsRollCall: boolean;
  readonly warnings: readonly string[];
}

/** Whether a host must be looked at and worked on. Etcd and the managers alone can tell. */
export function isUnsettled(survey: Survey, host: HostSpec, { id }: Identity): boolean {
  return (
    survey.roster.get(host.name)?.digest !== wantedEntry(survey.layout, host, id).digest || !survey.isHealthy(host)
  );
}

/** Throws a MusterError with every refusal. */
export function plan(survey: Survey, identity: Identity): Plan {
  const { layout, roster } = survey;
  const problems = [...refusals(survey, identity)];
  const [manager] = survey.seen(layout.managers);
  if (problems.length > 0 || !manager) throw new MusterError(problems);

  const hosts = layout.hosts.map((host) => planHost(survey, host, identity));
  const leavers = [...roster.keys()].filter((name) => !layout.hosts.some((host) => host.name === name));
  const peers = layout.etcd.map((host) => layout.peerUrl(host));
  const hasExtraMember = !!survey.etcd?.members.some(({ peerUrl }) => !peers.includes(peerUrl));
  return {
    hosts,
    etcd: planEtcd(survey),
    leavers,
    manager: manager.host,
    needsRollCall:
      leavers.length > 0 || hasExtraMember || hosts.some((each) => each.needsWork || each.pulls.length > 0),
    warnings: [...hosts.flatMap((each) => [...hostWarnings(survey, each)]), ...warnings(survey, leavers)],
  };
}

function planHost(survey: Survey, host: HostSpec, identity: Identity): HostPlan {
  const { layout } = survey;
  const { id, project, stack } = identity;
  const look = survey.looks.get(host.name);
  const held = survey.failures.has(host.name);
  const entry = wantedEntry(layout, host, id);
  // A host with no mark was reinstalled, and has lost the images that the roster remembers.
  const pulled = look && !look.mark ? [] : (survey.roster.get(host.name)?.images ?? []);
  return {
    host,
    held,
    needsWork: look !== undefined && (isUnsettled(survey, host, identity) || look.mark?.cluster !== id),
    mark: {
      cluster: id,
      project,
      stack,
      name: host.name,
      address: host.internalAddress,
      ...fixedSettings(layout.settings),
    },
    engine: engineSettings(layout, host, id),
    replaces: look ? handBuiltParts(layout, host, look).map(({ name }) => name) : [],
    hasEtcdData: !!look?.has.etcdData,
    entry,
    pulls: held ? [] : entry.images.filter((image) => !pulled.includes(image)),
  };
}

function planEtcd(survey: Survey): EtcdPlan {
  const { layout } = survey;
  const { memberName } = layout.settings.etcd;
  const listed = survey.seen(layout.etcd);
  const handBuilt = listed
    .filter(({ host, look }) => handBuiltParts(layout, host, look).some(({ part }) => part === "etcd"))
    .map(({ host }) => layout.etcdAddress(host));
  const live = survey.etcdViews.filter(({ address, members }) => members.length > 0 && !handBuilt.includes(address));
  const exists = live.length > 0 || listed.some(({ look }) => look.has.etcdData);
  const founder = exists ? undefined : layout.etcd[0];
  const nameOf = (host: HostSpec): string =>
    live.flatMap(({ members }) => members).find(({ name, peerUrl }) => name && peerUrl === layout.peerUrl(host))
      ?.name ?? (host === founder ? memberName : `${memberName}-${host.name}`);
  return {
    founder,
    names: new Map(layout.etcd.map((host) => [host.name, nameOf(host)])),
    addresses: [...new Set([...live.map(({ address }) => address), ...layout.etcdAddresses])],
  };
}

function* hostWarnings(survey: Survey, planned: HostPlan): Generator<string> {
  const { host, held, needsWork, replaces, engine, mark } = planned;
  const who = describeHost(host);
  const look = survey.looks.get(host.name);
  if (held) yield `${survey.failures.get(host.name)?.message} It stays in the Swarm, and catches up in a later run.`;
  if (!look || !needsWork) return;
  if (
    survey.roster.has(host.name) &&
    !survey.isHealthy(host) &&
    survey.roster.get(host.name)?.digest === planned.entry.digest
  ) {
    yield `${who}: ${standing(survey, host)}. This run repairs it.`;
  }
  if (replaces.length > 0) {
    const keys = survey.layout.etcd.includes(host) ? " Its etcd starts empty." : "";
    yield `${who}: Muster stops and keeps the hand-built containers (${replaces.join(", ")}), and runs its own.${keys}`;
  }
  if (look.mark && look.mark.cluster !== mark.cluster && survey.layout.settings.tls) {
    yield `${who}: it gets certificates from this stack's CA. Clients with the old credentials will be refused.`;
  }
  const own: readonly string[] = Object.values(CONTAINER_NAMES);
  const affected = look.running.filter((name) => !own.includes(name) && !replaces.includes(name));
  if (affected.length > 0 && restartsDocker(survey, engine, look)) {
    yield `${who}: Docker will be restarted, which interrupts its running containers (${affected.join(", ")}).`;
  }
}

function restartsDocker({ layout }: Survey, engine: EngineSettings, look: Look): boolean {
  return (
    look.engineDigest !== engine.digest || (!!engine.listener && !look.listening.includes(layout.settings.enginePort))
  );
}

function* warnings(survey: Survey, leavers: readonly string[]): Generator<string> {
  const { layout, roster } = survey;
  if (!layout.settings.tls) {
    yield `swarm.tls is false: whoever can reach port ${layout.settings.enginePort} or ${layout.settings.managerPort} is root on every node.`;
  }
  for (const [name, { address }] of [...roster].filter(([name]) => leavers.includes(name))) {
    yield `${describeHost({ name, address })}: it leaves the Swarm. Docker will be restarted if Muster changed its settings, which interrupts its running containers.`;
  }
  if (leavers.length > 0 && Object.keys(layout.settings.containers).length > 0) {
    yield `Any of swarm.containers on a host that leaves goes with it. Run "pulumi up --refresh" afterwards to start it elsewhere.`;
  }
  const known = [
    ...layout.nodes.map((host) => host.internalAddress),
    ...[...roster.values()].map(({ address }) => address),
  ];
  for (const address of survey.etcd?.registered ?? []) {
    if (known.includes(address.split(":")[0] ?? "")) continue;
    yield `The engine at ${address} is in the Swarm but not in the list. Muster leaves it alone.`;
  }
}
