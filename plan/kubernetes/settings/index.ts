/** Which settings a live cluster can take, and which it must refuse. */
import { LATEST_READING } from "../../../config/layer";
import type { Manifests } from "../../../config/manifests";
import { builtInNetwork, hasKubeProxy, networkOptions } from "../../../config/networks";
import { minorOf } from "../../../config/releases/versions";
import type { Spec } from "../../../config/spec";
import { type Roster, ROSTER_FORMAT } from "../../../survey/kubernetes/roster";
import { digest } from "../../digest";
import { etcdLayout } from "../../etcd/layout";
import type { Wanted } from "../types";
import { NO_PROXY_SETTING, PROXY_SETTING, proxyRecord } from "./kube-proxy";

const DIGEST = "digest:";

export function fixedSettings(spec: Spec): Record<string, string> {
  const { kubernetes, images } = spec;
  const { networking, controlPlaneEndpoint, kubernetesVersion, certificatesDir } = kubernetes.kubeadm.cluster;
  const fixed = { networking, controlPlaneEndpoint, kubernetesVersion, certificatesDir };
  return {
    "kubernetes.podsCidr": kubernetes.podsCidr,
    "kubernetes.servicesCidr": kubernetes.servicesCidr,
    "kubernetes.dnsDomain": kubernetes.dnsDomain,
    "kubernetes.endpoint": kubernetes.endpoint ?? "",
    ...(!spec.inherited && { etcd: etcdLayout(spec) }),
    "kubernetes.kubeadm.cluster": DIGEST + digest(fixed),
    [PROXY_SETTING]: proxyRecord(spec),
    ...(!hasKubeProxy(kubernetes) && { [NO_PROXY_SETTING]: "true" }),
    "images.registry": images.registry ?? "",
    "images.kubernetes": images.registry ? "" : (images.kubernetes ?? ""),
  };
}

export function networkRecord({ kubernetes: { network } }: Spec, manifests: Manifests): string | undefined {
  if (network === "none") return undefined;
  return typeof network === "string" ? network : `manifest:${digest(manifests.network)}`;
}

/** The roster's first ConfigMap. In an adoption, the roll call adds the cluster's ID later. */
export function emptyRoster({ spec, manifests, identity }: Wanted, adopting: boolean): string {
  const origin = adopting
    ? { network: networkRecord(spec, manifests), inherited: String(!!spec.inherited) }
    : { cluster: identity.id, reading: String(spec.inventoryReading ?? LATEST_READING) };
  return JSON.stringify({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { name: "muster-roster", namespace: "kube-system" },
    data: { format: ROSTER_FORMAT, ...origin, applied: "", settings: JSON.stringify(fixedSettings(spec)) },
  });
}

/** A changed setting that Muster cannot roll out is refused, never ignored. */
export function* changeRefusals(spec: Spec, manifests: Manifests, roster: Roster): Generator<string> {
  for (const [path, now] of Object.entries(fixedSettings(spec))) {
    const built = roster.settings[path];
    if (built === undefined || built === now || (path === PROXY_SETTING && !spec.inherited)) continue;
    const change = built.startsWith(DIGEST) ? "differs from what" : `is ${now || "unset"}, not ${built || "unset"} as`;
    yield `${path}: ${change} the cluster was built with, and Muster cannot change it on a live cluster. Set it back, or destroy the cluster and build it anew.`;
  }
  const [applied, wanted] = [roster.network, networkRecord(spec, manifests)].map((record) => record?.split(":")[0]);
  if (applied && applied !== wanted) {
    yield `kubernetes.network: the cluster runs ${applied === "manifest" ? "your own manifest" : applied}, and a pod network cannot be swapped under running pods. Set it back, or destroy the cluster and build it anew.`;
  }
}

export function* networkRefusals({ kubernetes }: Spec): Generator<string> {
  const { name, oldestMinor = 0 } = builtInNetwork(kubernetes.network) ?? {};
  // kubeadm can leave kube-proxy out from 1.31 on, which is cilium's oldest too.
  const isOwnChoice = networkOptions(kubernetes).version !== undefined && hasKubeProxy(kubernetes);
  if (minorOf(kubernetes.version) >= oldestMinor || isOwnChoice) return;
  yield `kubernetes.network: the ${name} that Muster installs needs Kubernetes 1.${oldestMinor} or later. Choose flannel, or give an older ${name} as {manifest: FILE}.`;
}
