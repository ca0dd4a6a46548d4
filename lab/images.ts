import fs from "node:fs";
import path from "node:path";
import { releaseFor } from "../config/versions";
import { outputOf } from "./build/step";
import { commonLayers, ETCD, kubernetes, kubernetesLayers, oldCoreDns } from "./build/steps";
import { REGISTRY } from "./settings";

export interface Image {
  /** PATH:TAG, without the registry. */
  readonly name: string;
  /** Lowest first. Each is a path that takes the endings .tar and .sha256. */
  readonly layers: readonly string[];
  readonly entrypoint?: readonly string[];
  readonly env?: readonly string[];
  readonly cmd?: readonly string[];
}

/** The lab's etcd is not the one that kubeadm would pick, so the site defaults name this tag. */
export const ETCD_TAG = `${ETCD}-0`;

/** Every image that the registry holds for a version of Kubernetes. */
export function imagesFor(version: string): Image[] {
  const common = (...names: string[]): string[] => names.map((name) => path.join(outputOf(commonLayers), name));
  const asked = fs.readFileSync(path.join(outputOf(kubernetes(version)), "images.txt"), "utf8");
  /** The name and tag that this version's kubeadm asks for. */
  const nameOf = (program: string): string =>
    new RegExp(`^${REGISTRY}/((.*/)?${program}:.+)$`, "m").exec(asked)?.[1] ?? `${program}:${version}`;
  const component = (program: string, ...base: string[]): Image => ({
    name: nameOf(program),
    layers: [...common("libc", ...base), path.join(outputOf(kubernetesLayers(version)), program)],
  });
  const old = oldCoreDns(version);
  const dns = old ? [...common("libc"), path.join(outputOf(old), "coredns")] : common("coredns");
  const web = { layers: common("busybox", "web"), cmd: ["/web-server"] };
  return [
    // kubeadm upgrade runs it with -v, and waits for it to end.
    {
      name: nameOf("pause"),
      layers: common("busybox", "pause"),
      entrypoint: ["/bin/sh", "-c", '[ "$0" = -v ] || exec /pause -P'],
    },
    { name: `etcd:${ETCD_TAG}`, layers: common("etcd") },
    { name: nameOf("coredns"), layers: dns, entrypoint: ["/coredns"] },
    component("kube-apiserver"),
    component("kube-controller-manager"),
    component("kube-scheduler"),
    component("kube-proxy", "iptables"),
    {
      name: `flannel-io/flannel:v${releaseFor(version).flannel}`,
      layers: common("busybox", "libc", "iptables", "flannel"),
      entrypoint: ["/opt/bin/flanneld"],
      // At the default of 5 s, sixty of them keep half a processor busy with iptables.
      env: ["FLANNELD_IPTABLES_RESYNC=300"],
    },
    { name: "flannel-io/flannel-cni-plugin:v1.10.0-flannel1", layers: common("busybox", "flannel-cni") },
    { name: "k8s/music:v3", ...web },
    { name: "fluentd_elasticsearch/fluentd:v2.5.2", ...web },
  ];
}
