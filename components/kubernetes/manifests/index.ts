import * as pulumi from "@pulumi/pulumi";
import { builtInNetwork } from "../../../config/networks";
import { isDaemonSet } from "../../../plan/kubernetes/nodes";
import { namesOf } from "../../../plan/words";
import { declareScript, type Optional } from "../../../ssh/script";
import { lookUpObjects } from "../../../survey/kubernetes/objects";
import { podsKey } from "../../../survey/kubernetes/roster";
import type { Step } from "../../runtime/step";
import { onPrimary, type Run } from "../run";
import { rosterField } from "../values";
import { declareObjects, newProvider } from "./objects";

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
): Promise<{ objects: pulumi.Resource[]; deletions: Step[] }> {
  const { name, parent, manifests, identity, plan } = run;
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
      // A destroy skips their deletes, so it also works on a dead cluster.
      deletedWith: init,
    });
  };
  const objects = manifests.objects.length > 0 ? await declareListed() : [];
  return { objects, deletions: [replacing, declareDeletion(run, false, [rollCall, ...objects])] };
}

const checkPodsScript = declareScript<{
  ADDRESS: string;
  NODES: string[];
  /** Each as NAMESPACE/NAME. */
  DAEMONSETS: string[];
  FIELDS: string[];
  /** Whether a pod must also come from its DaemonSet's newest template. */
  ROLLED_OUT: boolean;
  READY_SECONDS: number;
  NO_NETWORK: boolean;
}>(__dirname, "check-pods.sh");

/** It comes after the manifests, so that a broken DaemonSet never keeps its own repair from being applied. */
export function declarePodCheck(run: Run, after: pulumi.Resource[]): Step {
  const { spec, manifests, plan } = run;
  const { network, timeouts } = spec.kubernetes;
  const nodes = plan.nodes.filter(({ podsDigest }) => podsDigest !== undefined);
  const listed = [...manifests.network, ...manifests.objects]
    .filter(isDaemonSet)
    .map(({ metadata }) => `${metadata.namespace ?? "default"}/${metadata.name}`);
  const values = {
    ADDRESS: plan.primary.internalAddress,
    NODES: namesOf(nodes),
    DAEMONSETS: ["kube-system/kube-proxy", builtInNetwork(network)?.daemonSet ?? [], listed].flat(),
    FIELDS: nodes.map(({ host, podsDigest }) => rosterField(podsKey(host.name), podsDigest ?? null)),
    // A node that is down stalls a rollout, and nothing waits for such a node.
    ROLLED_OUT: plan.nodes.every(({ action }) => action !== "hold"),
    READY_SECONDS: timeouts.ready,
    NO_NETWORK: network === "none",
  };
  const script = checkPodsScript(values, 900 + timeouts.ready * (nodes.length + 1));
  return onPrimary(run, "check-pods", { needed: nodes.length > 0, script }, after);
}
