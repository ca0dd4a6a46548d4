import { isDeepStrictEqual } from "node:util";
import { Provider } from "@pulumi/kubernetes/provider";
import * as pulumi from "@pulumi/pulumi";
import { type KubernetesObject, objectId } from "../../../config/objects";
import { isTree, merge, type Path, treeOf } from "../../../config/text/tree";
import { createdNote, isFound } from "../../../plan/kubernetes/objects";
import type { Identity } from "../../../plan/membership/types";
import type { LiveObject } from "../../../survey/kubernetes/objects";
import { dataId, holdsData } from "../../../survey/kubernetes/objects/data";
import { unknownOutput } from "../../inputs";

/** Holds TIME@APIVERSION@NAMESPACE: when the object was created, and what its manifest last declared. A workload adds
 * @DIGEST@GENERATION: that of the manifest, and the one that this edit followed. */
const DECLARED = "muster/declared";
/** On an object that holds data: whether the plan may delete it once it is no longer listed. */
const CREATED = "muster/created";
/** kubectl's copy of the whole object, a Secret's values included. */
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

const pathOf = (annotation: string): string => `metadata.annotations["${annotation}"]`;

function typeOf(apiVersion: string, kind: string): string {
  return `kubernetes:${apiVersion.includes("/") ? apiVersion : `core/${apiVersion}`}:${kind}`;
}

function nameOf(prefix: string, object: KubernetesObject): string {
  // Two colons in a row would end the name in a URN.
  return `${prefix}-${objectId(object).replaceAll("::", ":%3A")}`;
}

export function hasOwnWait({ metadata }: KubernetesObject): boolean {
  return metadata.annotations?.["pulumi.com/waitFor"] !== undefined;
}

/** The provider and Muster know an object by these, so they cannot be hidden. */
const IDENTIFYING = /^(apiVersion|kind|metadata\.(name|namespace))$/;

/** Marks each text that holds one of `secrets`, as it is or in base64. */
function withSecretsMarked(value: unknown, secrets: readonly string[], path: Path = []): unknown {
  if (pulumi.Output.isInstance(value) || IDENTIFYING.test(path.join("."))) return value;
  if (Array.isArray(value)) return value.map((item, index) => withSecretsMarked(item, secrets, [...path, index]));
  if (isTree(value))
    return Object.fromEntries(
      Object.entries(value).map(([key, inner]) => [key, withSecretsMarked(inner, secrets, [...path, key])]),
    );
  const texts = typeof value === "string" ? [value, Buffer.from(value, "base64").toString()] : [];
  const forms = secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)]);
  return texts.some((text) => forms.some((form) => text.includes(form))) ? pulumi.secret(value) : value;
}

interface Owner {
  /** Opens each resource's name. */
  readonly prefix: string;
  readonly cluster: Identity;
}

interface Found {
  /** Undefined if it does not exist. */
  readonly live?: LiveObject;
  /** Whether a preview must not send it to the API server, which would refuse it as things are now. */
  readonly untried?: boolean;
  /** Whether it is a Job that has ended, and deletes itself. */
  readonly finished?: boolean;
  /** Whether its manifest is the one that was last applied. */
  readonly unchanged?: boolean;
  /** Of a workload that this run adds or changes. */
  readonly newDigest?: string;
  /** Whether it stays in the cluster once it is no longer listed. */
  readonly kept?: boolean;
  /** The secret values of its chart. */
  readonly secrets?: readonly string[];
}

/** One object of a manifest, of any kind. */
export class ListedObject extends pulumi.CustomResource {
  constructor(
    { prefix, cluster }: Owner,
    object: KubernetesObject,
    { live, untried, finished, unchanged, newDigest, secrets = [], kept }: Found,
    opts: pulumi.CustomResourceOptions,
  ) {
    const { apiVersion, kind, metadata } = object;
    const [created, formerVersion, formerNamespace, ...formerEdit] = (live?.declared ?? new Date().toISOString()).split(
      "@",
    );
    // After `kubectl rollout undo` the state has this digest already. The generation makes Pulumi apply it again.
    const edit =
      newDigest && newDigest !== formerEdit[0] ? [newDigest, live?.revision?.split("@")[1] ?? 0] : formerEdit;
    const identity = { type: typeOf(apiVersion, kind), name: nameOf(prefix, object) };
    const former = formerVersion && {
      type: typeOf(formerVersion, kind),
      name: nameOf(prefix, { ...object, metadata: { name: metadata.name, namespace: formerNamespace } }),
    };
    const stays = isFound(live) || kept;
    const annotations = {
      // As with kubectl apply, nothing is awaited here: one dead node would hold a DaemonSet for ten minutes, and its
      // deletion for ever. The pod check waits for what matters.
      ...(!hasOwnWait(object) && { "pulumi.com/skipAwait": "true" }),
      "pulumi.com/deletionPropagationPolicy": "background",
      ...metadata.annotations,
      [DECLARED]: [created, apiVersion, metadata.namespace ?? "", ...edit].join("@"),
      ...(holdsData(object) && { [CREATED]: stays ? "no" : createdNote(cluster, dataId(object)) }),
    };
    // If a refresh has dropped a finished Job from the state, Pulumi creates it again. It then starts no pod.
    const inputs = merge(object, { metadata: { annotations } }, finished && !live ? { spec: { completions: 0 } } : {});
    const notes = treeOf(treeOf(inputs.metadata).annotations);
    // An unknown value stops the provider's dry run.
    if (untried && pulumi.runtime.isDryRun()) notes[DECLARED] = unknownOutput();
    const isSecret = kind === "Secret";
    // The provider would store it in plain text.
    if (isSecret) delete notes[LAST_APPLIED];
    const body = secrets.length > 0 ? treeOf(withSecretsMarked(inputs, secrets)) : inputs;
    for (const key of isSecret ? ["data", "stringData"] : [])
      if (isTree(body[key])) body[key] = pulumi.secret(body[key]);
    super(identity.type, identity.name, body, {
      ...opts,
      // The state cannot know that someone deleted the object. If it is gone, the new time recreates it.
      replaceOnChanges: live || finished ? [] : [pathOf(DECLARED)],
      deleteBeforeReplace: true,
      ignoreChanges: [
        ...(finished ? ["spec", pathOf(DECLARED)] : live?.doubt === undefined ? [] : [DECLARED, CREATED].map(pathOf)),
        // The server may own the status of a kind whose definition is not listed.
        ...(unchanged && "status" in object ? ["status"] : []),
      ],
      // So no flag and no older state can make the engine delete these. The plan deletes those that hold data.
      retainOnDelete: holdsData(object) || stays || undefined,
      // The live object has that annotation if kubectl ever applied it, and an earlier state may have it as an input.
      ...(isSecret && { additionalSecretOutputs: ["metadata"], hideDiffs: [pathOf(LAST_APPLIED)] }),
      // With an edited apiVersion or namespace field it is still the same object, which the old resource would delete.
      aliases: former && !isDeepStrictEqual(former, identity) ? [former] : [],
    });
  }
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
