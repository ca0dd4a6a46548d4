/** The manifests' part of a run. */
import * as pulumi from "@pulumi/pulumi";
import { declareScript, type Optional } from "../../../ssh/script";
import { lookUpObjects } from "../../../survey/kubernetes/objects";
import { Step } from "../../runtime/step";
import { onPrimary, type Run } from "../run";
import { declareObjects } from "./objects";
import { newProvider } from "./provider";

export interface ManifestArgs {
  readonly kubeconfig: pulumi.Input<string>;
  readonly init: Step;
  /** In a run that builds the cluster, it must have ended. */
  readonly rollCall: Step;
}

const deleteScript = declareScript<{
  ADDRESS: string;
  OBJECTS: { kind: string; name: string; namespace: Optional }[];
  /** Only what is created again is waited for. The rest may be held by a pod that the engine deletes last. */
  REPLACING: boolean;
}>(__dirname, "delete-objects.sh");

function declareDeletion(run: Run, REPLACING: boolean, after: pulumi.Resource[]): Step {
  const { primary, objects } = run.plan;
  // A volume cannot go while its claim exists.
  const OBJECTS = (REPLACING ? objects.replaced : objects.deleted)
    .map(({ kind, name, namespace }) => ({ kind, name, namespace }))
    .sort((a, b) => Number(a.kind === "PersistentVolume") - Number(b.kind === "PersistentVolume"));
  const script = deleteScript({ ADDRESS: primary.internalAddress, OBJECTS, REPLACING }, 900 + 180 * OBJECTS.length);
  const args = { title: ["delete-objects"], needed: OBJECTS.length > 0, script };
  return onPrimary(run, REPLACING ? "replace-data" : "delete-data", args, after);
}

/** In order: what must make way for its replacement, the listed objects, and what holds data and is no longer listed. */
export async function declareManifests(
  run: Run,
  { kubeconfig, init, rollCall }: ManifestArgs,
): Promise<{ objects: pulumi.Resource[]; deletions: Step[] }> {
  const { name, parent, plan } = run;
  const { manifests, identity } = run.wanted;
  const replacing = declareDeletion(run, true, [rollCall]);

  const declareListed = async (): Promise<pulumi.Resource[]> => {
    // kubeadm and the pod network may have made a listed object since the survey, and that is not Muster's to delete.
    const isNew = !plan.objects.live && !pulumi.runtime.isDryRun();
    const live = isNew ? await lookUpObjects(plan.primary, manifests.objects, run.run) : plan.objects.live;
    const replaced = plan.objects.replaced.map(({ id }) => id);
    return declareObjects({ prefix: name, cluster: identity, replaced }, manifests.objects, live, {
      parent,
      dependsOn: replaced.length > 0 ? [rollCall, replacing] : [rollCall],
      provider: newProvider(`${name}-kubernetes`, kubeconfig, identity.id, { parent, dependsOn: [rollCall] }),
      // A destroy takes them with the cluster, so it also passes a cluster that is dead.
      deletedWith: init,
    });
  };
  const objects = manifests.objects.length > 0 ? await declareListed() : [];
  return { objects, deletions: [replacing, declareDeletion(run, false, [rollCall, ...objects])] };
}
