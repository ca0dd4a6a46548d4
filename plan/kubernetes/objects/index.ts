/** Which objects a run may delete or replace. The engine deletes none that holds data: only this plan can. */
import { emptyPathFault, objectId } from "../../../config/manifests";
import type { LiveCluster } from "../../../survey/kubernetes/live-cluster";
import type { LiveObject } from "../../../survey/kubernetes/objects";
import { dataId, type DataObject, holdsData } from "../../../survey/kubernetes/objects/data";
import type { Identity } from "../../membership/types";
import type { ObjectPlan, Wanted } from "../types";

/** The annotation `muster/created` of an object that this cluster's manifests created. A copy of it has another ID. */
export function createdNote(identity: Identity, id: string): string {
  return `${identity.id}/${id}`;
}

/** Whether it existed before it was listed. Its annotation then has no time. */
export function isFound(live: LiveObject | undefined): boolean {
  return live !== undefined && !/^[^@]/.test(live.declared);
}

/** 900f96c took all that was listed in a cluster's first run for its own, though kubeadm makes its objects before the roster. */
function withKubeadmsFound({ objects, roster }: LiveCluster, adopting: boolean): Map<string, LiveObject> {
  const born = adopting || roster?.adopted ? undefined : roster?.since;
  const isKubeadms = ({ since }: LiveObject): boolean => !!born && !!since && since <= born;
  return new Map(
    [...objects].map(([id, live]) => [
      id,
      isKubeadms(live) ? { ...live, declared: live.declared.replace(/^[^@]*/, "") } : live,
    ]),
  );
}

/** What would be lost with it, if anything. */
function lossOf({ kind, name, inUse }: DataObject, { manifests }: Wanted, { data }: LiveCluster): string | undefined {
  if (kind === "CustomResourceDefinition") return inUse ? "all objects of its kind" : undefined;
  if (kind !== "Namespace") return "its data";
  const listed = manifests.objects.filter(({ metadata }) => metadata.namespace === name).map(objectId);
  const claims = data.objects.filter(({ namespace }) => namespace === name).map(({ id }) => id);
  const ids = [...new Set([...claims, ...listed])];
  return ids.length > 0
    ? ids.slice(0, 3).join(", ") + (ids.length > 3 ? ` and ${ids.length - 3} more` : "")
    : undefined;
}

/** One that gave none when this was first refused only gets a warning, unless objects go with it. */
function emptyPathChecks({ manifests }: Wanted, cluster?: LiveCluster): { refused: string[]; borne: string[] } {
  const listed = new Set(
    manifests.objects
      .flatMap((object) => [object, { ...object, metadata: { name: object.metadata.name } }])
      .map(objectId),
  );
  const { roster, data } = cluster ?? {};
  const known = roster && (roster.emptyPaths ?? (data?.declared?.every((id) => listed.has(id)) ? manifests.empty : []));
  const isBorne = (path: string): boolean => !!known?.includes(path);
  return { refused: manifests.empty.filter((path) => !isBorne(path)), borne: manifests.empty.filter(isBorne) };
}

export function planObjects(
  wanted: Wanted,
  cluster: LiveCluster | undefined,
  adopting: boolean,
): { objects: ObjectPlan; refusals: string[]; warnings: string[] } {
  const { spec, manifests, identity } = wanted;
  const { refused, borne } = emptyPathChecks(wanted, cluster);
  const [refusals, warnings] = [refused.map(emptyPathFault), borne.map(emptyPathFault)];
  const emptyPaths = String(cluster?.roster?.emptyPaths ?? null) === String(borne) ? undefined : borne;
  if (!cluster) return { objects: { deleted: [], replaced: [], emptyPaths }, refusals, warnings };

  const live = withKubeadmsFound(cluster, adopting);
  for (const [id, { doubt }] of live) {
    if (doubt !== undefined) warnings.push(`${id}: cannot be looked up (${doubt}), so it is taken to exist.`);
  }
  const listed = new Map(manifests.objects.filter(holdsData).map((object) => [dataId(object), objectId(object)]));
  const isNamed = ({ id }: DataObject): boolean => spec.kubernetes.allowDataLoss.includes(id);
  const isOurs = ({ id, created }: DataObject): boolean => created === createdNote(identity, id);
  const allow = ({ id }: DataObject): string => `add ${id} to kubernetes.allowDataLoss`;

  // 900f96c wrote no note of creation. The engine itself deletes such an object if the state still has it.
  const unlisted = cluster.data.objects.filter(
    (each) => !listed.has(each.id) && !each.ending && each.declared && (isOurs(each) || !each.created),
  );
  for (const object of unlisted.filter((each) => !isNamed(each))) {
    const loss = lossOf(object, wanted, cluster);
    if (loss)
      refusals.push(
        `${object.id}: is no longer listed, and deleting it would delete ${loss}. List it again or, if that may go, ${allow(object)}.${object.created ? " To keep it unlisted, remove its annotation muster/declared." : " If it is a copy, or no longer in the state, remove its annotation muster/declared."}`,
      );
  }

  for (const { id } of cluster.data.objects.filter((each) => each.ending && listed.has(each.id))) {
    warnings.push(`${id}: is listed, but someone has deleted it. It goes, with its data, once nothing uses it.`);
  }

  const replaced = cluster.data.objects.filter(({ immutable }) => immutable);
  for (const object of replaced) {
    const id = listed.get(object.id) ?? object.id;
    const remedy = isFound(live.get(id))
      ? "Muster did not create it, so undo the edit, or delete it yourself"
      : !isNamed(object) && `Undo the edit or, if its data may go, ${allow(object)}`;
    if (remedy)
      refusals.push(
        `${object.id}: its spec cannot change like this, and replacing it would delete its data. ${remedy}.`,
      );
    live.delete(id);
  }
  const deleted = unlisted.filter((each) => isOurs(each) || isNamed(each));
  return { objects: { live, deleted, replaced, emptyPaths }, refusals, warnings };
}
