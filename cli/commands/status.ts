import { Command } from "commander";
import { allProblems, MusterError } from "../../config/errors";
import { emptyPathFault, readManifests } from "../../config/manifests";
import { nodesOf, type Spec } from "../../config/spec";
import { type Status, statusOf } from "../../plan/kubernetes/status";
import { type SwarmStatus, swarmStatus } from "../../plan/swarm/status";
import { run } from "../../ssh/run";
import { surveyWorkloads } from "../../survey/kubernetes/workloads";
import { findCluster, LIST_ARGUMENT, probeSwarm, specOf } from "./live";
import { table } from "./table";

export const command = new Command("status")
  .description("show the list against the live cluster or Swarm, and exit with 1 if they differ")
  .argument(...LIST_ARGUMENT)
  .option("--json", "print the result as JSON")
  .action(async (file: string | undefined, { json }: { json?: boolean }) => {
    const { status, text } = await report(file).catch((error: unknown) => {
      if (json && error instanceof MusterError) return { status: { ok: false, errors: error.problems }, text: "" };
      throw error;
    });
    console.log(json ? JSON.stringify(status, null, 2) : text);
    if (!status.ok) process.exitCode = 1;
  });

async function report(file: string | undefined): Promise<{ status: { ok: boolean }; text: string }> {
  const spec = specOf(file);
  const [cluster, swarm] = await allProblems([
    nodesOf(spec).length > 0 ? probeKubernetes(spec) : undefined,
    probeSwarm(spec, "core").then((survey) => survey && swarmStatus(survey)),
  ]);
  const status = { ...cluster, swarm, ok: cluster?.ok !== false && swarm?.ok !== false };
  return { status, text: [cluster && describe(cluster), swarm && describeSwarm(swarm)].filter(Boolean).join("\n\n") };
}

async function probeKubernetes(spec: Spec): Promise<Status> {
  const manifests = readManifests(spec);
  const seen = await findCluster(spec, manifests.objects);
  return statusOf(spec, manifests, seen, await surveyWorkloads(seen.primary, run));
}

function describe({ ok, nodes, etcd, daemonSets, missingObjects, emptyPaths, removedSettings }: Status): string {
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
