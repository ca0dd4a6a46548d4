/** The manifests' part of a run. */
import * as pulumi from "@pulumi/pulumi";
import type { Plan, Wanted } from "../../../plan/kubernetes/types";
import type { Runner } from "../../../ssh/run";
import { lookUpObjects } from "../../../survey/kubernetes/objects";
import { deleteObjects } from "../cluster-steps";
import { declareObjects } from "./objects";
import { newProvider } from "./provider";
import { Step } from "../../runtime/step";

export interface ManifestArgs {
  readonly kubeconfig: pulumi.Input<string>;
  readonly init: Step;
  /** In a run that builds the cluster, it must have ended. */
  readonly rollCall: Step;
}

/** In order: what must make way for its replacement, the listed objects, and what holds data and is no longer listed. */
export async function declareManifests(
  { name, wanted, parent, run }: { name: string; wanted: Wanted; parent: pulumi.Resource; run: Runner },
  plan: Plan,
  { kubeconfig, init, rollCall }: ManifestArgs,
): Promise<{ objects: pulumi.Resource[]; deletions: Step[] }> {
  const { manifests, identity } = wanted;
  const after = (...more: pulumi.Resource[]): pulumi.CustomResourceOptions => ({
    parent,
    dependsOn: [rollCall, ...more],
  });
  const replacing = new Step(`${name}-replace-data`, deleteObjects(wanted, plan, "replaced"), after());

  const declareListed = async (): Promise<pulumi.Resource[]> => {
    // kubeadm and the pod network may have made a listed object since the survey, and that is not Muster's to delete.
    const isNew = !plan.objects.live && !pulumi.runtime.isDryRun();
    const live = isNew ? await lookUpObjects(plan.primary, manifests.objects, run) : plan.objects.live;
    const replaced = plan.objects.replaced.map(({ id }) => id);
    return declareObjects({ prefix: name, cluster: identity, replaced }, manifests.objects, live, {
      ...after(...(replaced.length > 0 ? [replacing] : [])),
      provider: newProvider(`${name}-kubernetes`, kubeconfig, identity.id, after()),
      // A destroy takes them with the cluster, so it also passes a cluster that is dead.
      deletedWith: init,
    });
  };
  const objects = manifests.objects.length > 0 ? await declareListed() : [];
  const deleting = new Step(`${name}-delete-data`, deleteObjects(wanted, plan, "deleted"), after(...objects));
  return { objects, deletions: [replacing, deleting] };
}
