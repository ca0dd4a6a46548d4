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
 * The programs that Muster installs in a join or an upgrade. containerd is included even if it is current: its config
 * names the version's pause image, and an earlier upgrade may have been interrupted before restarting it.
 */
export function followingParts(spec: Spec, facts: HostFacts | undefined): RuntimePart[] {
  const { runc } = releaseOf(spec);
  return [
    ...(facts?.mustersContainerd || swapsContainerd(spec, facts) ? (["containerd"] as const) : []),
    ...(facts?.mustersRunc && gt(runc, facts.runcVersion ?? "0.0.0") ? (["runc"] as const) : []),
  ];
}

export function swapsContainerd({ containerd: { version } }: Spec, facts: HostFacts | undefined): boolean {
  return version !== undefined && version !== facts?.containerdVersion;
}

/** The containerd that prepare.sh leaves on this host. */
export function containerdOn(spec: Spec, facts: HostFacts | undefined, follows = !!facts?.mustersContainerd): string {
  const kept = follows ? undefined : facts?.containerdVersion;
  return spec.containerd.version ?? kept ?? releaseOf(spec).containerd;
}

function tooOldFault({ kubernetes: { version } }: Spec, containerd: string): string | undefined {
  const { containerdRange } = releaseFor(version);
  if (satisfies(containerd, containerdRange)) return undefined;
  const needed = containerdRange.replace(/>=(\S+)/, "$1 or later").replace(/\^(\S+) \|\|/, "a 1.x from $1, or");
  return `containerd ${containerd} is too old for Kubernetes ${version}, which needs ${needed}.`;
}

export function* runtimeFaults(spec: Spec, facts: HostFacts): Generator<string> {
  const containerd = containerdOn(spec, facts);
  const fault = tooOldFault(spec, containerd);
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

/** Goes by the Node's own report. Before 1.35, an adopted node may run on any containerd. */
export function runningRuntimeFault(spec: Spec, node: LiveNode | undefined): string | undefined {
  if (!node?.containerdVersion || minorOf(spec.kubernetes.version) < 35) return undefined;
  return tooOldFault(spec, node.containerdVersion);
}
