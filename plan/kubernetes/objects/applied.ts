/** Which listed objects a run adds or changes, by the digests that the roster keeps. */
import { type KubernetesObject, objectId } from "../../../config/objects";
import { treeOf } from "../../../config/text/tree";
import type { LiveCluster } from "../../../survey/kubernetes/live-cluster";
import { digest } from "../../digest";

/**
 * "unrecorded" is an object that exists, in a cluster whose roster has no digests yet.
 * "finished" is a Job that has ended, and deletes itself.
 */
export type ObjectState = "changed" | "unrecorded" | "unchanged" | "finished";

/** Short, since one field of the roster holds them all. A Secret's values are left out, so that nobody can guess them. */
export function objectDigest(object: KubernetesObject): string {
  const shown =
    object.kind === "Secret" ? [objectId(object), Object.keys(object), Object.keys(object.metadata)] : object;
  return digest(shown).slice(0, 8);
}

export function isWorkload(object: KubernetesObject): boolean {
  return /^((Deployment|StatefulSet)\.apps|Job\.batch)\//.test(objectId(object));
}

export function deletesItself(object: KubernetesObject): boolean {
  return isWorkload(object) && typeof treeOf(object.spec).ttlSecondsAfterFinished === "number";
}

/** By ID. */
export function objectStates(listed: readonly KubernetesObject[], cluster?: LiveCluster): Map<string, ObjectState> {
  const applied = cluster?.roster?.applied && new Set(cluster.roster.applied);
  const stateOf = (object: KubernetesObject): ObjectState => {
    const live = cluster?.objects.get(objectId(object));
    const exists = !!live;
    // The roster is written even by a run that --exclude kept from applying the object.
    const inEffect = live?.declared.split("@")[3];
    if (inEffect && inEffect !== objectDigest(object)) return "changed";
    if (!applied) return exists ? "unrecorded" : "changed";
    if (!applied.has(objectDigest(object))) return "changed";
    return deletesItself(object) ? "finished" : exists ? "unchanged" : "changed";
  };
  return new Map(listed.map((object) => [objectId(object), stateOf(object)]));
}

export function isRecorded(state: ObjectState | undefined): boolean {
  return state === "unchanged" || state === "finished";
}
