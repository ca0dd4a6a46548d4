import { Command } from "commander";
import { allProblems, MusterError } from "../../config/errors";
import { emptyPathFault, readManifests } from "../../config/manifests";
import { nodesOf, type Spec } from "../../config/spec";
import { printableLines } from "../../config/text/terminal";
import { asFound } from "../../plan/kubernetes/inherited";
import { proofOf } from "../../plan/kubernetes/proof";
import { type Status, statusOf } from "../../plan/kubernetes/status";
import { type SwarmStatus, swarmStatus } from "../../plan/swarm/status";
import { run } from "../../ssh/run";
import { surveyWorkloads } from "../../survey/kubernetes/workloads";
import { prove } from "../hooks/proof";
import { findCluster, LIST_ARGUMENT, probeSwarm, specOf } from "./live";
import { table } from "./table";

export const command = new Command("status")
  .description("show the list against the live cluster or Swarm, and exit with 1 if they differ")
  .argument(...LIST_ARGUMENT)
  .option("--json", "print the result as JSON")
  .option("--probe", "also start a pod on every node, log in there, and check that it carries traffic")
  .action(async (file: string | undefined, { json, probe }: { json?: boolean; probe?: boolean }) => {
    const { status, text } = await report(file, probe).catch((error: unknown) => {
      if (json && error instanceof MusterError) return { status: { ok: false, errors: error.problems }, text: "" };
      throw error;
    });
    console.log(json ? JSON.stringify(status, null, 2) : text);
    if (!status.ok) process.exitCode = 1;
  });

async function report(file: string | undefined, probe = false): Promise<{ status: { ok: boolean }; text: string }> {
  const spec = specOf(file);
  const [cluster, swarm] = await allProblems([
    nodesOf(spec).length > 0 ? probeKubernetes(spec, probe) : undefined,
    probeSwarm(spec, "core").then((survey) => survey && swarmStatus(survey)),
  ]);
  const status = { ...cluster, swarm, ok: cluster?.ok !== false && swarm?.ok !== false };
  return { status, text: [cluster && describe(cluster), swarm && describeSwarm(swarm)].filter(Boolean).join("\n\n") };
}

/** `traffic` has, for each node that --probe tried, "ok" or its fault. */
type Probed = Status & { readonly traffic?: Readonly<Record<string, string>> };

/** The cluster is at rest, so there is little to wait for. */
const PROBE_SECONDS = 45;

async function probeKubernetes(spec: Spec, probe: boolean): Promise<Probed> {
  const manifests = readManifests(spec);
  const seen = await findCluster(spec, manifests.objects);
  const status = statusOf(spec, manifests, seen, await surveyWorkloads(seen.primary, run));
  if (!probe) return status;
  const working = status.nodes.filter(({ state }) => state === "Ready").map(({ name }) => name);
  const live = asFound(spec, seen.cluster);
  // Without a pod network, a node that counts as Ready can run no pod.
  const nodes = nodesOf(spec).filter(
    ({ name }) => working.includes(name) && seen.cluster.nodes.get(name)?.status === "ready",
  );
  const proof = proofOf(live, { purpose: "status", primary: seen.primary, nodes, working });
  const faults = await prove({ ...proof, seconds: Math.min(proof.seconds, PROBE_SECONDS) });
  const traffic = Object.fromEntries(nodes.map(({ name }) => [name, faults[name] ?? "ok"]));
  return { ...status, traffic, ok: status.ok && Object.keys(faults).length === 0 };
}

function describeTraffic(traffic: Readonly<Record<string, string>>): string {
  const passed = Object.keys(traffic).filter((name) => traffic[name] === "ok");
  const faults = new Set(Object.values(traffic).filter((each) => each !== "ok"));
  return printableLines([`Pod traffic works on: ${passed.join(", ") || "no node"}`, ...faults].join("\n"));
}

function describe(status: Probed): string {
  const { ok, nodes, etcd, daemonSets, missingObjects, failing, emptyPaths, removedSettings, traffic } = status;
  const nodeRows = nodes.map((node) => [
    ...[node.name, node.address, node.state, node.version, node.etcd, node.certificateDays],
    node.drift.join("; ") || undefined,
  ]);
  // Nodes in the same state share a row.
  const podRows = Object.entries(daemonSets).flatMap(([id, states]) =>
    [...new Set(Object.values(states))].map((state) => [
      id,
      state,
      Object.keys(states)
        .filter((name) => states[name] === state)
        .join(", "),
    ]),
  );
  return [
    table([["NODE", "ADDRESS", "STATE", "VERSION", "ETCD", "CERTIFICATE DAYS", "DRIFT"], ...nodeRows]),
    ...(Object.keys(etcd).length > 0 ? [table([["ETCD", "STATE"], ...Object.entries(etcd)])] : []),
    table([["DAEMONSET", "POD", "NODES"], ...podRows]),
    ...(missingObjects.length > 0 ? [`Listed but missing: ${missingObjects.join(", ")}`] : []),
    ...(failing.length > 0 ? [printableLines(["Failing:", ...failing].join("\n  "))] : []),
    ...(traffic ? [describeTraffic(traffic)] : []),
    ...emptyPaths.map(emptyPathFault),
    ...removedSettings,
    ok ? "The cluster matches the list." : "The cluster differs from the list.",
  ].join("\n\n");
}

export function describeSwarm({ ok, hosts }: SwarmStatus): string {
  const rows = hosts.map((host) => [
    ...[host.name, host.address, host.state, host.etcd, host.certificateDays],
    host.drift.join("; ") || undefined,
  ]);
  return [
    table([["SWARM HOST", "ADDRESS", "STATE", "ETCD", "CERTIFICATE DAYS", "DRIFT"], ...rows]),
    ok ? "The Swarm matches the list." : "The Swarm differs from the list. muster doctor names the cause of a fault.",
  ].join("\n\n");
}
