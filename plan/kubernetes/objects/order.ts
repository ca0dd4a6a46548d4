/** The order in which listed objects are applied, and what to do about one that the API server would refuse. */
import { type KubernetesObject, objectId } from "../../../config/manifests";
import { valueAt } from "../../../config/text/tree";
import { printable } from "../../../config/text/terminal";
import type { DryRun } from "../../../survey/kubernetes/objects/dry-run";

/** Objects that others cannot be created without. */
export const FOUNDATIONS = ["Namespace", "CustomResourceDefinition", "PriorityClass", "ServiceAccount"];
const WEBHOOK = /^(Validating|Mutating)WebhookConfiguration$/;
/** What a webhook's own server may be made of. A webhook that came first could keep these out for ever. */
const SERVER_PART = /^(Deployment|DaemonSet|StatefulSet|Job|Service|ConfigMap|Secret|(Cluster)?Role(Binding)?)$/;

/** Each stage is applied before the next. */
export function stagesOf(objects: readonly KubernetesObject[]): KubernetesObject[][] {
  const later = objects.some(({ kind }) => WEBHOOK.test(kind)) ? [SERVER_PART, WEBHOOK] : [];
  const patterns = [...FOUNDATIONS.map((kind) => new RegExp(`^${kind}$`)), ...later, /^/];
  const stageOf = ({ kind }: KubernetesObject): RegExp | undefined => patterns.find((pattern) => pattern.test(kind));
  return patterns.map((pattern) => objects.filter((object) => stageOf(object) === pattern));
}

/** The listed CustomResourceDefinition of this object's kind. */
export function definitionOf(
  { apiVersion, kind }: KubernetesObject,
  listed: readonly KubernetesObject[],
): KubernetesObject | undefined {
  return listed.find(
    (each) =>
      each.kind === "CustomResourceDefinition" &&
      valueAt(each, ["spec", "names", "kind"]) === kind &&
      valueAt(each, ["spec", "group"]) === apiVersion.split("/")[0],
  );
}

export function fieldFault(object: KubernetesObject, { unknownFields }: DryRun): string | undefined {
  if (unknownFields.length === 0) return undefined;
  return printable(
    `${objectId(object)}: ${object.apiVersion} has no field ${unknownFields.join(", ")}. Correct its spelling or its indentation, or delete it.`,
  );
}

/** What the object still lacks. A kind that no listed object defines is left to the provider, which refuses it. */
export function awaitedBy(
  object: KubernetesObject,
  result: DryRun,
  listed: readonly KubernetesObject[],
): string | undefined {
  if (result.unknownKind && definitionOf(object, listed))
    return `the API does not serve ${object.kind} of ${object.apiVersion}`;
  return result.webhookFault && printable(result.webhookFault);
}
