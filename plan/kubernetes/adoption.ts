/** Taking over a cluster that this stack did not build, or whose state was lost. */
import { isControlPlane, type Spec } from "../../config/spec";
import type { LiveCluster } from "../../survey/kubernetes/live-cluster";
import { ADOPTED } from "../../survey/kubernetes/roster";
import type { Identity } from "../membership/types";
import { nameList } from "../words";
import { clusterEndpoint, withPort } from "./endpoint";
import { hasCurrentRuntime } from "./nodes/digests";
import type { NodePlan } from "./types";

/** The roster gets the stack's ID only once every listed node has the stack's mark. */
export function isForeign({ roster }: LiveCluster, identity: Identity): boolean {
  return roster?.id !== identity.id;
}

/** Adoption changes nothing, so the list must describe the cluster as it is. */
export function* adoptionRefusals(spec: Spec, { kubeadm }: LiveCluster): Generator<string> {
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
}

export function* inheritedRefusals(
  spec: Spec,
  nodes: readonly NodePlan[],
  { kubeadm }: LiveCluster,
): Generator<string> {
  const named = spec.kubernetes.etcd?.endpoints.toSorted().join(", ");
  const live = spec.inherited?.etcd?.endpoints.toSorted().join(", ");
  if (named && named !== live) {
    yield `kubernetes.etcd: the adopted cluster uses ${live ?? "a stacked etcd"}, and Muster cannot change that. Delete the setting.`;
  }
  for (const { host } of nodes.filter(({ host, action }) => action === "join" && isControlPlane(host))) {
    if (kubeadm.controlPlaneEndpoint) return;
    yield `${host.name}: the adopted cluster has no controlPlaneEndpoint, so kubeadm lets no control plane join. List it as a worker.`;
  }
}

export function* adoptionWarnings(spec: Spec, nodes: readonly NodePlan[], adopting: boolean): Generator<string> {
  const etcdHosts = spec.hosts.filter(({ roles }) => roles.includes("etcd"));
  if (adopting && spec.inherited) {
    yield "The cluster is adopted as it is: the list's certificate names, component arguments and pod network are not applied to it.";
    if (spec.inherited.etcd && etcdHosts.length > 0) {
      yield `${nameList(etcdHosts)}: their etcd runs outside kubeadm, and stays in your care.`;
    }
  }
  const outdated = nodes.filter(
    ({ host, entry }) => entry.setup === ADOPTED && !hasCurrentRuntime(spec, host, entry.runtime),
  );
  if (outdated.length > 0) {
    yield `${nameList(outdated)}: were adopted with their own runtime, which the changed registries and containerd settings do not reach. Remove each and add it back.`;
  }
}
