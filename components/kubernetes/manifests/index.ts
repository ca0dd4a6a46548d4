import * as pulumi from "@pulumi/pulumi";
import { declareScript, type Optional } from "../../../ssh/script";
import { lookUpObjects } from "../../../survey/kubernetes/objects";
import type { Step } from "../../runtime/step";
import { onPrimary, type Run } from "../run";
import { applyObjects } from "./apply";
import { newProvider } from "./objects";

const deleteScript = declareScript<{
  ADDRESS: string;
  OBJECTS: { kind: string; name: string; namespace: Optional }[];
  /** Only a replaced object is waited for. Any other may be in use by a pod that Pulumi deletes last. */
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

/**
 * Deletes the objects that are replaced, applies the listed ones, and deletes unlisted ones that hold data. In a run
 * that builds the cluster, call it only after the roll call has ended.
 */
export async function declareManifests(
  run: Run,
  kubeconfig: pulumi.Input<string>,
  init: Step,
  rollCall: Step,
): Promise<{ objects: pulumi.CustomResource[]; deletions: Step[] }> {
  const { name, parent, manifests, identity, plan } = run;
  const replacing = declareDeletion(run, true, [rollCall]);

  const declareListed = async (): Promise<pulumi.CustomResource[]> => {
    // kubeadm and the pod network may have made a listed object since the survey, and that is not Muster's to delete.
    const isNew = !plan.objects.live && !pulumi.runtime.isDryRun();
    const live = isNew ? await lookUpObjects(plan.primary, manifests.objects, run.run) : plan.objects.live;
    return applyObjects(run, live, plan.objects.replaced.length > 0 ? [rollCall, replacing] : [rollCall], {
      parent,
      provider: newProvider(`${name}-kubernetes`, kubeconfig, identity.id, { parent, dependsOn: [rollCall] }),
      // A destroy skips their deletes, so it also works on a dead cluster.
      deletedWith: init,
    });
  };
  const objects = manifests.objects.length > 0 ? await declareListed() : [];
  return { objects, deletions: [replacing, declareDeletion(run, false, [rollCall, ...objects])] };
}
