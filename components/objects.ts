import * as pulumi from "@pulumi/pulumi";
import { type KubernetesObject, objectId } from "../config/manifests";
import { isTree, merge } from "../config/tree";

/** Holds APIVERSION@TIME: as what, and when, the object was created. */
const DECLARED = "muster/declared";

/** Objects that others cannot be created without. */
const FOUNDATIONS = ["Namespace", "CustomResourceDefinition", "PriorityClass", "ServiceAccount"];

function typeOf(apiVersion: string, kind: string): string {
  return `kubernetes:${apiVersion.includes("/") ? apiVersion : `core/${apiVersion}`}:${kind}`;
}

/** One object of a manifest, of any kind. `declared` is its live annotation, or undefined if it does not exist. */
class ListedObject extends pulumi.CustomResource {
  constructor(
    name: string,
    object: KubernetesObject,
    declared: string | undefined,
    opts: pulumi.CustomResourceOptions,
  ) {
    const { apiVersion, kind } = object;
    const [formerVersion, created = ""] = declared?.split("@") ?? [apiVersion, new Date().toISOString()];
    const ownWait = object.metadata.annotations?.["pulumi.com/waitFor"] !== undefined;
    const annotations = {
      // As with kubectl apply, nothing is awaited here: one dead node would hold a DaemonSet for ten minutes, and its
      // deletion for ever. The pod check waits for what matters.
      ...(!ownWait && { "pulumi.com/skipAwait": "true" }),
      "pulumi.com/deletionPropagationPolicy": "background",
      ...object.metadata.annotations,
      [DECLARED]: `${apiVersion}@${created}`,
    };
    const inputs = merge(object, { metadata: { annotations } });
    if (kind === "Secret") {
      for (const key of ["data", "stringData"]) if (isTree(inputs[key])) inputs[key] = pulumi.secret(inputs[key]);
    }
    super(typeOf(apiVersion, kind), name, inputs, {
      ...opts,
      // The state cannot know that someone deleted the object. The new time replaces it, and only then.
      replaceOnChanges: declared === undefined ? [`metadata.annotations["${DECLARED}"]`] : [],
      deleteBeforeReplace: true,
      // Under a new API version it is the same object, which the old resource's delete would take away.
      aliases: formerVersion && formerVersion !== apiVersion ? [{ type: typeOf(formerVersion, kind) }] : [],
    });
  }
}

/** Declares each object as its own resource. `live` has the `muster/declared` annotations of those that exist. */
export function declareObjects(
  prefix: string,
  objects: readonly KubernetesObject[],
  live: ReadonlyMap<string, string> | undefined,
  opts: pulumi.CustomResourceOptions,
): pulumi.Resource[] {
  const declared: pulumi.Resource[] = [];
  const stages = FOUNDATIONS.map((kind) => objects.filter((object) => object.kind === kind));
  for (const stage of [...stages, objects.filter(({ kind }) => !FOUNDATIONS.includes(kind))]) {
    const after = pulumi.mergeOptions(opts, { dependsOn: [...declared] });
    for (const object of stage) {
      const id = objectId(object);
      declared.push(new ListedObject(`${prefix}-${id.replaceAll("::", ":%3A")}`, object, live?.get(id), after));
    }
  }
  return declared;
}
