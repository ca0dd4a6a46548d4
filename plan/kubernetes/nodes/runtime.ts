/** Which containerd and runc a host runs, and whether they suit its Kubernetes. */
import { gt, lt, major, satisfies } from "semver";
import { releaseOf } from "../../../config/releases/downloads";
import { minorOf, releaseFor } from "../../../config/releases/versions";
import type { Spec } from "../../../config/spec";
import type { HostFacts } from "../../../survey/host/facts";
import type { LiveNode } from "../../../survey/kubernetes/live-cluster";
import type { RuntimePart } from "../types";

/** For containerd 2, which asks its runtime for `runc features`. */
const OLDEST_RUNC = "1.1.0";

/**
 * Those that Muster installed or is told to, for a host that joins or is upgraded. Its containerd is listed even when it is current,
 * since its config names the version's pause image, and since an upgrade may have broken off before its restart.
 */
export function followingParts(spec: Spec, facts: HostFacts | undefined): RuntimePart[] {
  const { runc } = releaseOf(spec);
  return [
    ...(facts?.mustersContainerd || swapsContainerd(spec, facts) ? (["containerd"] as const) : []),
    ...(facts?.mustersRunc && gt(runc, facts.runcVersion ?? "0.0.0") ? (["runc"] as const) : []),
  ];
}

/** Whether containerd.version names another than the host has. */
export function swapsContainerd({ containerd: { version } }: Spec, facts: HostFacts | undefined): boolean {
  return version !== undefined && version !== facts?.containerdVersion;
}

/** The containerd that host.sh leaves on this host. */
export function containerdOn(spec: Spec, facts: HostFacts | undefined, follows = !!facts?.mustersContainerd): string {
  const kept = follows ? undefined : facts?.containerdVersion;
  return spec.containerd.version ?? kept ?? releaseOf(spec).containerd;
}

/** Why this containerd is too old for the listed Kubernetes. */
function tooOld({ kubernetes: { version } }: Spec, containerd: string): string | undefined {
  const { containerdRange } = releaseFor(version);
  if (satisfies(containerd, containerdRange)) return undefined;
  const needed = containerdRange.replace(/>=(\S+)/, "$1 or later").replace(/\^(\S+) \|\|/, "a 1.x from $1, or");
  return `containerd ${containerd} is too old for Kubernetes ${version}, which needs ${needed}.`;
}

/** For a host that is about to join or to be upgraded. */
export function* runtimeFaults(spec: Spec, facts: HostFacts): Generator<string> {
  const containerd = containerdOn(spec, facts);
  const fault = tooOld(spec, containerd);
  const setting = `containerd.version to ${releaseFor(spec.kubernetes.version).containerd}`;
  if (fault)
    yield `${fault} ${spec.containerd.version ? `Set ${setting}` : `Upgrade it, or set ${setting} and Muster installs that`}.`;
  if (major(containerd) >= 2 && minorOf(spec.kubernetes.version) < 24) {
    yield `containerd ${containerd} lacks CRI v1alpha2, which Kubernetes needs before 1.24. Set containerd.version to a 1.7 release.`;
  }
  if (major(containerd) >= 2 && !facts.mustersRunc && lt(facts.runcVersion ?? OLDEST_RUNC, OLDEST_RUNC)) {
    yield `runc ${facts.runcVersion} is too old for containerd ${containerd}. Upgrade it to ${OLDEST_RUNC} or later.`;
  }
}

/** By what a member's Node says. Before 1.35, an adopted node may run on any containerd. */
export function runningRuntimeFault(spec: Spec, node: LiveNode | undefined): string | undefined {
  if (!node?.containerdVersion || minorOf(spec.kubernetes.version) < 35) return undefined;
  return tooOld(spec, node.containerdVersion);
}
