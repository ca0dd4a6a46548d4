/** A status as people read it. */
import { emptyPathFault } from "../../../config/manifests";
import { printableLines } from "../../../config/text/terminal";
import type { Status } from "../../../plan/kubernetes/status";
import type { SwarmStatus } from "../../../plan/swarm/status";
import { table } from "../table";

/** `traffic` has, for each node that --probe tried, "ok" or its fault. `hosts` has what --hosts found on each. */
export type Probed = Status & {
  readonly traffic?: Readonly<Record<string, string>>;
  readonly hosts?: Readonly<Record<string, readonly string[]>>;
};

function describeHosts(hosts: NonNullable<Probed["hosts"]>): string {
  const lines = Object.entries(hosts).flatMap(([name, drift]) => drift.map((each) => `  ${name}: ${each}`));
  if (lines.length === 0) return `As Muster set them up: ${Object.keys(hosts).join(", ") || "no node"}`;
  return printableLines(
    ["Changed on hosts. With system.repair: true, pulumi up puts them right:", ...lines].join("\n"),
  );
}

function verdictOf({ ok, runInProgress }: Status): string {
  if (ok) return "The cluster matches the list.";
  return runInProgress
    ? "A pulumi up is in progress. The cluster does not match the list yet."
    : "The cluster differs from the list.";
}

function describeTraffic(traffic: Readonly<Record<string, string>>): string {
  const passed = Object.keys(traffic).filter((name) => traffic[name] === "ok");
  const faults = new Set(Object.values(traffic).filter((each) => each !== "ok"));
  return printableLines([`Pod traffic works on: ${passed.join(", ") || "no node"}`, ...faults].join("\n"));
}

export function describe(status: Probed): string {
  const { nodes, etcd, daemonSets, missingObjects, failing, emptyPaths, removedSettings, traffic, hosts } = status;
  const hasPools = nodes.some(({ pool }) => pool);
  const settings = Object.entries({ ...status.applications, ...status.settings }).map(([path, { ok, text }]) => [
    path,
    ok ? "ok" : "failing",
    text,
  ]);
  const nodeRows = nodes.map((node) => [
    ...[
      node.name,
      node.address,
      ...(hasPools ? [node.pool] : []),
      node.state,
      node.version,
      node.etcd,
      node.certificateDays,
    ],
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
    table([
      ["NODE", "ADDRESS", ...(hasPools ? ["POOL"] : []), "STATE", "VERSION", "ETCD", "CERTIFICATE DAYS", "DRIFT"],
      ...nodeRows,
    ]),
    ...(Object.keys(etcd).length > 0 ? [table([["ETCD", "STATE"], ...Object.entries(etcd)])] : []),
    table([["DAEMONSET", "POD", "NODES"], ...podRows]),
    ...(settings.length > 0 ? [table([["SETTING", "STATE", "DETAIL"], ...settings])] : []),
    ...(missingObjects.length > 0 ? [`Listed but missing: ${missingObjects.join(", ")}`] : []),
    ...(failing.length > 0 ? [printableLines(["Failing:", ...failing].join("\n  "))] : []),
    ...(traffic ? [describeTraffic(traffic)] : []),
    ...(hosts ? [describeHosts(hosts)] : []),
    ...emptyPaths.map(emptyPathFault),
    ...removedSettings,
    ...status.unknownKeys,
    verdictOf(status),
  ].join("\n\n");
}

export function describeSwarm({ ok, hosts, failing = [] }: SwarmStatus): string {
  const rows = hosts.map((host) => [
    ...[host.name, host.address, host.state, host.etcd, host.certificateDays],
    host.drift.join("; ") || undefined,
  ]);
  return [
    table([["SWARM HOST", "ADDRESS", "STATE", "ETCD", "CERTIFICATE DAYS", "DRIFT"], ...rows]),
    ...failing.map(printableLines),
    ok ? "The Swarm matches the list." : "The Swarm differs from the list. muster doctor names the cause of a fault.",
  ].join("\n\n");
}
