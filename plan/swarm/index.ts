/** (list, survey) -> what each host of the Swarm needs, or refusals. */
import { MusterError } from "../../config/errors";
import type { HostSpec } from "../../config/spec";
import type { Contacts } from "../../survey/contacts";
import type { Survey } from "../../survey/swarm";
import type { Probe } from "../../survey/swarm/probe";
import { fixedSettings, type Mark, type RosterEntry } from "../../survey/swarm/records";
import type { Reset } from "../membership/removal";
import { renewalIsDue } from "../kubernetes/rollout/updates";
import type { Identity } from "../kubernetes/types";
import { swarmDepartures } from "./removed-hosts";
import { foreignParts, handBuiltParts, refusals } from "./refusals";
import { engineSettings, type EngineSettings, isCurrent, wantedEntry } from "./wanted";
import { warnings } from "./warnings";

export interface HostPlan {
  readonly host: HostSpec;
  /** Whether its steps run. */
  readonly needsWork: boolean;
  /** A member that does not answer. Nothing waits for it, and it catches up in a later run. */
  readonly held: boolean;
  /** Whether it already carries this Swarm's mark or is on its roster. */
  readonly isMember: boolean;
  /** Whether it gets new certificates, under the same CAs. */
  readonly renews: boolean;
  readonly restartsDocker: boolean;
  /** Whether its work interrupts a member, so that such hosts go one at a time and the first failure stops the run. */
  readonly oneAtATime: boolean;
  readonly mark: Mark;
  readonly engine: EngineSettings;
  /** The owner's containers that are stopped to make way. */
  readonly replaces: readonly string[];
  readonly hasEtcdData: boolean;
  /** What the roll call records once the host is healthy. */
  readonly entry: RosterEntry;
  /** Whether the roster lacks that entry. */
  readonly records: boolean;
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
  /** The names on the roster whose lines are gone, and whose hosts are reset. */
  readonly removed: readonly string[];
  /** The same, but their hosts are left running. */
  readonly released: readonly string[];
  /** The leavers, and the hosts that never joined or whose removal broke off. */
  readonly resets: readonly Reset[];
  /** The etcd members that are removed, by host name or else by address. */
  readonly removedEtcdMembers: readonly string[];
  /** Those that the roster has. */
  readonly contacts: Contacts;
  /** Whether `pulumi destroy` is refused. */
  readonly protect: boolean;
  /** The manager that takes the roll call and is exported. */
  readonly manager: HostSpec;
  readonly needsRollCall: boolean;
  readonly warnings: readonly string[];
}

/** Whether a host must be looked at and worked on. Etcd and the managers alone can tell. */
export function needsProbe(survey: Survey, host: HostSpec, { id }: Identity): boolean {
  return (
    !isCurrent(survey.layout, host, id, survey.roster.get(host.name)?.digest) ||
    !survey.isHealthy(host) ||
    renewalIsDue(survey.certificatesEnd(host))
  );
}

/** Throws a MusterError with every refusal. */
export function plan(survey: Survey, identity: Identity): Plan {
  const { layout } = survey;
  const { removed, released, resets, removedEtcdMembers, ...departing } = swarmDepartures(survey, identity);
  const problems = [...refusals(survey, identity), ...departing.refusals];
  const [manager] = survey.seen(layout.managers);
  if (problems.length > 0 || !manager) throw new MusterError(problems);

  const adopted = isAdopted(survey, identity);
  const hosts = layout.hosts.map((host) => planHost(survey, host, identity, adopted));
  return {
    hosts,
    etcd: planEtcd(survey),
    removed,
    released,
    resets,
    removedEtcdMembers,
    contacts: survey.contacts,
    protect: layout.spec.protect ?? adopted,
    manager: manager.host,
    needsRollCall:
      resets.length + released.length + removedEtcdMembers.length > 0 || hosts.some((each) => each.records),
    warnings: [...warnings(survey, hosts, resets)],
  };
}

function planHost(survey: Survey, host: HostSpec, identity: Identity, adopted: boolean): HostPlan {
  const { layout } = survey;
  const { id, project, stack } = identity;
  const probe = survey.probes.get(host.name);
  const held = survey.failures.has(host.name);
  const entry = wantedEntry(layout, host, id);
  const recorded = survey.roster.get(host.name);
  // A host with no mark was reinstalled, and has lost the images that the roster remembers.
  const pulled = probe && !probe.mark ? [] : (recorded?.images ?? []);
  const pulls = held ? [] : entry.images.filter((image) => !pulled.includes(image));
  const engine = engineSettings(layout, host, id);
  const isMarked = probe?.mark?.cluster === id;
  const needsWork = probe !== undefined && (needsProbe(survey, host, identity) || !isMarked);
  const renews = isMarked && renewalIsDue(survey.certificatesEnd(host));
  const restarts = needsWork && (restartsDocker(survey, engine, probe) || (renews && engine.tls));
  return {
    host,
    held,
    needsWork,
    isMember: isMarked || recorded?.cluster === id,
    renews,
    restartsDocker: restarts,
    oneAtATime: renews || (restarts && isMarked && survey.isHealthy(host)),
    mark: {
      cluster: id,
      project,
      stack,
      name: host.name,
      address: host.internalAddress,
      origin: adopted ? "adopted" : "built",
      ...fixedSettings(layout.settings),
    },
    engine,
    replaces: probe ? handBuiltParts(layout, host, probe).map(({ name }) => name) : [],
    hasEtcdData: !!probe?.has.etcdData,
    entry,
    records: !held && (needsWork || pulls.length > 0 || !!recorded?.retain !== entry.retain),
    pulls,
  };
}

function planEtcd(survey: Survey): EtcdPlan {
  const { layout } = survey;
  const { memberName } = layout.settings.etcd;
  const listed = survey.seen(layout.etcd);
  const handBuilt = listed
    .filter(({ host, probe }) => handBuiltParts(layout, host, probe).some(({ part }) => part === "etcd"))
    .map(({ host }) => layout.etcdAddress(host));
  const live = survey.etcdViews.filter(({ address, members }) => members.length > 0 && !handBuilt.includes(address));
  const exists = live.length > 0 || listed.some(({ probe }) => probe.has.etcdData);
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

function restartsDocker({ layout }: Survey, engine: EngineSettings, probe: Probe): boolean {
  return (
    probe.engineDigest !== engine.digest || (!!engine.listener && !probe.listening.includes(layout.settings.enginePort))
  );
}

/** Etcd's and the managers' hosts decide, as they are looked at in every run. */
function isAdopted(survey: Survey, { id }: Identity): boolean {
  const core = survey.seen(survey.layout.core);
  const own = core.filter(({ probe }) => probe.mark?.cluster === id);
  return own.length > 0
    ? own.some(({ probe }) => probe.mark?.origin === "adopted")
    : core.some(({ host, probe }) => probe.mark || foreignParts(survey.layout, host, probe).length > 0);
}
