/** The order of a rolling update. */
import { minorOf } from "../../../config/releases/versions";
import type { RosterEntry } from "../../../survey/kubernetes/roster";
import { staleMembers } from "../../etcd/stacked";
import { swapsContainerd } from "../nodes/runtime";
import type { EtcdHostPlan, NodePlan, Plan, RuntimePart, StaleMember } from "../types";
import { inUpdateOrder } from "./updates";

/** What a node does to itself. on-node.sh has a case for each. */
export type NodePart =
  "download" | "settings" | "cluster" | "node" | "checkpoint" | "kubelet" | "renew" | "reboot" | "rebooted";

export type Task =
  | { readonly part: NodePart; readonly node: NodePlan }
  /** What the primary control plane does for a node. `stale` members are dropped first. */
  | { readonly part: "begin" | "drain" | "finish"; readonly node: NodePlan; readonly stale: readonly StaleMember[] }
  | { readonly part: "set-up"; readonly node: NodePlan; readonly following?: readonly RuntimePart[] }
  | { readonly part: "keys"; readonly node: NodePlan; readonly file: string }
  | { readonly part: "kube-proxy"; readonly node: Pick<NodePlan, "host"> }
  | { readonly part: "secrets"; readonly node: Pick<NodePlan, "host"> }
  | { readonly part: "etcd"; readonly node: EtcdHostPlan };

/** Stages run one after another. Within one, `atOnce` jobs run together, and each job's tasks run in order. */
export interface Stage<T> {
  readonly atOnce: number;
  readonly jobs: readonly (readonly T[])[];
}

const DOWNLOADS_AT_ONCE = 16;

export function rolloutStages(plan: Plan): Stage<Task>[] {
  const { controlPlanes, workers } = inUpdateOrder(plan.nodes);
  const upgrading = [...controlPlanes, ...workers].filter(({ rollingUpdate }) => rollingUpdate === "upgrade");
  const keys = [...encryptionStages(plan)];
  // A worker that has a member of an etcd must not reboot beside another.
  const risksQuorum = workers.some(({ host, reboots }) => reboots && host.roles.some((role) => role.endsWith("etcd")));
  return [
    // First, so that a missing download stops the run before anything has changed.
    { atOnce: DOWNLOADS_AT_ONCE, jobs: upgrading.map((node) => [{ part: "download", node }]) },
    { atOnce: 1, jobs: plan.etcd.hosts.filter(({ upgrades }) => upgrades).map((node) => [{ part: "etcd", node }]) },
    // The API servers read the keys only while they have the flag for them.
    ...(plan.encryption?.keyId ? [] : keys),
    { atOnce: 1, jobs: controlPlanes.map((node, index) => [...tasksOf(plan, node, index === 0)]) },
    {
      atOnce: risksQuorum ? 1 : plan.spec.kubernetes.maxUnavailable,
      jobs: workers.map((node) => [...tasksOf(plan, node, false)]),
    },
    ...(plan.encryption?.keyId ? keys : []),
    ...(plan.kubeProxy ? [onPrimary(plan, "kube-proxy")] : []),
  ];
}

function onPrimary({ primary }: Plan, part: "kube-proxy" | "secrets"): Stage<Task> {
  return { atOnce: 1, jobs: [[{ part, node: { host: primary } }]] };
}

function* encryptionStages(plan: Plan): Generator<Stage<Task>> {
  const phases = plan.encryption?.phases ?? [];
  for (const files of phases) {
    if (files === phases.at(-1)) yield onPrimary(plan, "secrets");
    const jobs = plan.nodes.flatMap((node): Task[][] => {
      const file = files.get(node.host.name);
      return file ? [[{ part: "keys", node, file }]] : [];
    });
    yield { atOnce: 1, jobs };
  }
}

/** A restart of the kubelet or of containerd leaves the pods running, so only an upgrade or a reboot drains the node. */
function* tasksOf(plan: Plan, node: NodePlan, first: boolean): Generator<Task> {
  const { rollingUpdate, following = [] } = node;
  const own = (...parts: NodePart[]): Task[] => parts.map((part) => ({ part, node }));
  yield { part: "begin", node, stale: first ? staleMembers(plan) : [] };
  // Set up first, as kubeadm may pull from a new registry. But a new containerd can lose pods, so it awaits the drain.
  if (node.setsUpInRollout && !(following.length > 0 && swapsContainerd(plan.spec, node.facts))) {
    yield { part: "set-up", node };
  }
  if (rollingUpdate === "reconfigure") {
    yield* own("settings");
  } else if (rollingUpdate === "upgrade") {
    yield* own(first ? "cluster" : "node");
    yield { part: "drain", node, stale: [] };
    if (following.length > 0) yield { part: "set-up", node, following };
    yield* own("kubelet");
  }
  if (node === inUpdateOrder(plan.nodes).controlPlanes.at(-1) && mayBringEtcd36(node)) yield* own("checkpoint");
  // The steps above renew only the certificates of the pods that they change.
  if (rollingUpdate === "renew" || node.dueForRenewal) yield* own("renew");
  if (node.reboots) {
    if (rollingUpdate !== "upgrade") yield { part: "drain", node, stale: [] };
    yield* own("reboot", "rebooted");
  }
  yield { part: "finish", node, stale: [] };
}

/** It comes with Kubernetes 1.34, or with a tag that the list names. */
function mayBringEtcd36({ recorded, entry, changes = [] }: NodePlan): boolean {
  const upgrades = minorOf(recorded?.version ?? "") < 34 && minorOf(entry.version) === 34;
  return upgrades || changes.some(({ path }) => path.endsWith("etcd.local.imageTag"));
}

/** What the roster holds for a node while it is updated or, with `finished`, afterwards. */
export function entryDuring(node: NodePlan, finished: boolean): Partial<RosterEntry> {
  const { entry, recorded, setsUpInRollout, proves } = node;
  // A set-up that was interrupted matches no digest, so it is done again even if the edit is undone.
  const runtime = setsUpInRollout && { runtime: finished ? entry.runtime : "" };
  const { version, config, reboot } = entry;
  const progress = finished ? { version, config, reboot, midTurn: undefined } : { midTurn: true };
  return { ...recorded, ...progress, ...runtime, ...(finished && proves && { unproven: true }) };
}
