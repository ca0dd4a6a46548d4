/** The objects that hold data: Namespaces, claims, volumes and CRDs. */
import { asMusterError } from "../../../config/errors";
import { type KubernetesObject, objectId } from "../../../config/objects";
import type { HostSpec } from "../../../config/spec";
import type { Runner } from "../../../ssh/run";
import { declareScript, type Facts } from "../../../ssh/script";
import { itemsOf, linesOf } from "../../host/facts";
import type { NodeSelector, NodeTerm } from "../workloads";

const DATA_KINDS = /^(Namespace|PersistentVolume(Claim)?|CustomResourceDefinition\.apiextensions\.k8s\.io)\//;

export function holdsData(object: KubernetesObject): boolean {
  return DATA_KINDS.test(objectId(object));
}

export interface DataObject {
  readonly id: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  /** Its `muster/created` annotation, or "". */
  readonly created: string;
  readonly terminating: boolean;
  /** Whether Muster has applied it, and not taken it over from someone else. */
  readonly declared: boolean;
  /** For a CRD that is no longer listed: whether it has objects, or may have. */
  readonly inUse?: boolean;
  /** Whether the API would refuse the listed edit of this claim or volume. */
  readonly immutable: boolean;
}

export interface LiveData {
  readonly objects: readonly DataObject[];
  /** The bound volumes that only some nodes can mount. `claim` is NAMESPACE/NAME. */
  readonly localVolumes: readonly { name: string; claim: string; terms: readonly NodeTerm[] }[];
  /** The IDs of all objects that Muster applied. Asked only while a listed path is empty; unset if that failed. */
  readonly declared?: readonly string[];
}

const claimsAndVolumes = (listed: readonly KubernetesObject[]): KubernetesObject[] =>
  listed.filter((object) => holdsData(object) && object.apiVersion === "v1" && object.kind !== "Namespace");

export type DataFact = "data" | "volumes" | "all-declared" | `immutable-${string}`;

/** As JSON without other metadata, since an exported manifest may have an outdated resourceVersion. */
export function storageQueries(listed: readonly KubernetesObject[]): string[] {
  return claimsAndVolumes(listed).map(({ apiVersion, kind, metadata: { name, namespace }, spec }) =>
    JSON.stringify({ apiVersion, kind, metadata: { name, namespace }, spec }),
  );
}

const crdsScript = declareScript<{ ADDRESS: string; CRDS: string[] }, "crds-in-use">(__dirname, "crds.sh", 300);

/** Asks for the objects of each CRD that Muster created and the list no longer has. Most runs have no such CRD. */
export async function withCrdUse(
  data: LiveData,
  listed: readonly KubernetesObject[],
  primary: HostSpec,
  run: Runner,
): Promise<LiveData> {
  const ids = new Set(listed.map(dataId));
  const crds = data.objects.filter(
    ({ kind, id, declared }) => kind === "CustomResourceDefinition" && declared && !ids.has(id),
  );
  if (crds.length === 0) return data;
  const CRDS = crds.map(({ name }) => name);
  // If they cannot be asked, they all count as used.
  const facts = await run(primary, crdsScript({ ADDRESS: primary.internalAddress, CRDS })).catch(asMusterError);
  const used = facts instanceof Error ? CRDS : linesOf(facts["crds-in-use"]);
  return { ...data, objects: data.objects.map((object) => ({ ...object, inUse: used.includes(object.name) })) };
}

/** A manifest may give a cluster-wide object a namespace, which the API drops. */
export function clusterWideId(object: KubernetesObject): string {
  return objectId({ ...object, metadata: { name: object.metadata.name } });
}

export function dataId(object: KubernetesObject): string {
  return object.kind === "PersistentVolumeClaim" ? objectId(object) : clusterWideId(object);
}

interface VolumeObject {
  metadata: { name: string };
  spec: { claimRef?: { namespace: string; name: string }; nodeAffinity?: { required?: NodeSelector } };
}

/** A line that ONE_OBJECT in probe-objects.sh prints. */
export function parseObjectLine(
  line: string,
): Pick<DataObject, "id" | "kind" | "name" | "namespace"> & { notes: string[] } {
  const [apiVersion = "", kind = "", namespace, name = "", ...notes] = JSON.parse(line) as string[];
  return { id: objectId({ apiVersion, kind, metadata: { name, namespace } }), kind, name, namespace, notes };
}

export function parseLiveData(listed: readonly KubernetesObject[], facts: Facts<DataFact>): LiveData {
  const refused = new Map(claimsAndVolumes(listed).map((object, i) => [dataId(object), facts[`immutable-${i}`]]));
  return {
    objects: linesOf(facts.data)
      .map(parseObjectLine)
      .map(({ notes: [declared = "", created = "", , deleted], ...object }) => ({
        ...object,
        declared: /^[^@]/.test(declared),
        created,
        terminating: !!deleted,
        immutable: refused.get(object.id) !== undefined,
      })),
    localVolumes: itemsOf<VolumeObject>(facts.volumes || undefined).flatMap(
      ({ metadata, spec: { claimRef, nodeAffinity } }) => {
        const terms = nodeAffinity?.required?.nodeSelectorTerms;
        return claimRef && terms
          ? [{ name: metadata.name, claim: `${claimRef.namespace}/${claimRef.name}`, terms }]
          : [];
      },
    ),
    declared:
      facts["all-declared"] === undefined
        ? undefined
        : linesOf(facts["all-declared"]).map((line) => parseObjectLine(line).id),
  };
}
