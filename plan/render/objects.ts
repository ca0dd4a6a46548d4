/** The provider compares a manifest with the live object, so what the API server drops would be a change for ever. */
import type { KubernetesObject } from "../../config/objects";
import { isTree, leaves, listOf, type Tree, treeOf, valueAt } from "../../config/text/tree";
import { definitionOf } from "../kubernetes/objects/order";

/** The server sets these. `kubectl get -o yaml` and most generators write some. */
const SERVERS_METADATA = /^(creationTimestamp|generation|managedFields|resourceVersion|selfLink|uid)$/;
/** The provider knows the types of the other built-in kinds, and drops their empty values itself. */
const UNTYPED = ["CustomResourceDefinition", "APIService"];
/** In a schema these hold the user's own values, in which empty and false have a meaning. */
const VERBATIM = /^(default|example|enum)$/;
const OFF_UNLESS_SET =
  /^(nullable|deprecated|uniqueItems|exclusiveM(ax|in)imum|insecureSkipTLSVerify|x-kubernetes-(int-or-string|embedded-resource))$/;

const isBlank = (value: unknown): boolean => [...leaves(value)].every(([, leaf]) => leaf === null);

function without(tree: Tree, drops: (key: string, value: unknown) => boolean): Tree {
  return Object.fromEntries(Object.entries(tree).filter(([key, value]) => !drops(key, value)));
}

/** `names` is set for a map whose keys are the user's field names. */
function withoutZeroes(value: unknown, names = false): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutZeroes(item));
  if (!isTree(value)) return value;
  const entries = Object.entries(value).flatMap(([key, inner]): [string, unknown][] => {
    if (names) return [[key, withoutZeroes(inner)]];
    if (VERBATIM.test(key) && !(key === "enum" && isBlank(inner))) return [[key, inner]];
    const isEmpty = ['""', "[]", ...(key === "properties" ? ["{}"] : [])].includes(JSON.stringify(inner));
    return isEmpty || (inner === false && OFF_UNLESS_SET.test(key))
      ? []
      : [[key, withoutZeroes(inner, key === "properties")]];
  });
  return Object.fromEntries(entries);
}

/** Generators written in Go give an unset `targetPort` as 0, for which the server puts the Service's own port. */
function withoutZeroPorts(spec: Tree): Tree {
  const isUnset = (key: string, value: unknown): boolean => key === "targetPort" && !value;
  return Array.isArray(spec.ports)
    ? { ...spec, ports: spec.ports.map((port) => without(treeOf(port), isUnset)) }
    : spec;
}

/** A custom kind may keep its `status` as ordinary data. */
function serverOwnsStatus(object: KubernetesObject, listed: readonly KubernetesObject[]): boolean {
  const definition = definitionOf(object, listed);
  if (definition)
    return listOf(valueAt(definition, ["spec", "versions"])).some((each) => valueAt(each, ["subresources", "status"]));
  return /^([^.]*|.*\.k8s\.io\/.*)$/.test(object.apiVersion) || isBlank(object.status);
}

/** The object without what the API server would drop or overwrite. */
export function asStored(object: KubernetesObject, listed: readonly KubernetesObject[]): KubernetesObject {
  const dropsStatus = "status" in object && serverOwnsStatus(object, listed);
  // A controller writes the rules of an aggregated role.
  const isDropped = (key: string, value: unknown): boolean =>
    (key === "status" && dropsStatus) ||
    (key === "rules" &&
      object.kind === "ClusterRole" &&
      listOf(valueAt(object, ["aggregationRule", "clusterRoleSelectors"])).length > 0) ||
    (object.kind === "Secret" && isBlank(value));
  return {
    ...without(object, isDropped),
    metadata: without(object.metadata, (key, value) => SERVERS_METADATA.test(key) || isBlank(value)),
    ...(object.kind === "Service" && object.apiVersion === "v1" && { spec: withoutZeroPorts(treeOf(object.spec)) }),
    ...(UNTYPED.includes(object.kind) && { spec: withoutZeroes(object.spec) }),
  } as KubernetesObject;
}
