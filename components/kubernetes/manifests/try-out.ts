/** Tries new and changed objects on the API server, before Pulumi applies them. */
import { setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../../config/errors";
import { chartOf } from "../../../config/manifests";
import { type KubernetesObject, objectId } from "../../../config/objects";
import { awaitedBy, definitionOf, fieldFault, valueFault } from "../../../plan/kubernetes/objects/order";
import { asStored } from "../../../plan/render/objects";
import { dryRun } from "../../../survey/kubernetes/objects/dry-run";
import { warn } from "../../runtime/log";
import type { Run } from "../run";

export const RETRY_MS = 2000;

/** The objects that cannot be applied yet, each with what it lacks. */
export type Waiting = Map<KubernetesObject, string>;

export function mayDiffer({ plan }: Run, object: KubernetesObject | undefined): boolean {
  return !!object && ["changed", "unrecorded"].includes(plan.objects.states?.get(objectId(object)) ?? "");
}

/** A preview cannot judge an object's fields by a schema that the run is about to change. */
function hasItsSchema(run: Run, object: KubernetesObject): boolean {
  if (!pulumi.runtime.isDryRun()) return true;
  const upgrades = run.plan.nodes.some(({ rollingUpdate }) => rollingUpdate === "upgrade");
  return !upgrades && !mayDiffer(run, definitionOf(object, run.manifests.objects));
}

/** The API server judges no value in a namespace that only this run creates, so a preview tries one that every cluster has. */
function asTried({ manifests, plan }: Run, object: KubernetesObject): KubernetesObject {
  const stored = asStored(object, manifests.objects);
  const home = `Namespace/${object.metadata.namespace}`;
  const isHomeless = pulumi.runtime.isDryRun() && plan.objects.states?.has(home) && !plan.objects.live?.has(home);
  return isHomeless && chartOf(manifests, object)
    ? { ...stored, metadata: { ...stored.metadata, namespace: "kube-public" } }
    : stored;
}

/** Throws for an unknown field, and for a chart's bad value. An object that may be unchanged gets only a warning, and no wait. */
export async function tryOut(run: Run, objects: readonly KubernetesObject[], isSecondTry = false): Promise<Waiting> {
  const { manifests, plan, parent } = run;
  const results = await dryRun(
    plan.primary,
    objects.map((object) => asTried(run, object)),
    run.run,
  );
  const [refusals, warnings, waiting]: [string[], string[], Waiting] = [[], [], new Map()];
  for (const [index, result] of results.entries()) {
    const object = objects[index] as KubernetesObject;
    const isChanged = plan.objects.states?.get(objectId(object)) === "changed";
    const chart = chartOf(manifests, object)?.setting;
    const fault = chart
      ? valueFault(chart, object, result, !!plan.objects.live?.has(objectId(object)))
      : fieldFault(object, result);
    const lack = awaitedBy(object, result, manifests.objects);
    if (fault && hasItsSchema(run, object)) (isChanged ? refusals : warnings).push(fault);
    else if (fault && isChanged) waiting.set(object, fault);
    if (lack && isChanged) waiting.set(object, lack);
  }
  // The API server takes a moment to use a schema that was just applied.
  if (refusals.length > 0 && !isSecondTry) return sleep(RETRY_MS).then(() => tryOut(run, objects, true));
  if (refusals.length > 0) throw new MusterError(refusals);
  for (const warning of warnings) warn(warning, parent);
  return waiting;
}
