import { Provider } from "@pulumi/kubernetes/provider";
import type * as pulumi from "@pulumi/pulumi";

/** A Kubernetes provider that applies objects as kubectl does. */
export function newProvider(
  name: string,
  kubeconfig: pulumi.Input<string>,
  clusterIdentifier: pulumi.Input<string>,
  opts: pulumi.ResourceOptions,
): Provider {
  const asKubectlDoes = {
    upsertExistingObjects: true,
    enableConfigMapMutable: true,
    enableSecretMutable: true,
    enablePatchForce: true,
  };
  // Without clusterIdentifier, a new server address would replace every object.
  return new Provider(name, { kubeconfig, clusterIdentifier, ...asKubectlDoes }, opts);
}
