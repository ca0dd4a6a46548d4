import { flannelManifestUrl } from "../config/downloads";
import { releaseFor } from "../config/versions";
import { isDaemonSet } from "../plan";
import type { Plan, Wanted } from "../plan/types";
import type { Values } from "../ssh/script";
import { rosterField } from "./values";

/** The values that network.sh reads. */
export function networkValues({ spec, manifests }: Wanted, { network }: Plan): Values {
  return {
    NETWORK_RECORD: network && rosterField("network", network),
    NETWORK_MANIFEST: network && manifests.network.map((object) => JSON.stringify(object)).join("\n"),
    FLANNEL_URL: flannelManifestUrl(releaseFor(spec.kubernetes.version), spec.downloads.mirror),
    PODS_CIDR: spec.kubernetes.podsCidr,
    REGISTRY: spec.images.registry,
  };
}

/** The DaemonSets that a node's network needs, each as NAMESPACE/NAME. */
export function networkDaemonSets({ spec, manifests }: Wanted): string[] {
  return [
    "kube-system/kube-proxy",
    ...(spec.kubernetes.network === "flannel" ? ["kube-flannel/kube-flannel-ds"] : []),
    ...manifests.network
      .filter(isDaemonSet)
      .map(({ metadata }) => `${metadata.namespace ?? "default"}/${metadata.name}`),
  ];
}
