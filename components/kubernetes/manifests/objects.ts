import { isDeepStrictEqual } from "node:util";
import { Provider } from "@pulumi/kubernetes/provider";
import * as pulumi from "@pulumi/pulumi";
import { type KubernetesObject, objectId } from "../../../config/manifests";
import { isTree, merge, treeOf } from "../../../config/text/tree";
import { createdNote, isFound } from "../../../plan/kubernetes/objects";
import type { Identity } from "../../../plan/membership/types";
import type { LiveObject } from "../../../survey/kubernetes/objects";
import { dataId, holdsData } from "../../../survey/kubernetes/objects/data";
import { unknownOutput } from "../../inputs";

/** Holds TIME@APIVERSION@NAMESPACE: when the object was created, and what its manifest last declared. */
const DECLARED = "muster/declared";
/** On an object that holds data: whether the plan may delete it once it is no longer listed. */
const CREATED = "muster/created";
/** kubectl's copy of the whole object, a Secret's values included. */
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

const pathOf = (annotation: string): string => `metadata.annotations["${annotation}"]`;

/** Objects that others cannot be created without. */
const FOUNDATIONS = ["Namespace", "CustomResourceDefinition", "PriorityClass", "ServiceAccount"];

function typeOf(apiVersion: string, kind: string): string {
  return `kubernetes:${apiVersion.includes("/") ? apiVersion : `core/${apiVersion}`}:${kind}`;
}

function nameOf(prefix: string, object: KubernetesObject): string {
  // Two colons in a row would end the name in a URN.
  return `${prefix}-${objectId(object).replaceAll("::", ":%3A")}`;
}

interface Owner {
  /** Opens each resource's name. */
  readonly prefix: string;
  readonly cluster: Identity;
  /** The IDs of the objects that this run deletes first. */
  readonly replaced?: readonly string[];
}

/** One object of a manifest, of any kind. `live` is undefined if it does not exist. */
class ListedObject extends pulumi.CustomResource {
  constructor(
    { prefix, cluster, replaced }: Owner,
    object: KubernetesObject,
    live: LiveObject | undefined,
    opts: pulumi.CustomResourceOptions,
  ) {
    const { apiVersion, kind, metadata } = object;
    const [created, formerVersion, formerNamespace] = (live?.declared ?? new Date().toISOString()).split("@");
    const identity = { type: typeOf(apiVersion, kind), name: nameOf(prefix, object) };
    const former = formerVersion && {
      type: typeOf(formerVersion, kind),
      name: nameOf(prefix, { ...object, metadata: { name: metadata.name, namespace: formerNamespace } }),
    };
    const ownWait = metadata.annotations?.["pulumi.com/waitFor"] !== undefined;
    const annotations = {
      // As with kubectl apply, nothing is awaited here: one dead node would hold a DaemonSet for ten minutes, and its
      // deletion for ever. The pod check waits for what matters.
      ...(!ownWait && { "pulumi.com/skipAwait": "true" }),
      "pulumi.com/deletionPropagationPolicy": "background",
      ...metadata.annotations,
      [DECLARED]: `${created}@${apiVersion}@${metadata.namespace ?? ""}`,
      ...(holdsData(object) && { [CREATED]: isFound(live) ? "no" : createdNote(cluster, dataId(object)) }),
    };
    const inputs = merge(object, { metadata: { annotations } });
    const notes = treeOf(treeOf(inputs.metadata).annotations);
    // A preview leaves the old object in place. An unknown value stops the provider's dry run against it.
    if (replaced?.includes(dataId(object)) && pulumi.runtime.isDryRun()) notes[DECLARED] = unknownOutput();
    const isSecret = kind === "Secret";
    if (isSecret) {
      // The provider would store it in plain text.
      delete notes[LAST_APPLIED];
      for (const key of ["data", "stringData"]) if (isTree(inputs[key])) inputs[key] = pulumi.secret(inputs[key]);
    }
    super(identity.type, identity.name, inputs, {
      ...opts,
      // The state cannot know that someone deleted the object. If it is gone, the new time recreates it.
      replaceOnChanges: live ? [] : [pathOf(DECLARED)],
      deleteBeforeReplace: true,
      ignoreChanges: live?.doubt === undefined ? [] : [DECLARED, CREATED].map(pathOf),
      // So no flag and no older state can make the engine delete these. The plan deletes those that hold data.
      retainOnDelete: holdsData(object) || isFound(live) || undefined,
      // The live object has that annotation if kubectl ever applied it, and an earlier state may have it as an input.
      ...(isSecret && { additionalSecretOutputs: ["metadata"], hideDiffs: [pathOf(LAST_APPLIED)] }),
      // With an edited apiVersion or namespace field it is still the same object, which the old resource would delete.
      aliases: former && !isDeepStrictEqual(former, identity) ? [former] : [],
    });
  }
}

export function declareObjects(
  owner: Owner,
  objects: readonly KubernetesObject[],
  live: ReadonlyMap<string, LiveObject> | undefined,
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource[] {
  const declared: pulumi.Resource[] = [];
  const stages = FOUNDATIONS.map((kind) => objects.filter((object) => object.kind === kind));
  for (const stage of [...stages, objects.filter(({ kind }) => !FOUNDATIONS.includes(kind))]) {
    const after = pulumi.mergeOptions(opts, { dependsOn: [...declared] });
    declared.push(...stage.map((object) => new ListedObject(owner, object, live?.get(objectId(object)), after)));
  }
  return declared;
}

/** A Kubernetes provider that applies objects as kubectl does. */
export function newProvider(
  name: string,
  kubeconfig: pulumi.Input<string>,
  clusterIdentifier: pulumi.Input<string>,
  opts: pulumi.ResourceOptions,
): Provider {
  const asKubectlDoes = {
    upsertExistingObjects: true,
    enableConfigMapMutable: true,
    enableSecretMutable: true,
    enablePatchForce: true,
  };
  // Without clusterIdentifier, a new server address would replace every object.
  return new Provider(name, { kubeconfig, clusterIdentifier, ...asKubectlDoes }, opts);
}
