/** Compares the list with the survey, and decides what each of the Swarm's hosts needs. */
import { MusterError } from "../../config/errors";
import type { HostSpec } from "../../config/spec";
import type { Survey } from "../../survey/swarm";
import type { Probe } from "../../survey/swarm/probe";
import { fixedSettings } from "../../survey/swarm/records";
import { renewalIsDue } from "../membership/host-checks";
import type { Identity } from "../membership/types";
import { foreignParts, handBuiltParts, refusals } from "./refusals";
import { swarmDepartures } from "./removed-hosts";
import type { EtcdPlan, HostPlan, Plan, RemovedMember } from "./types";
import { engineSettings, type EngineSettings, isCurrent, wantedEntry } from "./wanted";
import { warnings } from "./warnings";

/** Whether a host must be probed and worked on. It takes only the answers of etcd and the managers. */
export function needsProbe(survey: Survey, host: HostSpec, { id }: Identity): boolean {
  return !isCurrent(survey, host, id) || !survey.isHealthy(host) || renewalIsDue(survey.certificateDays(host));
}

/** Throws a MusterError with every refusal. */
export function plan(survey: Survey, identity: Identity): Plan {
  const { layout } = survey;
  const { removedEtcdMembers, refusals: ofRemoval, ...leaving } = swarmDepartures(survey, identity);
  const { released, resets } = leaving;
  const problems = [...refusals(survey, identity), ...ofRemoval];
  const [manager] = survey.seen(layout.managers);
  if (problems.length > 0 || !manager) throw new MusterError(problems);

  const adopted = isAdopted(survey, identity);
  const hosts = layout.hosts.map((host) => planHost(survey, host, identity, adopted));
  return {
    hosts,
    etcd: planEtcd(survey, removedEtcdMembers),
    ...leaving,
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
  const renews = isMarked && renewalIsDue(survey.certificateDays(host));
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

function planEtcd(survey: Survey, removed: readonly RemovedMember[]): EtcdPlan {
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
    removed,
    names: new Map(layout.etcd.map((host) => [host.name, nameOf(host)])),
    addresses: [...new Set([...live.map(({ address }) => address), ...layout.etcdAddresses])],
  };
}

function restartsDocker({ layout }: Survey, engine: EngineSettings, probe: Probe): boolean {
  return (
    probe.engineDigest !== engine.digest || (!!engine.listener && !probe.listening.includes(layout.settings.enginePort))
  );
}

/** Goes by the hosts of etcd and the managers, since every run probes them. */
function isAdopted(survey: Survey, { id }: Identity): boolean {
  const core = survey.seen(survey.layout.core);
  const own = core.filter(({ probe }) => probe.mark?.cluster === id);
  return own.length > 0
    ? own.some(({ probe }) => probe.mark?.origin === "adopted")
    : core.some(({ host, probe }) => probe.mark || foreignParts(survey.layout, host, probe).length > 0);
}
