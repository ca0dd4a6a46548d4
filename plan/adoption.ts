/** Taking over a cluster that this stack did not build, or whose state was lost. */
import type { Spec } from "../config/spec";
import type { LiveCluster } from "../survey/live-cluster";
import { clusterEndpoint, withPort } from "./endpoint";
import type { Identity } from "./types";

/** The roster gets the stack's ID only once every listed node has the stack's mark. */
export function isForeign({ roster }: LiveCluster, identity: Identity): boolean {
  return roster?.id !== identity.id;
}

/** Adoption changes nothing, so the list must describe the cluster as it is. */
export function* adoptionRefusals(spec: Spec, { lead, kubeadm }: LiveCluster): Generator<string> {
  const { kubernetes } = spec;
  const { kubernetesVersion, networking = {}, controlPlaneEndpoint } = kubeadm;
  const pairs = {
    version: [kubernetes.version, kubernetesVersion],
    podsCidr: [kubernetes.podsCidr, networking.podSubnet],
    servicesCidr: [kubernetes.servicesCidr, networking.serviceSubnet],
    dnsDomain: [kubernetes.dnsDomain, networking.dnsDomain],
    endpoint: [clusterEndpoint(spec), controlPlaneEndpoint && withPort(controlPlaneEndpoint)],
  };
  for (const [key, [listed, live]] of Object.entries(pairs)) {
    if (live && live !== listed) yield `kubernetes.${key}: the cluster to adopt has ${live}. Set it to that.`;
  }
  if (!controlPlaneEndpoint && !kubernetes.endpoint) {
    yield `kubernetes.endpoint: the cluster to adopt was built without one. Set it to the address of ${lead}.`;
  }
}
