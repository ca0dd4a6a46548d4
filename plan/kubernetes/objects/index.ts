/** Which objects a run may delete or replace. Pulumi deletes none that holds data: only this plan can. */
import { emptyPathFault } from "../../../config/manifests";
import { objectId } from "../../../config/objects";
import { firstFew } from "../../../config/text/terminal";
import type { LiveCluster } from "../../../survey/kubernetes/live-cluster";
import type { LiveObject } from "../../../survey/kubernetes/objects";
import { clusterWideId, dataId, type DataObject, holdsData } from "../../../survey/kubernetes/objects/data";
import type { Findings, Identity } from "../../membership/types";
import type { ObjectPlan, Wanted } from "../types";
import { isRecorded, objectStates } from "./applied";

/** The annotation `muster/created`. It holds the object's ID, so a copy of the object does not match. */
export function createdNote(identity: Identity, id: string): string {
  return `${identity.id}/${id}`;
}

/** Whether it existed before it was listed. Its `muster/declared` then starts with "@", not with a time. */
export function isFound(live: LiveObject | undefined): boolean {
  return live !== undefined && !/^[^@]/.test(live.declared);
}

/** Release 900f96c took listed objects of kubeadm's for its own. They are older than the roster, so count as found. */
function withKubeadmsFound({ objects, roster }: LiveCluster, adopting: boolean): Map<string, LiveObject> {
  const rosterTime = adopting || roster?.adopted ? undefined : roster?.creationTimestamp;
  const isKubeadms = ({ creationTimestamp: time }: LiveObject): boolean => !!rosterTime && !!time && time <= rosterTime;
  const found = (live: LiveObject): LiveObject => ({ ...live, declared: live.declared.replace(/^[^@]*/, "") });
  return new Map([...objects].map(([id, live]) => [id, isKubeadms(live) ? found(live) : live]));
}

function dataLostWith({ kind, name, inUse }: DataObject, { manifests }: Wanted, { data }: LiveCluster): string {
  if (kind === "CustomResourceDefinition") return inUse ? "all objects of its kind" : "";
  if (kind !== "Namespace") return "its data";
  const listed = manifests.objects.filter(({ metadata }) => metadata.namespace === name).map(objectId);
  const claims = data.objects.filter(({ namespace }) => namespace === name).map(({ id }) => id);
  const ids = [...new Set([...claims, ...listed])];
  return ids.slice(0, 3).join(", ") + (ids.length > 3 ? ` and ${ids.length - 3} more` : "");
}

/**
 * A path with no object is refused. One that was empty before that rule only warns, unless objects would be deleted.
 */
function emptyPathChecks({ manifests }: Wanted, cluster?: LiveCluster): { refused: string[]; warned: string[] } {
  const listed = new Set(manifests.objects.flatMap((object) => [objectId(object), clusterWideId(object)]));
  const { roster, data } = cluster ?? {};
  const known = roster && (roster.emptyPaths ?? (data?.declared?.every((id) => listed.has(id)) ? manifests.empty : []));
  const refused = manifests.empty.filter((path) => !known?.includes(path));
  return { refused, warned: manifests.empty.filter((path) => known?.includes(path)) };
}

/** An add-on would overwrite a part of another install of the same program, and leave two halves. */
function* otherInstalls({ manifests }: Wanted, live: ReadonlyMap<string, LiveObject>): Generator<string> {
  for (const { setting, objects } of manifests.charts ?? []) {
    const ids = setting.startsWith("kubernetes.addons.")
      ? objects.filter((each) => !holdsData(each)).map(objectId)
      : [];
    const found = ids.filter((id) => isFound(live.get(id)) && live.get(id)?.doubt === undefined);
    if (found.length === 0) continue;
    yield `${setting}: the cluster has it already, from another install: ${firstFew(found)}. Uninstall that one, or set this to false.`;
  }
}

export function planObjects(
  wanted: Wanted,
  cluster: LiveCluster | undefined,
  adopting: boolean,
): Findings & { objects: ObjectPlan } {
  const { spec, manifests, identity } = wanted;
  const { refused, warned } = emptyPathChecks(wanted, cluster);
  const [refusals, warnings] = [refused.map(emptyPathFault), warned.map(emptyPathFault)];
  const emptyPaths = String(cluster?.roster?.emptyPaths ?? null) === String(warned) ? undefined : warned;
  const states = objectStates(manifests.objects, cluster);
  const records = ![...states.values()].every(isRecorded) || (cluster?.roster?.applied?.length ?? 0) > states.size;
  if (!cluster) return { objects: { deleted: [], replaced: [], states, records, emptyPaths }, refusals, warnings };

  const live = withKubeadmsFound(cluster, adopting);
  refusals.push(...otherInstalls(wanted, live));
  for (const [id, { doubt }] of live) {
    if (doubt !== undefined) warnings.push(`${id}: cannot be looked up (${doubt}), so it is taken to exist.`);
  }
  const listed = new Map(manifests.objects.filter(holdsData).map((object) => [dataId(object), objectId(object)]));
  const mayLose = ({ id }: DataObject): boolean => spec.kubernetes.allowDataLoss.includes(id);
  const isOurs = ({ id, created }: DataObject): boolean => created === createdNote(identity, id);
  const allow = ({ id }: DataObject): string => `add ${id} to kubernetes.allowDataLoss`;

  // Release 900f96c wrote no `muster/created`. Pulumi itself deletes such an object if the state still has it.
  const unlisted = cluster.data.objects.filter(
    (each) => !listed.has(each.id) && !each.terminating && each.declared && (isOurs(each) || !each.created),
  );
  for (const object of unlisted.filter((each) => !mayLose(each))) {
    const loss = dataLostWith(object, wanted, cluster);
    if (loss)
      refusals.push(
        `${object.id}: is no longer listed, and deleting it would delete ${loss}. List it again or, if that may go, ${allow(object)}.${object.created ? " To keep it unlisted, remove its annotation muster/declared." : " If it is a copy, or no longer in the state, remove its annotation muster/declared."}`,
      );
  }

  for (const { id } of cluster.data.objects.filter((each) => each.terminating && listed.has(each.id))) {
    warnings.push(`${id}: is listed, but someone has deleted it. It goes, with its data, once nothing uses it.`);
  }

  const replaced = cluster.data.objects.filter(({ immutable }) => immutable);
  for (const object of replaced) {
    const id = listed.get(object.id) ?? object.id;
    const remedy = isFound(live.get(id))
      ? "Muster did not create it, so undo the edit, or delete it yourself"
      : !mayLose(object) && `Undo the edit or, if its data may go, ${allow(object)}`;
    if (remedy)
      refusals.push(
        `${object.id}: its spec cannot change like this, and replacing it would delete its data. ${remedy}.`,
      );
    live.delete(id);
  }
  const deleted = unlisted.filter((each) => isOurs(each) || mayLose(each));
  return { objects: { live, deleted, replaced, states, records, emptyPaths }, refusals, warnings };
}
