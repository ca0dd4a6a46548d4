/** Which settings a live cluster can take, and which it must refuse. */
import { bundleOf } from "../../config/releases/bundle";
import { readText } from "../../config/text/files";
import type { Manifests } from "../../config/manifests";
import { type HostSpec, isControlPlane, type Spec } from "../../config/spec";
import { minorOf } from "../../config/releases/versions";
import type { Roster } from "../../survey/kubernetes/roster";
import { nodeImages } from "../bundle";
import { digest } from "../digest";
import { proxyBackends } from "./endpoint";
import { etcdLayout, externalEtcd, namedLogin } from "../etcd/layout";
import { orderings } from "../orderings";

/** Raise this when a change to host.sh must reach the hosts of existing clusters. */
const SETUP_REVISION = 1;
const DIGEST = "digest:";

/** Stands for what `Host` applies that may change later and disturbs nothing. It reaches all nodes at once. */
export function setupDigest(spec: Spec): string {
  const { openFirewall, permissiveSelinux } = spec.system;
  const bundle = bundleOf(spec);
  const images = bundle ? [nodeImages(bundle)] : [];
  return digest([SETUP_REVISION, proxyBackends(spec), openFirewall, permissiveSelinux, ...images]);
}

const registryDigests = new WeakMap<Spec["registries"], string[]>();

/** The current digest, and then those that 900f96c may have stored for the same registries. */
function digestsOf(registries: Spec["registries"]): string[] {
  const named = Object.entries(registries).flatMap(([name, { caPath }]) =>
    caPath ? [[name, readText(caPath, "registries")] as const] : [],
  );
  const earlier = orderings(named.map(([, text]) => text)).map((texts) => digest([registries, texts]));
  return named.length > 1 ? [digest([registries, Object.fromEntries(named)]), ...earlier] : earlier;
}

function knownDigests({ registries }: Spec): string[] {
  const known = registryDigests.get(registries) ?? digestsOf(registries);
  registryDigests.set(registries, known);
  return known;
}

/** Stands for what restarts containerd, and so reaches the nodes in turn. */
export function runtimeDigest(spec: Spec): string {
  return digest([knownDigests(spec)[0], spec.containerd]);
}

export function hasCurrentRuntime(spec: Spec, recorded: string | undefined): boolean {
  return knownDigests(spec).some((each) => digest([each, spec.containerd]) === recorded);
}

/** The settings that a cluster keeps for life, as the roster records them. */
export function fixedSettings(spec: Spec): Record<string, string> {
  const { kubernetes, images } = spec;
  const { networking, controlPlaneEndpoint, kubernetesVersion, certificatesDir } = kubernetes.kubeadm.cluster;
  const lasting = {
    networking,
    controlPlaneEndpoint,
    kubernetesVersion,
    certificatesDir,
  };
  return {
    "kubernetes.podsCidr": kubernetes.podsCidr,
    "kubernetes.servicesCidr": kubernetes.servicesCidr,
    "kubernetes.dnsDomain": kubernetes.dnsDomain,
    "kubernetes.endpoint": kubernetes.endpoint ?? "",
    ...(!spec.inherited && { etcd: etcdLayout(spec) }),
    "kubernetes.kubeadm.cluster": DIGEST + digest(lasting),
    "kubernetes.kubeadm.kubeProxy": DIGEST + digest(kubernetes.kubeadm.kubeProxy),
    "images.registry": images.registry ?? "",
    "images.kubernetes": images.registry ? "" : (images.kubernetes ?? ""),
  };
}

/** Stands for the settings that reach this node in its turn. */
export function configDigest(spec: Spec, host: HostSpec): string {
  const { kubeletArgs, kubeadm, certificateNames } = spec.kubernetes;
  const etcd = (): unknown[] => (spec.inherited ? [] : [externalEtcd(spec), namedLogin(spec)]);
  const own = isControlPlane(host) ? [certificateNames.toSorted(), kubeadm.cluster, ...etcd()] : [];
  return digest([kubeletArgs, kubeadm.kubelet, ...own]);
}

/** The pod network as the roster records it. */
export function networkRecord({ kubernetes: { network } }: Spec, manifests: Manifests): string | undefined {
  if (network === "none") return undefined;
  return typeof network === "string" ? network : `manifest:${digest(manifests.network)}`;
}

/** A changed setting that Muster cannot roll out is refused, never ignored. */
export function* changeRefusals(spec: Spec, manifests: Manifests, roster: Roster): Generator<string> {
  for (const [path, now] of Object.entries(fixedSettings(spec))) {
    const built = roster.settings[path];
    if (built === undefined || built === now) continue;
    const change = built.startsWith(DIGEST) ? "differs from what" : `is ${now || "unset"}, not ${built || "unset"} as`;
    yield `${path}: ${change} the cluster was built with, and Muster cannot change it on a live cluster. Set it back, or destroy the cluster and build it anew.`;
  }
  const [applied, wanted] = [roster.network, networkRecord(spec, manifests)].map((record) => record?.split(":")[0]);
  if (applied && applied !== wanted) {
    yield `kubernetes.network: the cluster runs ${applied === "manifest" ? "your own manifest" : applied}, and a pod network cannot be swapped under running pods. Set it back, or destroy the cluster and build it anew.`;
  }
}

/** For a pod network that is yet to be applied. */
export function* networkRefusals({ kubernetes: { network, version } }: Spec): Generator<string> {
  // Its Felix waits for ever for EndpointSlices of discovery.k8s.io/v1: https://github.com/projectcalico/calico/issues/6129
  if (network === "calico" && minorOf(version) < 21) {
    yield `kubernetes.network: the calico that Muster installs needs Kubernetes 1.21 or later. Choose flannel, or give an older calico as {manifest: FILE}.`;
  }
}

export function* settingWarnings({ kubernetes: { network } }: Spec): Generator<string> {
  if (network === "none") yield "kubernetes.network is none: nodes stay NotReady until you install a pod network.";
}
