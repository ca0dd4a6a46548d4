/** The objects that hold data: Namespaces, claims, volumes and CRDs. */
import { type KubernetesObject, objectId } from "../../../config/manifests";
import type { HostSpec } from "../../../config/spec";
import type { Runner } from "../../../ssh/run";
import { declareScript, type Facts } from "../../../ssh/script";
import { linesOf } from "../../host/facts";
import type { NodeTerm } from "../workloads";

const DATA_KINDS = /^(Namespace|PersistentVolume(Claim)?|CustomResourceDefinition\.apiextensions\.k8s\.io)\//;

export function holdsData(object: KubernetesObject): boolean {
  return DATA_KINDS.test(objectId(object));
}

/** A live object of those kinds. */
export interface DataObject {
  readonly id: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  /** Its `muster/created` annotation, or "". */
  readonly created: string;
  /** Whether it is being deleted. */
  readonly ending: boolean;
  /** Whether Muster has applied it, and not taken it over from someone else. */
  readonly declared: boolean;
  /** For a CRD that is no longer listed: whether it has objects, or may have. */
  readonly inUse?: boolean;
  /** Whether the API would refuse the listed edit of this claim or volume. */
  readonly immutable: boolean;
}

export interface LocalVolume {
  readonly name: string;
  /** NAMESPACE/NAME. */
  readonly claim: string;
  readonly terms: readonly NodeTerm[];
}

export interface LiveData {
  readonly objects: readonly DataObject[];
  /** The bound volumes that only some nodes can mount. */
  readonly localVolumes: readonly LocalVolume[];
  /** The IDs of all objects that Muster has applied. Asked only while a listed path gives none; unset if that failed. */
  readonly declared?: readonly string[];
}

const claimsAndVolumes = (listed: readonly KubernetesObject[]): KubernetesObject[] =>
  listed.filter((object) => holdsData(object) && object.apiVersion === "v1" && object.kind !== "Namespace");

export type DataFact = "data" | "volumes" | "all-declared" | `immutable-${string}`;

/** As JSON with no more metadata, since an exported manifest may have a resourceVersion that has passed. */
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
  const facts = await run(
    primary,
    crdsScript({ ADDRESS: primary.internalAddress, CRDS: crds.map(({ name }) => name) }),
  );
  const used = linesOf(facts["crds-in-use"]);
  return { ...data, objects: data.objects.map((object) => ({ ...object, inUse: used.includes(object.name) })) };
}

/** A manifest may give a cluster-wide object a namespace, which the API drops. */
export function dataId(object: KubernetesObject): string {
  const { kind, metadata } = object;
  return objectId(kind === "PersistentVolumeClaim" ? object : { ...object, metadata: { name: metadata.name } });
}

interface VolumeObject {
  metadata: { name: string };
  spec: {
    claimRef?: { namespace: string; name: string };
    nodeAffinity?: { required?: { nodeSelectorTerms: NodeTerm[] } };
  };
}

function parseLine(line: string): Pick<DataObject, "id" | "kind" | "name" | "namespace"> & { notes: string[] } {
  const [apiVersion = "", kind = "", namespace, name = "", ...notes] = JSON.parse(line) as string[];
  return { id: objectId({ apiVersion, kind, metadata: { name, namespace } }), kind, name, namespace, notes };
}

export function parseLiveData(listed: readonly KubernetesObject[], facts: Facts<DataFact>): LiveData {
  const refused = new Map(claimsAndVolumes(listed).map((object, i) => [dataId(object), facts[`immutable-${i}`]]));
  const { items } = JSON.parse(facts.volumes || '{"items":[]}') as { items: VolumeObject[] };
  return {
    objects: linesOf(facts.data)
      .map(parseLine)
      .map(({ notes: [declared = "", created = "", , deleted], ...object }) => ({
        ...object,
        declared: /^[^@]/.test(declared),
        created,
        ending: !!deleted,
        immutable: refused.get(object.id) !== undefined,
      })),
    localVolumes: items.flatMap(({ metadata, spec: { claimRef, nodeAffinity } }) => {
      const terms = nodeAffinity?.required?.nodeSelectorTerms;
      return claimRef && terms ? [{ name: metadata.name, claim: `${claimRef.namespace}/${claimRef.name}`, terms }] : [];
    }),
    declared:
      facts["all-declared"] === undefined
        ? undefined
        : linesOf(facts["all-declared"]).map((line) => parseLine(line).id),
  };
}
