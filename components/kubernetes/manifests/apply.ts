/** Declares the listed objects stage by stage, and a chart after those that it names. */
import { setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../../config/errors";
import { chartOf, isKept } from "../../../config/manifests";
import { type KubernetesObject, objectId } from "../../../config/objects";
import { isWorkload, objectDigest } from "../../../plan/kubernetes/objects/applied";
import { FOUNDATIONS, stagesOf, wavesOf } from "../../../plan/kubernetes/objects/order";
import { asStored } from "../../../plan/render/objects";
import type { LiveObject } from "../../../survey/kubernetes/objects";
import { dataId } from "../../../survey/kubernetes/objects/data";
import { inform } from "../../runtime/log";
import { haveSucceeded } from "../../runtime/outcome";
import { awaitWorkloads } from "../check-pods";
import type { Run } from "../run";
import { hasOwnWait, ListedObject } from "./objects";
import { mayDiffer, RETRY_MS, tryOut, type Waiting } from "./try-out";

type Which = (object: KubernetesObject) => boolean;

/** `after` is what the objects depend on. */
export async function applyObjects(
  run: Run,
  live: ReadonlyMap<string, LiveObject> | undefined,
  after: readonly pulumi.CustomResource[],
  opts: pulumi.CustomResourceOptions,
): Promise<pulumi.CustomResource[]> {
  const { name, parent, spec, identity, manifests, plan } = run;
  const owner = { prefix: name, cluster: identity };
  const waves = wavesOf(manifests);
  const declared = new Map<KubernetesObject, ListedObject>();
  const waiting: Waiting = new Map();
  const resources = (which: Which): ListedObject[] =>
    [...declared].flatMap(([object, resource]) => (which(object) ? [resource] : []));
  const declare = (objects: readonly KubernetesObject[], lacking: Waiting): void => {
    const foundations = resources(({ kind }) => FOUNDATIONS.includes(kind));
    for (const object of objects) {
      const id = objectId(object);
      // A preview leaves a replaced object in place.
      const untried = lacking.has(object) || plan.objects.replaced.some((each) => each.id === dataId(object));
      const state = plan.objects.states?.get(id);
      const found = {
        live: live?.get(id),
        untried,
        finished: state === "finished",
        unchanged: state === "unchanged",
        newDigest: state === "changed" && isWorkload(object) ? objectDigest(object) : undefined,
        kept: isKept(manifests, object),
        secrets: chartOf(manifests, object)?.secrets,
      };
      const earlier = waves.slice(1).find((wave) => wave.objects.includes(object))?.earlier ?? [];
      const dependsOn = [...after, ...foundations, ...earlier.flatMap((each) => declared.get(each) ?? [])];
      declared.set(object, new ListedObject(owner, asStored(object, manifests.objects), found, { ...opts, dependsOn }));
    }
  };
  // An object with a wait of its own may be waiting for a later one.
  const isGoingWell = (): Promise<boolean> => haveSucceeded([...after, ...resources((object) => !hasOwnWait(object))]);
  const declareWhatCan = async (objects: readonly KubernetesObject[]): Promise<void> => {
    const tried = live ? objects.filter((object) => mayDiffer(run, object)) : [];
    const lacking: Waiting = tried.length > 0 && (await isGoingWell()) ? await tryOut(run, tried) : new Map();
    for (const object of objects) waiting.delete(object);
    if (!pulumi.runtime.isDryRun()) for (const [object, cause] of lacking) waiting.set(object, cause);
    declare(
      objects.filter((object) => !waiting.has(object)),
      lacking,
    );
  };
  const declareWaiting = async (which: Which): Promise<void> => {
    const { ready } = spec.kubernetes.timeouts;
    const left = (): [KubernetesObject, string][] => [...waiting].filter(([object]) => which(object));
    for (const [object, cause] of left())
      inform(`${objectId(object)}: waiting up to ${ready} s, since ${cause}`, parent);
    for (const end = Date.now() + ready * 1000; left().length > 0; await declareWhatCan([...waiting.keys()])) {
      if (Date.now() > end) throw gaveUp(left(), ready);
      await sleep(RETRY_MS);
    }
  };

  const seenWorking = new Set<KubernetesObject>();
  for (const { setting, objects, earlier } of waves) {
    await declareWaiting((object) => earlier.includes(object));
    const due = earlier.filter((object) => !seenWorking.has(object) && mayDiffer(run, object));
    const waits = due.length > 0 && objects.some((object) => mayDiffer(run, object)) && !pulumi.runtime.isDryRun();
    if (waits && (await haveSucceeded(resources((object) => due.includes(object))))) {
      await awaitWorkloads(run, due, setting);
      for (const object of due) seenWorking.add(object);
    }
    for (const stage of stagesOf(objects)) await declareWhatCan(stage);
  }
  await declareWaiting(() => true);
  return [...declared.values()];
}

function gaveUp(waiting: readonly [KubernetesObject, string][], seconds: number): MusterError {
  const remedy = "muster status shows the workloads that fail. Fix that, or raise kubernetes.timeouts.ready";
  return new MusterError(
    waiting.map(([object, cause]) => `${objectId(object)}: cannot be applied after ${seconds} s: ${cause}. ${remedy}.`),
  );
}
