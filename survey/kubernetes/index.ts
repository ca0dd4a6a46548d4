/** A read-only look at the live hosts, over SSH. */
import { join } from "node:path";
import pLimit from "p-limit";
import { MusterError } from "../../config/errors";
import type { KubernetesObject } from "../../config/manifests";
import { type HostSpec, isControlPlane } from "../../config/spec";
import type { Runner } from "../../ssh/run";
import { type Lapse, parseLapse } from "./certificates";
import { dataQueries } from "./objects/data";
import { type EtcdLook, lookAtEtcd } from "../etcd";
import { type HostFacts, parseHostFacts } from "../host/facts";
import { type Link, tryEtcdLinks, tryLinks } from "./links";
import { type ApiServer, type LiveCluster, parseApiServer, parseLiveCluster } from "./live-cluster";
import { objectQueries } from "./objects";

/** The facts, or why there are none, as a whole message. */
export type Visit = ({ facts: HostFacts; fault?: undefined } | { facts?: undefined; fault: string }) & {
  lapse?: Lapse;
};

export interface Survey {
  /** Only the hosts that were logged in to, by name. */
  readonly visits: ReadonlyMap<string, Visit>;
  readonly cluster?: LiveCluster;
  /** Between the hosts that have not joined and the control planes. */
  readonly links?: readonly Link[];
  /** The control planes whose API server answered, by name. */
  readonly answers?: ReadonlyMap<string, ApiServer>;
  /** The hosts of a separate etcd, by name. */
  readonly etcd?: ReadonlyMap<string, EtcdLook>;
}

export interface SurveyArgs {
  readonly nodes: readonly HostSpec[];
  readonly etcdHosts?: readonly HostSpec[];
  readonly objects: readonly KubernetesObject[];
  /** Whether to find every object that Muster has applied, which is slow. */
  readonly findDeclared?: boolean;
  /** The version that the list names. A control plane that runs another is asked which deprecated APIs are in use. */
  readonly version?: string;
  /** Whether a worker needs a login, given what the control planes said. */
  readonly needsVisit: (worker: HostSpec, cluster: LiveCluster) => boolean;
  readonly run: Runner;
}

const LOGINS_AT_ONCE = 32;
/** Long enough for a control plane that has just been booted. */
const API_PATIENCE_SECONDS = 90;

/** A script of a killed run may end while hosts are looked at. What the others said before that is out of date. */
export async function survey(args: SurveyArgs): Promise<Survey> {
  let waited = false;
  const run: Runner = async (host, script) => {
    const facts = await args.run(host, script);
    waited ||= facts.waited !== undefined;
    return facts;
  };
  const first = await look({ ...args, run });
  return waited ? look(args) : first;
}

/** Asks the control planes, and then only those workers that need it. */
async function look(args: SurveyArgs): Promise<Survey> {
  const { nodes, etcdHosts = [], objects, findDeclared, version, needsVisit, run } = args;
  const visits = new Map<string, Visit>();
  const answers = new Map<string, ApiServer>();
  const controlPlanes = nodes.filter(isControlPlane);
  let cluster: LiveCluster | undefined;
  const limit = pLimit(LOGINS_AT_ONCE);

  const visit = async (host: HostSpec, patience: number, lead = controlPlanes[0]): Promise<void> => {
    const values = {
      ADDRESS: host.internalAddress,
      API_SECONDS: patience,
      VERSION: version,
      IS_LEAD: host === lead,
      OBJECTS: host === lead ? objectQueries(objects) : [],
      ...dataQueries(host === lead ? objects : []),
      FIND_DECLARED: findDeclared,
    };
    answers.delete(host.name);
    const facts = await run(host, { file: join(__dirname, "probe.sh"), values, deadline: 300 }).catch((error) => {
      if (!(error instanceof MusterError)) throw error;
      visits.set(host.name, { fault: error.message });
    });
    if (!facts) return;
    visits.set(host.name, { facts: parseHostFacts(facts, Date.now()), lapse: parseLapse(facts) });
    if (facts.nodes || facts["api-ready"]) answers.set(host.name, parseApiServer(facts));
    if (facts.nodes && host === lead) cluster = parseLiveCluster(host.name, facts, objects);
  };
  const visitAll = (hosts: readonly HostSpec[], patience = 0): Promise<unknown> =>
    Promise.all(hosts.map((host) => limit(visit, host, patience)));

  await visitAll(controlPlanes);
  const starting = controlPlanes.filter(({ name }) => {
    const { facts, lapse } = visits.get(name) ?? {};
    return facts?.apiFault !== undefined && !lapse?.controlPlane && !lapse?.kubelet;
  });
  if (answers.size === 0) await visitAll(starting, API_PATIENCE_SECONDS);

  // Only the first was asked for the whole cluster. If it could not tell, the next one that answers is.
  for (const host of controlPlanes)
    if (!cluster && answers.has(host.name)) await visit(host, API_PATIENCE_SECONDS, host);
  await visitAll(nodes.filter((host) => !isControlPlane(host) && (!cluster || needsVisit(host, cluster))));

  const isNew = ({ name }: HostSpec): boolean => visits.get(name)?.facts?.hasKubeletConf === false;
  const seen = nodes.filter(({ name }) => visits.get(name)?.facts);
  const [newHosts, seenControlPlanes] = [seen.filter(isNew), seen.filter(isControlPlane)];
  const linksFrom = (host: HostSpec): Promise<Link[]> => {
    const others = isNew(host) ? (isControlPlane(host) ? seen : seenControlPlanes) : newHosts;
    if (!isNew(host) && !isControlPlane(host)) return Promise.resolve([]);
    return tryLinks(host, others, run).catch((error) => {
      if (!(error instanceof MusterError)) throw error;
      if (isNew(host)) visits.set(host.name, { fault: error.message });
      return [];
    });
  };
  const links = await Promise.all(seen.map((host) => limit(linksFrom, host)));
  // The etcd of a cluster that another tool built stays in its owner's care.
  const looks = (cluster?.inherited ? [] : etcdHosts).map(
    async (host) => [host.name, await lookAtEtcd(host, run)] as const,
  );
  const etcd = new Map(await Promise.all(looks));
  links.push(await tryEtcdLinks({ etcdHosts, etcd }, seenControlPlanes, newHosts, run));
  return { visits, answers, cluster, links: links.flat(), etcd };
}
