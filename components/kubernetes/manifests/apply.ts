/** Declares the listed objects stage by stage, and first tries each new or changed one on the API server. */
import { setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../../config/errors";
import { type KubernetesObject, objectId } from "../../../config/manifests";
import { isWorkload, objectDigest } from "../../../plan/kubernetes/objects/applied";
import { awaitedBy, definitionOf, fieldFault, FOUNDATIONS, stagesOf } from "../../../plan/kubernetes/objects/order";
import { asStored } from "../../../plan/render/objects";
import type { LiveObject } from "../../../survey/kubernetes/objects";
import { dataId } from "../../../survey/kubernetes/objects/data";
import { dryRun } from "../../../survey/kubernetes/objects/dry-run";
import { inform, warn } from "../../runtime/log";
import { haveSucceeded } from "../../runtime/outcome";
import type { Run } from "../run";
import { hasOwnWait, ListedObject } from "./objects";

const RETRY_MS = 2000;

/** The objects that cannot be applied yet, each with what it lacks. */
type Waiting = Map<KubernetesObject, string>;

/** `after` is what the objects depend on. */
export async function applyObjects(
  run: Run,
  live: ReadonlyMap<string, LiveObject> | undefined,
  after: readonly pulumi.CustomResource[],
  opts: pulumi.CustomResourceOptions,
): Promise<pulumi.CustomResource[]> {
  const { name, parent, spec, identity, manifests, plan } = run;
  const owner = { prefix: name, cluster: identity };
  const declared = new Map<KubernetesObject, ListedObject>();
  const resources = (which: (object: KubernetesObject) => boolean): ListedObject[] =>
    [...declared].flatMap(([object, resource]) => (which(object) ? [resource] : []));
  const declare = (objects: readonly KubernetesObject[], waiting?: Waiting): void => {
    const dependsOn = [...after, ...resources(({ kind }) => FOUNDATIONS.includes(kind))];
    for (const object of objects) {
      const id = objectId(object);
      // A preview leaves a replaced object in place.
      const untried = waiting?.has(object) || plan.objects.replaced.some((each) => each.id === dataId(object));
      const state = plan.objects.states?.get(id);
      const found = {
        live: live?.get(id),
        untried,
        finished: state === "finished",
        unchanged: state === "unchanged",
        newDigest: state === "changed" && isWorkload(object) ? objectDigest(object) : undefined,
      };
      declared.set(object, new ListedObject(owner, asStored(object, manifests.objects), found, { ...opts, dependsOn }));
    }
  };
  // An object with a wait of its own may be waiting for a later one.
  const isGoingWell = (): Promise<boolean> => haveSucceeded([...after, ...resources((object) => !hasOwnWait(object))]);
  const declareWhatCan = async (objects: readonly KubernetesObject[]): Promise<Waiting> => {
    const tried = live ? objects.filter((object) => mayDiffer(run, object)) : [];
    const waiting = tried.length > 0 && (await isGoingWell()) ? await tryOut(run, tried) : (new Map() as Waiting);
    const isPreview = pulumi.runtime.isDryRun();
    declare(isPreview ? objects : objects.filter((object) => !waiting.has(object)), waiting);
    return isPreview ? new Map() : waiting;
  };

  let waiting: Waiting = new Map();
  for (const stage of stagesOf(manifests.objects)) waiting = new Map([...waiting, ...(await declareWhatCan(stage))]);
  const { ready } = spec.kubernetes.timeouts;
  for (const [object, cause] of waiting)
    inform(`${objectId(object)}: waiting up to ${ready} s, since ${cause}`, parent);
  for (const end = Date.now() + ready * 1000; waiting.size > 0; waiting = await declareWhatCan([...waiting.keys()])) {
    if (Date.now() > end) throw gaveUp(waiting, ready);
    await sleep(RETRY_MS);
  }
  return [...declared.values()];
}

function gaveUp(waiting: Waiting, seconds: number): MusterError {
  const remedy = "muster status shows the workloads that fail. Fix that, or raise kubernetes.timeouts.ready";
  return new MusterError(
    [...waiting].map(
      ([object, cause]) => `${objectId(object)}: cannot be applied after ${seconds} s: ${cause}. ${remedy}.`,
    ),
  );
}

function mayDiffer({ plan }: Run, object: KubernetesObject | undefined): boolean {
  return !!object && ["changed", "unrecorded"].includes(plan.objects.states?.get(objectId(object)) ?? "");
}

/** A preview cannot judge an object's fields by a schema that the run is about to change. */
function hasItsSchema(run: Run, object: KubernetesObject): boolean {
  if (!pulumi.runtime.isDryRun()) return true;
  const upgrades = run.plan.nodes.some(({ rollingUpdate }) => rollingUpdate === "upgrade");
  return !upgrades && !mayDiffer(run, definitionOf(object, run.manifests.objects));
}

/** Throws for an unknown field. An object that may be unchanged gets only a warning, and no wait. */
async function tryOut(run: Run, objects: readonly KubernetesObject[], isSecondTry = false): Promise<Waiting> {
  const { manifests, plan, parent } = run;
  const stored = objects.map((object) => asStored(object, manifests.objects));
  const results = await dryRun(plan.primary, stored, run.run);
  const [refusals, warnings, waiting]: [string[], string[], Waiting] = [[], [], new Map()];
  for (const [index, result] of results.entries()) {
    const object = objects[index] as KubernetesObject;
    const isChanged = plan.objects.states?.get(objectId(object)) === "changed";
    const [fault, lack] = [fieldFault(object, result), awaitedBy(object, result, manifests.objects)];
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
