/** Probes the live hosts over SSH, and changes nothing. */
import pLimit from "p-limit";
import { controlPlaneFiles } from "../../config/control-plane-files";
import { asMusterError } from "../../config/errors";
import type { Manifests } from "../../config/manifests";
import type { KubernetesObject } from "../../config/objects";
import { etcdHostsOf, type HostSpec, isControlPlane, namedVersion, nodesOf, type Spec } from "../../config/spec";
import type { Runner } from "../../ssh/run";
import { declareScript, type Optional } from "../../ssh/script";
import { type Expiry, parseExpiry } from "../certificates";
import { type EtcdProbe, probeEtcd } from "../etcd";
import { type HostFact, type HostProbe, parseHostFacts, type ProductionFact } from "../host/facts";
import type { KubeadmCheck } from "./kubeadm-check";
import { type Link, tryEtcdLinks, tryLinks } from "./links";
import { type ApiServer, type ClusterFact, type LiveCluster, parseApiServer, parseLiveCluster } from "./live-cluster";
import { type ObjectInputs, objectInputs } from "./objects";
import { storageQueries, withCrdUse } from "./objects/data";

export type Probe = HostProbe & { expiry?: Expiry };

export interface Survey {
  /** Only the hosts that were logged in to, by name. */
  readonly probes: ReadonlyMap<string, Probe>;
  readonly cluster?: LiveCluster;
  /** Between the hosts that have not joined and the control planes. */
  readonly links?: readonly Link[];
  /** The control planes whose API server answered, by name. */
  readonly answers?: ReadonlyMap<string, ApiServer>;
  readonly etcd?: ReadonlyMap<string, EtcdProbe>;
  /** What the primary's kubeadm says to the settings, if it was asked. */
  readonly kubeadmCheck?: KubeadmCheck;
}

interface SurveyArgs {
  readonly nodes: readonly HostSpec[];
  readonly etcdHosts?: readonly HostSpec[];
  readonly objects: readonly KubernetesObject[];
  /** Whether to find every object that Muster has applied, which is slow. */
  readonly findDeclared?: boolean;
  /** The version that the list names. A control plane that runs another is asked which deprecated APIs are in use. */
  readonly version?: string;
  /** The files that the control planes' flags name. */
  readonly paths?: readonly string[];
  readonly virtualAddress?: string;
  /** Whether to report a run that is at work, and not wait for its scripts. */
  readonly besideARun?: boolean;
  readonly needsProbe: (worker: HostSpec, cluster: LiveCluster) => boolean;
  readonly run: Runner;
}

const probeScript = declareScript<
  ObjectInputs & {
    API_SECONDS: number;
    VERSION: Optional;
    IS_PRIMARY: boolean;
    /** The listed claims and volumes. */
    STORAGE: string[];
    FIND_DECLARED: boolean;
    PATHS: readonly string[];
    BESIDE_A_RUN: boolean;
    VIRTUAL_ADDRESS: Optional;
  },
  HostFact | ClusterFact | ProductionFact | "kubelet-certificate" | "missing-paths" | "run-in-progress"
>(__dirname, "probe.sh", 300);

const LOGINS_AT_ONCE = 32;
/** Long enough for a control plane that has just been booted. */
const API_WAIT_SECONDS = 90;

export function questionsOf(spec: Spec, { objects, empty }: Manifests): Omit<SurveyArgs, "needsProbe" | "run"> {
  const nodes = nodesOf(spec).filter(({ pending }) => !pending);
  const paths = controlPlaneFiles(spec.kubernetes.kubeadm.cluster).flatMap(({ onHost }) => onHost ?? []);
  const findDeclared = empty.length > 0;
  return {
    nodes,
    etcdHosts: etcdHostsOf(spec),
    objects,
    findDeclared,
    version: namedVersion(spec),
    paths,
    virtualAddress: spec.kubernetes.virtualAddress,
  };
}

/** A script of a killed run may end during a survey. What the other hosts reported before that is out of date. */
export async function survey(args: SurveyArgs): Promise<Survey> {
  let waited = false;
  const run: Runner = async (host, script) => {
    const facts = await args.run(host, script);
    waited ||= "waited" in facts;
    return facts;
  };
  const first = await surveyOnce({ ...args, run });
  return waited ? surveyOnce(args) : first;
}

