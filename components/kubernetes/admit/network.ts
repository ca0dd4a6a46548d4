import { mirrorOf } from "../../../config/releases/bundle";
import { networkUrl } from "../../../config/releases/downloads";
import { isDaemonSet } from "../../../plan/kubernetes";
import { siteServers } from "../../../plan/kubernetes/nodes/site-servers";
import type { Plan, Wanted } from "../../../plan/kubernetes/types";
import type { Values } from "../../../ssh/script";
import { rosterField } from "../values";

/** The values that network.sh reads. */
export function networkValues({ spec, manifests }: Wanted, { network }: Plan): Values {
  const isCalico = spec.kubernetes.network === "calico";
  return {
    NETWORK_RECORD: network && rosterField("network", network),
    NETWORK_MANIFEST: network && manifests.network.map((object) => JSON.stringify(object)).join("\n"),
    NETWORK: isCalico ? "calico" : "flannel",
    NETWORK_URL: networkUrl(spec, mirrorOf(spec)),
    SITE_SERVERS: siteServers(spec),
    PODS_CIDR: spec.kubernetes.podsCidr,
    REGISTRY: spec.images.registry,
  };
}

/** The listed DaemonSets, and those that a node's network needs, each as NAMESPACE/NAME. */
export function awaitedDaemonSets({ spec, manifests }: Wanted): string[] {
  return [
    "kube-system/kube-proxy",
    ...(spec.kubernetes.network === "flannel" ? ["kube-flannel/kube-flannel-ds"] : []),
    ...(spec.kubernetes.network === "calico" ? ["kube-system/calico-node"] : []),
    ...[...manifests.network, ...manifests.objects]
      .filter(isDaemonSet)
      .map(({ metadata }) => `${metadata.namespace ?? "default"}/${metadata.name}`),
  ];
}
