import { Command } from "commander";
import { MusterError } from "../config/errors";
import { readManifests } from "../config/manifests";
import { type Status, statusOf } from "../plan/status";
import { run } from "../ssh/run";
import { surveyWorkloads } from "../survey/workloads";
import { findCluster, LIST_ARGUMENT, specOf } from "./live";
import { table } from "./table";

export function statusCommand(): Command {
  return new Command("status")
    .description("show the list against the live Kubernetes cluster, and exit with 1 if they differ")
    .argument(...LIST_ARGUMENT)
    .option("--json", "print the result as JSON")
    .action(async (file: string | undefined, { json }: { json?: boolean }) => {
      const status = await look(file).catch((error: unknown) => {
        if (json && error instanceof MusterError) return { ok: false, errors: error.problems };
        throw error;
      });
      console.log(json || !("nodes" in status) ? JSON.stringify(status, null, 2) : describe(status));
      if (!status.ok) process.exitCode = 1;
    });
}

async function look(file: string | undefined): Promise<Status> {
  const spec = specOf(file);
  const manifests = readManifests(spec);
  const seen = await findCluster(spec, manifests.objects);
  return statusOf(spec, manifests, seen, await surveyWorkloads(seen.lead, run));
}

function describe({ ok, nodes, etcd, daemonSets, missingObjects }: Status): string {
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
    ok ? "The cluster matches the list." : "The cluster differs from the list.",
  ].join("\n\n");
}