async function surveyOnce(args: SurveyArgs): Promise<Survey> {
  const { nodes, etcdHosts = [], objects, findDeclared, version, paths = [], needsProbe, run } = args;
  const probes = new Map<string, Probe>();
  const answers = new Map<string, ApiServer>();
  // One in maintenance may go off at any moment, so it is the primary only if no other answers.
  const controlPlanes = nodes.filter(isControlPlane).sort((a, b) => Number(!!a.maintenance) - Number(!!b.maintenance));
  let cluster: LiveCluster | undefined;
  const limit = pLimit(LOGINS_AT_ONCE);

  const probe = async (host: HostSpec, apiSeconds: number, primary = controlPlanes[0]): Promise<void> => {
    const asked = host === primary ? objects : [];
    const script = probeScript({
      ...objectInputs(host, asked),
      API_SECONDS: apiSeconds,
      VERSION: version,
      IS_PRIMARY: host === primary,
      STORAGE: storageQueries(asked),
      FIND_DECLARED: !!findDeclared,
      PATHS: paths,
      BESIDE_A_RUN: !!args.besideARun,
      VIRTUAL_ADDRESS: isControlPlane(host) && args.virtualAddress,
    });
    answers.delete(host.name);
    const facts = await run(host, script).catch((error) => {
      probes.set(host.name, { fault: asMusterError(error).message });
    });
    if (!facts) return;
    probes.set(host.name, { facts: parseHostFacts(facts, Date.now()), expiry: parseExpiry(facts) });
    if (facts.nodes || facts["api-ready"]) answers.set(host.name, parseApiServer(facts));
    if (!facts.nodes || host !== primary) return;
    const live = parseLiveCluster(host.name, facts, objects);
    cluster = { ...live, data: await withCrdUse(live.data, objects, host, run) };
  };
  const probeAll = (hosts: readonly HostSpec[], apiSeconds = 0): Promise<unknown> =>
    Promise.all(hosts.map((host) => limit(probe, host, apiSeconds)));

  await probeAll(controlPlanes);
  const starting = controlPlanes.filter(({ name }) => {
    const { facts, expiry } = probes.get(name) ?? {};
    return facts?.apiFault !== undefined && !expiry?.controlPlane && !expiry?.kubelet;
  });
  if (answers.size === 0) await probeAll(starting, API_WAIT_SECONDS);

  // Only the first control plane was asked about the cluster. If it failed, ask the next one that answers.
  for (const host of controlPlanes) if (!cluster && answers.has(host.name)) await probe(host, API_WAIT_SECONDS, host);
  await probeAll(nodes.filter((host) => !isControlPlane(host) && (!cluster || needsProbe(host, cluster))));

  const isNew = ({ name }: HostSpec): boolean => probes.get(name)?.facts?.hasKubeletConf === false;
  const seen = nodes.filter(({ name }) => probes.get(name)?.facts);
  const [newHosts, seenControlPlanes] = [seen.filter(isNew), seen.filter(isControlPlane)];
  const linksFrom = (host: HostSpec): Promise<Link[]> => {
    const others = isNew(host) ? (isControlPlane(host) ? seen : seenControlPlanes) : newHosts;
    if (!isNew(host) && !isControlPlane(host)) return Promise.resolve([]);
    return tryLinks(host, others, run).catch((error) => {
      const fault = asMusterError(error).message;
      if (isNew(host)) probes.set(host.name, { fault });
      return [];
    });
  };
  const links = await Promise.all(seen.map((host) => limit(linksFrom, host)));
  // Muster does not manage the etcd of a cluster that another tool built.
  const etcdProbes = (cluster?.inherited ? [] : etcdHosts).map(
    async (host) => [host.name, await probeEtcd(host, run)] as const,
  );
  const etcd = new Map(await Promise.all(etcdProbes));
  links.push(await tryEtcdLinks(etcdHosts, etcd, seenControlPlanes, newHosts, run));
  return { probes, answers, cluster, links: links.flat(), etcd };
}
