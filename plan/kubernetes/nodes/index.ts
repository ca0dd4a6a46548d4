/** The details of one node's plan, once its action is known. */
import { type KubernetesObject, objectId } from "../../../config/manifests";
import { taintId } from "../../../config/schema/names";
import type { HostSpec } from "../../../config/spec";
import type { Survey } from "../../../survey/kubernetes";
import { ADOPTED } from "../../../survey/kubernetes/roster";
import { digest } from "../../digest";
import { renewalIsDue } from "../../membership/host-checks";
import { rollingUpdateFor } from "../rollout/updates";
import type { Action, NodePlan, Wanted } from "../types";
import { isUp, roleOf } from "./action";
import { configDigest, hasCurrentRuntime, runtimeDigest, setupDigest } from "./digests";
import { followingParts } from "./runtime";
import { labelEdits, taintEdits, wantedLabels, wantedTaints } from "./scheduling";

export function isDaemonSet({ kind, apiVersion }: KubernetesObject): boolean {
  return kind === "DaemonSet" && apiVersion.startsWith("apps/");
}

export function nodePlanner({ spec, manifests }: Wanted, survey: Survey): (host: HostSpec, action: Action) => NodePlan {
  const { cluster, probes, answers } = survey;
  const { version } = spec.kubernetes;
  const listed = manifests.objects.filter(isDaemonSet);
  const daemonSets = digest([...listed, ...manifests.network.filter(isDaemonSet)].map(digest).sort());
  const allExist = listed.every((object) => cluster?.objects.has(objectId(object)));

  return (host, action) => {
    const { name } = host;
    const fresh = action === "init" || action === "join";
    const recorded = fresh ? undefined : cluster?.roster?.hosts.get(name);
    const live = fresh ? undefined : cluster?.nodes.get(name);
    const facts = probes.get(name)?.facts;
    const known =
      fresh &&
      [...(cluster?.roster?.hosts ?? [])].some(
        ([other, { address }]) => other === name || address === host.internalAddress,
      );
    const stale = known || (fresh && !!cluster?.nodes.has(name));
    const common = { host, action, stale, recorded, facts };
    if (recorded && !live) return { ...common, awaited: false, entry: recorded, labelEdits: [], taintEdits: [] };

    // A member that is down gets what it can take, but nothing waits for it.
    const down = recorded?.state === "member" && action !== "finish" && !isUp(live, spec);
    const mayUpdate = facts && action !== "hold" && action !== "adopt" && (!down || recorded.midTurn);
    const rollingUpdate = recorded && mayUpdate ? rollingUpdateFor(spec, host, recorded, answers) : undefined;
    const foreign = !fresh && (facts ? !facts.mark || facts.mark.origin === ADOPTED : recorded?.setup === ADOPTED);
    // Only a turn changes what a member runs. Only an update changes its set-up, and an adoption is none.
    const runs = {
      version: rollingUpdate === "upgrade" ? version : (recorded?.version ?? ((foreign && live?.version) || version)),
      config: recorded && (!rollingUpdate || foreign) ? recorded.config : configDigest(spec, host),
      ...(!rollingUpdate && recorded?.midTurn && { midTurn: true }),
    };
    const untouched = foreign || action === "hold" || action === "adopt";
    const setup = foreign ? ADOPTED : untouched ? (recorded?.setup ?? "") : setupDigest(spec);
    const runtime = untouched && (recorded || !foreign) ? (recorded?.runtime ?? "") : runtimeDigest(spec);
    const setsUpInRollout =
      rollingUpdate !== undefined && action === "update" && !hasCurrentRuntime(spec, recorded?.runtime);

    const labels = wantedLabels(host);
    const taints = wantedTaints(host, version);
    const pods = digest([daemonSets, labels, taints.map(digest).sort()]);
    const podsSeen = !fresh && !rollingUpdate && allExist && cluster?.roster?.pods.get(name) === pods;
    return {
      ...common,
      ...(setsUpInRollout && { action: "keep", setsUpInRollout }),
      rollingUpdate,
      ...((fresh || (rollingUpdate === "upgrade" && !foreign)) && { following: followingParts(spec, facts) }),
      dueForRenewal: renewalIsDue(answers?.get(name)?.certificateDays),
      awaited: action !== "keep" && action !== "hold" && !down,
      entry: {
        address: host.internalAddress,
        role: roleOf(host),
        state: "member",
        ...runs,
        setup,
        runtime,
        ...((host.retain ?? spec.retain) && { retain: true }),
        labels: Object.keys(labels).sort(),
        taints: taints.map(taintId).sort(),
      },
      labelEdits: labelEdits(labels, live?.labels ?? {}, recorded),
      // A run that broke off in a drain left it so. A turn lifts its own cordon.
      uncordons: !rollingUpdate && !recorded?.midTurn && live?.cordoned,
      // A node registers with its taints.
      taintEdits: taintEdits(taints, live?.taints ?? taints, recorded),
      podsDigest: podsSeen || action === "hold" || (down && !rollingUpdate) ? undefined : pods,
    };
  };
}
