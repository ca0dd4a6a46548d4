/** Labels and taints. Muster removes only those that it once set. */
import { releaseFor } from "../../../config/releases/versions";
import { formatTaint, parseTaint, type Taint, taintId } from "../../../config/schema/names";
import { type HostSpec, isControlPlane } from "../../../config/spec";
import type { LiveNode } from "../../../survey/kubernetes/live-cluster";
import type { RosterEntry } from "../../../survey/kubernetes/roster";

export function wantedLabels(host: HostSpec): Record<string, string> {
  return { ...(host.roles.includes("worker") && { "node-role.kubernetes.io/worker": "" }), ...host.labels };
}

/** A control plane that is also a worker goes without kubeadm's taint. */
export function wantedTaints(host: HostSpec, version: string): Taint[] {
  const keys = isControlPlane(host) && !host.roles.includes("worker") ? releaseFor(version).controlPlaneTaints : [];
  const taints = [...keys.map((key) => ({ key, effect: "NoSchedule" })), ...host.taints.map(parseTaint)];
  return [...new Map(taints.map((taint) => [taintId(taint), taint])).values()];
}

export function labelEdits(wanted: Record<string, string>, live: LiveNode["labels"], owned?: RosterEntry): string[] {
  const set = Object.entries(wanted).filter(([key, value]) => live[key] !== value);
  const dropped = (owned?.labels ?? []).filter((key) => !Object.hasOwn(wanted, key) && Object.hasOwn(live, key));
  return [...set.map(([key, value]) => `${key}=${value}`), ...dropped.map((key) => `${key}-`)];
}

export function taintEdits(wanted: readonly Taint[], live: readonly Taint[], owned?: RosterEntry): string[] {
  const set = wanted.map(formatTaint).filter((taint) => !live.map(formatTaint).includes(taint));
  const dropped = (owned?.taints ?? []).filter(
    (id) => !wanted.map(taintId).includes(id) && live.map(taintId).includes(id),
  );
  return [...set, ...dropped.map((id) => `${id}-`)];
}
