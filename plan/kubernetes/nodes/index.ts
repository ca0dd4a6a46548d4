/** The details of one node's plan, once its action is known. */
import { type KubernetesObject, objectId } from "../../../config/objects";
import { taintId } from "../../../config/schema/names";
import { type HostSpec, isControlPlane, type Spec } from "../../../config/spec";
import type { Survey } from "../../../survey/kubernetes";
import { ADOPTED } from "../../../survey/kubernetes/roster";
import { digest } from "../../digest";
import { renewalIsDue } from "../../membership/host-checks";
import { checksTraffic } from "../proof";
import { owesReboot, rollingUpdateFor } from "../rollout/updates";
import { lacksProxySettings } from "../settings/kube-proxy";
import { lacksNetworkSettings } from "../settings/network";
import type { Action, NodePlan, Wanted } from "../types";
import { hasWork, isJoining } from "../work";
import { isUp, roleOf } from "./action";
import { configDigest, hasCurrentRuntime, runtimeDigest, setupDigest } from "./digests";
import { followingParts } from "./runtime";
import { labelEdits, taintEdits, wantedLabels, wantedTaints } from "./scheduling";

/** The control plane of this name or, for a new cluster, the first. */
export function primaryOf({ hosts }: Spec, name: string | undefined): HostSpec {
  const primary = hosts.find((host) => (name ? host.name === name : isControlPlane(host)));
  if (!primary) throw new RangeError("a plan needs a control plane");
  return primary;
}

export function isDaemonSet({ kind, apiVersion }: KubernetesObject): boolean {
  return kind === "DaemonSet" && apiVersion.startsWith("apps/");
}

export function nodePlanner({ spec, manifests }: Wanted, survey: Survey): (host: HostSpec, action: Action) => NodePlan {
  const { cluster, probes, answers } = survey;
  const { version } = spec.kubernetes;
  const listed = manifests.objects.filter(isDaemonSet);
  const daemonSets = digest([...listed, ...manifests.network.filter(isDaemonSet)].map(digest).sort());
  const allExist = listed.every((object) => cluster?.objects.has(objectId(object)));
  const changesRoutes = lacksProxySettings(spec, cluster?.roster) || lacksNetworkSettings(spec, cluster?.roster);

  return (host, action) => {
    const { name } = host;
    const fresh = isJoining(action);
    const recorded = fresh ? undefined : cluster?.roster?.hosts.get(name);
    const live = fresh ? undefined : cluster?.nodes.get(name);
    const facts = probes.get(name)?.facts;
    const onRoster = (): boolean =>
      [...(cluster?.roster?.hosts ?? [])].some(
        ([other, { address }]) => other === name || address === host.internalAddress,
      );
    const stale = fresh && (onRoster() || !!cluster?.nodes.has(name));
    const common = { host, action, stale, recorded, facts };
    if (recorded && !live) return { ...common, awaited: false, entry: recorded, labelEdits: [], taintEdits: [] };

    // A member that is down is updated where possible, but the run does not wait for it.
    const down = recorded?.state === "member" && action !== "finish" && !isUp(live, spec);
    const mayUpdate = facts && action !== "hold" && action !== "adopt" && (!down || recorded.midTurn);
    const rollingUpdate = recorded && mayUpdate ? rollingUpdateFor(spec, host, recorded, answers) : undefined;
    const foreign = !fresh && (facts ? !facts.mark || facts.mark.origin === ADOPTED : recorded?.setup === ADOPTED);
    const reboots = !!rollingUpdate && !!recorded && owesReboot(spec, recorded);
    const reboot = recorded && !reboots ? recorded.reboot : spec.system.reboot?.id;
    // Only a rolling update changes the recorded version and config. Holding or adopting leaves the set-up as it is.
    const runs = {
      version: rollingUpdate === "upgrade" ? version : (recorded?.version ?? ((foreign && live?.version) || version)),
      config: recorded && (!rollingUpdate || foreign) ? recorded.config : configDigest(spec, host),
      ...(!rollingUpdate && recorded?.midTurn && { midTurn: true }),
      ...(reboot && { reboot }),
    };
    const untouched = foreign || action === "hold" || action === "adopt";
    const setup = foreign ? ADOPTED : untouched ? (recorded?.setup ?? "") : setupDigest(spec, host);
    const runtime = untouched && (recorded || !foreign) ? (recorded?.runtime ?? "") : runtimeDigest(spec, host);
    const setsUpInRollout =
      rollingUpdate !== undefined && action === "update" && !hasCurrentRuntime(spec, host, recorded?.runtime);

    const changes = !!rollingUpdate || changesRoutes || (hasWork({ action }) && action !== "adopt");
    const owesProof = checksTraffic(spec) && (!!recorded?.unproven || changes);
    const proves = owesProof && action !== "hold" && (!down || !!rollingUpdate);

    const labels = wantedLabels(host);
    const taints = wantedTaints(host, version);
    const pods = digest([daemonSets, labels, taints.map(digest).sort()]);
    const podsSeen = !fresh && !rollingUpdate && allExist && cluster?.roster?.pods.get(name) === pods;
    return {
      ...common,
      ...(setsUpInRollout && { action: "keep", setsUpInRollout }),
      rollingUpdate,
      ...(reboots && { reboots }),
      ...(host.maintenance && live && !(recorded?.maintenance && live.unschedulable) && { drains: true }),
      ...((fresh || (rollingUpdate === "upgrade" && !foreign)) && { following: followingParts(spec, facts) }),
      dueForRenewal: renewalIsDue(answers?.get(name)?.certificateDays),
      awaited: action !== "keep" && action !== "hold" && !down,
      proves,
      entry: {
        address: host.internalAddress,
        role: roleOf(host),
        state: "member",
        ...runs,
        setup,
        runtime,
        ...(owesProof && !proves && recorded?.unproven && { unproven: true }),
        ...(host.maintenance && recorded?.maintenance && { maintenance: true }),
        ...((host.retain ?? spec.retain) && { retain: true }),
        labels: Object.keys(labels).sort(),
        taints: taints.map(taintId).sort(),
      },
      labelEdits: labelEdits(labels, live?.labels ?? {}, recorded),
      // An interrupted drain leaves a cordon behind. A rolling update lifts its own.
      uncordons: !rollingUpdate && !host.maintenance && !recorded?.midTurn && live?.cordoned,
      // A node registers with its taints.
      taintEdits: taintEdits(taints, live?.taints ?? taints, recorded),
      podsDigest: podsSeen || action === "hold" || (down && !rollingUpdate) ? undefined : pods,
    };
  };
}
