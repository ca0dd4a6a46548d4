/** Changes that reach the members one after another: upgrades, settings, certificates and the runtime. */
import { coerce, gt, lt, valid } from "semver";
import { minorOf } from "../../../config/releases/versions";
import { type HostSpec, isControlPlane, type Spec } from "../../../config/spec";
import type { Survey } from "../../../survey/kubernetes";
import type { LiveCluster } from "../../../survey/kubernetes/live-cluster";
import { ADOPTED, type RosterEntry } from "../../../survey/kubernetes/roster";
import { isDown } from "../../etcd/stacked";
import { renewalIsDue } from "../../membership/host-checks";
import { nameList } from "../../words";
import { configDigest, hasCurrentRuntime } from "../nodes/digests";
import type { NodePlan, RollingUpdate } from "../types";

/** The turn that a node is owed, given what the roster says that it runs. */
export function rollingUpdateFor(
  spec: Spec,
  host: HostSpec,
  entry: RosterEntry,
  answers?: Survey["answers"],
): RollingUpdate | undefined {
  const due = renewalIsDue(answers?.get(host.name)?.certificateDays);
  if (entry.setup === ADOPTED) {
    if (isBehind(entry, spec.kubernetes.version)) return "upgrade";
    return due || (entry.midTurn && isControlPlane(host)) ? "renew" : undefined;
  }
  if (entry.version !== spec.kubernetes.version) return "upgrade";
  if (entry.config !== configDigest(spec, host) || entry.midTurn) return "reconfigure";
  if (due) return "renew";
  return hasCurrentRuntime(spec, entry.runtime) ? undefined : "runtime";
}

function isBehind({ version }: RosterEntry, than: string): boolean {
  return lt(coerce(version) ?? than, than);
}

/** Control planes one at a time, any that its last turn left down first, and then the workers. */
export function inUpdateOrder(nodes: readonly NodePlan[]): { controlPlanes: NodePlan[]; workers: NodePlan[] } {
  const owed = nodes.filter(({ rollingUpdate }) => rollingUpdate !== undefined);
  return {
    controlPlanes: owed
      .filter(({ host }) => isControlPlane(host))
      .sort((a, b) => Number(isDown(b)) - Number(isDown(a))),
    workers: owed.filter(({ host }) => !isControlPlane(host)),
  };
}

export function* updateRefusals(spec: Spec, nodes: readonly NodePlan[], cluster: LiveCluster): Generator<string> {
  const wanted = spec.kubernetes.version;
  const live = valid(cluster.kubeadm.kubernetesVersion) ? String(cluster.kubeadm.kubernetesVersion) : wanted;
  const members = nodes.filter(({ recorded }) => recorded !== undefined);
  const outdated = members.filter(({ host, recorded }) => recorded?.config !== configDigest(spec, host));

  if (lt(wanted, live)) {
    yield `kubernetes.version: ${wanted} is older than the cluster's ${live}, and Kubernetes has no downgrade. Set it to ${live}.`;
    return;
  }
  if (minorOf(wanted) > minorOf(live) + 1) {
    yield `kubernetes.version: ${wanted} skips a minor version after the cluster's ${live}. Go to v1.${minorOf(live) + 1} first.`;
    return;
  }
  // New settings would replace those that the node's builder gave it, which Muster does not know.
  const fixed = outdated.filter(({ entry }) => spec.inherited || entry.setup === ADOPTED);
  if (fixed.length > 0) {
    const remedy = spec.inherited ? "and make it with kubeadm" : "or first remove each and add it back";
    yield `${nameList(fixed)}: keep the kubelet's and the control plane's settings that they were adopted with. Undo that change, ${remedy}.`;
    return;
  }
  const onDocker = nodes.filter(({ host, action }) => action !== "join" && cluster.nodes.get(host.name)?.onDockershim);
  if (minorOf(wanted) >= 24 && minorOf(live) < 24 && onDocker.length > 0) {
    yield `kubernetes.version: ${nameList(onDocker)} run on Docker, which Kubernetes cannot drive from 1.24 on. At ${live}, move each to containerd: delete its line, run pulumi up, add it back and run pulumi up.`;
  }
  const behind = members.filter(({ recorded }) => recorded && isBehind(recorded, live));
  if (gt(wanted, live) && behind.length > 0) {
    yield `kubernetes.version: ${nameList(behind)} must reach ${live} before the cluster goes on. Run pulumi up at ${live} first, or delete their lines.`;
  }
  const { controlPlanes } = inUpdateOrder(nodes);
  if (controlPlanes.some((node) => node.rollingUpdate === "upgrade" && outdated.includes(node))) {
    yield "kubernetes.version: changes together with the settings of the kubelet or the control plane. Make one change, run pulumi up, and then make the other.";
  }
  const down = nodes.filter((node) => isDown(node) && !(node.recorded?.midTurn && node.rollingUpdate));
  if (down.length > 0 && controlPlanes.length > 0) {
    yield `${nameList(down)}: is down, and restarting another control plane for this change could stop etcd. Bring it back first, or delete its line if it is gone for good.`;
  }
}
