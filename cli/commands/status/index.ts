import { Command } from "commander";
import { withKubeadmCheck } from "../../../components/kubernetes/init/check-settings";
import { knownManifests, surveyListed } from "../../../components/kubernetes/manifests/listed";
import { compareHosts } from "../../../components/kubernetes/prepare/drift";
import { prove } from "../../../components/kubernetes/proof/prove";
import { allProblems, asMusterError, MusterError } from "../../../config/errors";
import { type Manifests, readManifests } from "../../../config/manifests";
import { gatherManifests } from "../../../config/sources";
import { type HostSpec, nodesOf, type Spec } from "../../../config/spec";
import { asFound } from "../../../plan/kubernetes/inherited";
import { proofOf } from "../../../plan/kubernetes/proof";
import { type Status, statusOf } from "../../../plan/kubernetes/status";
import { containerFaults } from "../../../plan/swarm/listed-containers";
import { type SwarmStatus, swarmStatus } from "../../../plan/swarm/status";
import { run } from "../../../ssh/run";
import { listBackups } from "../../../survey/kubernetes/backups";
import type { LiveCluster } from "../../../survey/kubernetes/live-cluster";
import { surveyWorkloads } from "../../../survey/kubernetes/workloads";
import { surveyContainers } from "../../../survey/swarm/containers";
import { findCluster, LIST_ARGUMENT, probeSwarm, specOf } from "../live";
import { describe, describeSwarm, type Probed } from "./text";

type Options = Partial<Record<"json" | "probe" | "hosts" | "unlessRunning", boolean>>;
type Report = { status: { ok: boolean; runInProgress?: boolean }; text: string };

export const command = new Command("status")
  .description("show the list against the live cluster or Swarm, and exit with 1 if they differ")
  .argument(...LIST_ARGUMENT)
  .option("--json", "print the result as JSON")
  .option("--probe", "also start a pod on every node, log in there, and check that it carries traffic")
  .option("--hosts", "also log in to every node, and show the files, units and kernel settings that someone changed")
  .option("--unless-running", "exit with 0 while a pulumi up is at work on the cluster")
  .action(async (file: string | undefined, options: Options) => {
    const { status, text } = await report(file, options).catch((error: unknown): Report => {
      if (!options.json || !(error instanceof MusterError)) throw error;
      const failed = { ok: false, errors: error.problems };
      return { status: failed, text: "" };
    });
    console.log(options.json ? JSON.stringify(status, null, 2) : text);
    if (!status.ok && !(options.unlessRunning && status.runInProgress)) process.exitCode = 1;
  });

async function report(file: string | undefined, options: Options): Promise<Report> {
  const spec = specOf(file);
  const [cluster, swarm] = await allProblems([
    nodesOf(spec).length > 0 ? ofKubernetes(spec, options) : undefined,
    ofSwarm(spec),
  ]);
  const status = { ...cluster, swarm, ok: cluster?.ok !== false && swarm?.ok !== false };
  return { status, text: [cluster && describe(cluster), swarm && describeSwarm(swarm)].filter(Boolean).join("\n\n") };
}

async function ofSwarm(spec: Spec): Promise<SwarmStatus | undefined> {
  const survey = await probeSwarm(spec, "core");
  if (!survey) return undefined;
  const status = swarmStatus(survey);
  const manager = survey.layout.managers.find((host) => survey.hasPrimary(host));
  if (!manager || Object.keys(spec.swarm.containers).length === 0) return status;
  const failing = containerFaults(await surveyContainers(survey.layout, manager, run)).map(({ fault }) => fault);
  return { ...status, failing, ok: status.ok && failing.length === 0 };
}

async function ofKubernetes(spec: Spec, options: Options): Promise<Probed> {
  const unread: string[] = [];
  // A chart's server that is down must not hide the cluster's state.
  const gather = (found: Spec): Promise<Manifests> =>
    gatherManifests(found).catch((error: unknown) => {
      unread.push(...asMusterError(error).problems);
      return readManifests(found);
    });
  const take = ({ objects }: Manifests): ReturnType<typeof findCluster> => findCluster(spec, objects, true);
  const { manifests, survey } = await surveyListed(spec, await knownManifests(spec, gather), take, gather);
  const seen = await withKubeadmCheck(spec, survey, run);
  const [workloads, backups] = await Promise.all([
    surveyWorkloads(seen.primary, run),
    spec.backups && listBackups(seen.primary, run),
  ]);
  const status = statusOf(spec, manifests, seen, workloads, backups);
  const hosts = options.hosts ? await driftOf(spec, seen.cluster) : undefined;
  const traffic = options.probe ? await trafficOf(spec, seen, status) : undefined;
  const isWell =
    Object.values(hosts ?? {}).flat().length === 0 && Object.values(traffic ?? {}).every((each) => each === "ok");
  return {
    ...status,
    failing: [...unread, ...status.failing],
    hosts,
    traffic,
    ok: status.ok && isWell && unread.length === 0,
  };
}

async function driftOf(spec: Spec, cluster: LiveCluster): Promise<Probed["hosts"]> {
  const found = [...(await compareHosts(spec, cluster, run))];
  return Object.fromEntries(
    found.map(([name, drift]) => [name, Array.isArray(drift) ? drift.map(({ text }) => text) : [drift.message]]),
  );
}

/** The cluster is at rest, so there is little to wait for. */
const PROBE_SECONDS = 45;

async function trafficOf(
  spec: Spec,
  { cluster, primary }: { cluster: LiveCluster; primary: HostSpec },
  status: Status,
): Promise<Probed["traffic"]> {
  const working = status.nodes.filter(({ state }) => state === "Ready").map(({ name }) => name);
  // Without a pod network, a node that counts as Ready can run no pod.
  const nodes = nodesOf(spec).filter(
    ({ name }) => working.includes(name) && cluster.nodes.get(name)?.status === "ready",
  );
  const proof = proofOf(asFound(spec, cluster), { purpose: "status", primary, nodes, working });
  const faults = await prove({ ...proof, seconds: Math.min(proof.seconds, PROBE_SECONDS) }, run, (warning) =>
    console.error(`warning: ${warning}`),
  );
  return Object.fromEntries(nodes.map(({ name }) => [name, faults[name] ?? "ok"]));
}
