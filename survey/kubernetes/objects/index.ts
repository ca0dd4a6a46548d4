/** Which of the listed objects exist. */
import { type KubernetesObject, objectId } from "../../../config/objects";
import type { HostSpec } from "../../../config/spec";
import type { Runner } from "../../../ssh/run";
import { declareScript, type Facts } from "../../../ssh/script";
import { linesOf } from "../../host/facts";
import { clusterWideId, parseObjectLine } from "./data";

/** An object that exists, or may. */
export interface LiveObject {
  /** Its `muster/declared` annotation, or "". */
  readonly declared: string;
  readonly creationTimestamp?: string;
  /** UID@GENERATION, which an edit of its spec changes. */
  readonly revision?: string;
  /** Why it could not be looked up. */
  readonly doubt?: string;
}

/** With no version, since the listed one may be served only once this run has updated the kind's definition. */
function resourceOf({ apiVersion, kind }: KubernetesObject): string {
  return apiVersion.includes("/") ? `${kind}.${apiVersion.split("/")[0]}` : `${kind}.${apiVersion}.`;
}

function byKindAndNamespace(listed: readonly KubernetesObject[]): KubernetesObject[][] {
  const groups = new Map<string, KubernetesObject[]>();
  for (const object of listed) {
    const key = `${resourceOf(object)} ${object.metadata.namespace ?? "default"}`;
    groups.set(key, [...(groups.get(key) ?? []), object]);
  }
  return [...groups.values()];
}

/** A row for each kind in each namespace. */
export type ObjectInputs = { ADDRESS: string; OBJECTS: { namespace: string; names: string[] }[] };
export type ObjectFact = "objects" | `doubt-${string}`;
const objectsScript = declareScript<ObjectInputs, ObjectFact>(__dirname, "objects.sh", 300);

export function objectInputs({ internalAddress }: HostSpec, listed: readonly KubernetesObject[]): ObjectInputs {
  const OBJECTS = byKindAndNamespace(listed).map((group) => ({
    namespace: group[0]?.metadata.namespace ?? "default",
    names: group.map((object) => `${resourceOf(object)}/${object.metadata.name}`),
  }));
  return { ADDRESS: internalAddress, OBJECTS };
}

/** By ID. A listed object that is absent here is known not to exist. */
export function parseLiveObjects(
  listed: readonly KubernetesObject[],
  facts: Facts<ObjectFact>,
): Map<string, LiveObject> {
  const live = new Map(
    linesOf(facts.objects).map((line) => {
      const { id, namespace, notes } = parseObjectLine(line);
      const [declared = "", , creationTimestamp, , revision] = notes;
      return [namespace ? id : `cluster-wide ${id}`, { declared, creationTimestamp, revision }];
    }),
  );
  const found = byKindAndNamespace(listed).flatMap((group, index) =>
    group.flatMap((object): [string, LiveObject][] => {
      const existing = live.get(objectId(object)) ?? live.get(`cluster-wide ${clusterWideId(object)}`);
      const doubt = facts[`doubt-${index}`];
      if (existing) return [[objectId(object), existing]];
      return doubt === undefined ? [] : [[objectId(object), { declared: "", doubt }]];
    }),
  );
  return new Map(found);
}

/** For a cluster that had no API to ask when the run began. */
export async function lookUpObjects(
  controlPlane: HostSpec,
  listed: readonly KubernetesObject[],
  run: Runner,
): Promise<Map<string, LiveObject>> {
  return parseLiveObjects(listed, await run(controlPlane, objectsScript(objectInputs(controlPlane, listed))));
}
