/** Which rolling update each node needs, and what rules one out. */
import { coerce, gt, lt, valid } from "semver";
import { minorOf } from "../../../config/releases/versions";
import { describeHost, type HostSpec, isControlPlane, type Spec } from "../../../config/spec";
import type { Survey } from "../../../survey/kubernetes";
import type { LiveCluster, LiveNode } from "../../../survey/kubernetes/live-cluster";
import { ADOPTED, type RosterEntry } from "../../../survey/kubernetes/roster";
import { isDown } from "../../etcd/stacked";
import { aboutHost, renewalIsDue } from "../../membership/host-checks";
import type { Findings } from "../../membership/types";
import { nameList } from "../../words";
import { configDigest, hasCurrentRuntime } from "../nodes/digests";
import { containerdOn, runningRuntimeFault, runtimeFaults } from "../nodes/runtime";
import { cgroupFaults } from "../nodes/waivers";
import type { NodePlan, RollingUpdate } from "../types";
import { isJoining } from "../work";
import { removedApiWarnings, removedProxyGates, removedSettings } from "./removed-features";

export function owesReboot({ system: { reboot } }: Spec, entry: RosterEntry): boolean {
  return reboot !== undefined && reboot.id !== entry.reboot;
}

export function rollingUpdateFor(
  spec: Spec,
  host: HostSpec,
  entry: RosterEntry,
  answers?: Survey["answers"],
): RollingUpdate | undefined {
  return updateFor(spec, host, entry, answers) ?? (owesReboot(spec, entry) ? "reboot" : undefined);
}

function updateFor(
  spec: Spec,
  host: HostSpec,
  entry: RosterEntry,
  answers: Survey["answers"],
): RollingUpdate | undefined {
  const due = renewalIsDue(answers?.get(host.name)?.certificateDays);
  if (entry.setup === ADOPTED) {
    if (isBehind(entry, spec.kubernetes.version)) return "upgrade";
    if (due || (entry.midTurn && isControlPlane(host))) return "renew";
    return entry.midTurn ? "resume" : undefined;
  }
  if (entry.version !== spec.kubernetes.version) return "upgrade";
  if (entry.config !== configDigest(spec, host) || entry.midTurn) return "reconfigure";
  if (due) return "renew";
  return hasCurrentRuntime(spec, host, entry.runtime) ? undefined : "runtime";
}

function isBehind({ version }: RosterEntry, than: string): boolean {
  return lt(coerce(version) ?? than, than);
}

/** A control plane that its last update left down goes first. */
export function inUpdateOrder(nodes: readonly NodePlan[]): { controlPlanes: NodePlan[]; workers: NodePlan[] } {
  const due = nodes.filter(({ rollingUpdate }) => rollingUpdate !== undefined);
  return {
    controlPlanes: due.filter(({ host }) => isControlPlane(host)).sort((a, b) => Number(isDown(b)) - Number(isDown(a))),
    workers: due.filter(({ host }) => !isControlPlane(host)),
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
  // New settings would overwrite those that an adopted node came with, which Muster does not know.
  const adopted = outdated.filter(({ entry }) => spec.inherited || entry.setup === ADOPTED);
  if (adopted.length > 0) {
    const remedy = spec.inherited ? "and make it with kubeadm" : "or first remove each and add it back";
    yield `${nameList(adopted)}: keep the kubelet's and the control plane's settings that they were adopted with. Undo that change, ${remedy}.`;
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

function* upgradeFaults(spec: Spec, { facts, entry }: NodePlan, live: LiveNode | undefined): Generator<string> {
  if (!facts) return;
  yield* cgroupFaults(spec, facts);
  if (entry.setup !== ADOPTED) return yield* runtimeFaults(spec, facts);
  const fault = runningRuntimeFault(spec, live);
  if (fault) yield `${fault} It was adopted with it, so upgrade it yourself.`;
}

/** Whether the members and the settings suit the listed version. What a run leaves unchanged gets only a warning. */
export function versionChecks(spec: Spec, nodes: readonly NodePlan[], survey: Survey): Findings {
  const { cluster } = survey;
  const { refusals, warnings }: Findings = { refusals: [], warnings: [] };
  for (const node of nodes) {
    const { host, facts } = node;
    const live = cluster?.nodes.get(host.name);
    if (node.rollingUpdate === "upgrade") {
      refusals.push(...aboutHost(host, upgradeFaults(spec, node, live)));
    } else if (facts && node.setsUpInRollout && containerdOn(spec, facts, false) !== facts.containerdVersion) {
      refusals.push(...aboutHost(host, runtimeFaults(spec, facts)));
    } else if (node.recorded?.version === spec.kubernetes.version) {
      const fault = runningRuntimeFault(spec, live);
      if (fault) warnings.push(`${describeHost(host)}: ${fault} Upgrade it, or set containerd.version.`);
    }
  }
  const upgrades = nodes.some(({ rollingUpdate }) => rollingUpdate === "upgrade");
  const readsSettings =
    upgrades || nodes.some((node) => isJoining(node.action) || node.rollingUpdate === "reconfigure");
  const running = cluster && (cluster.kubeadm.kubernetesVersion ?? spec.kubernetes.version);
  (readsSettings ? refusals : warnings).push(...removedSettings(spec, running), ...removedProxyGates(spec, cluster));
  if (upgrades) warnings.push(...removedApiWarnings(spec, survey));
  return { refusals, warnings };
}
