/** The order in which listed objects are applied, and what to do about one that the API server would refuse. */
import type { Manifests } from "../../../config/manifests";
import { type KubernetesObject, objectId } from "../../../config/objects";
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

export interface Wave {
  readonly setting: string;
  readonly objects: readonly KubernetesObject[];
  /** The objects that must work before it is applied. */
  readonly earlier: readonly KubernetesObject[];
}

/** First all that waits for no chart, with every foundation, and then each chart that has an `after`. */
export function wavesOf({ objects, charts = [] }: Manifests): Wave[] {
  const later = charts
    .filter(({ after }) => after.length > 0)
    .map(({ setting, after, objects: own }) => ({
      setting,
      objects: own.filter(({ kind }) => !FOUNDATIONS.includes(kind)),
      earlier: charts.filter((other) => after.includes(other.setting)).flatMap((other) => other.objects),
    }));
  const waits = new Set(later.flatMap((wave) => wave.objects));
  return [
    { setting: "kubernetes.manifests", objects: objects.filter((each) => !waits.has(each)), earlier: [] },
    ...later,
  ];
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

/**
 * For an object of a chart. The dry run adds to the fields of one that `exists`, where the provider replaces them, so only
 * the provider can tell whether that would be valid.
 */
export function valueFault(
  chart: string,
  object: KubernetesObject,
  result: DryRun,
  exists: boolean,
): string | undefined {
  const faults = [
    ...result.unknownFields.map((path) => `no field ${path}`),
    ...result.wrongTypes,
    ...(exists ? [] : result.invalid),
  ];
  if (faults.length === 0) return undefined;
  return printable(
    `${chart}: the API refuses its ${objectId(object)}: ${faults.join("; ")}. Correct the chart's values.`,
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
