import fs from "node:fs";
import path from "node:path";
import { flannel } from "../../config/networks/flannel";
import { minorOf, releaseFor } from "../../config/releases/versions";
import { outputOf, type Step } from "../build/step";
import * as steps from "../build/steps";
import { REGISTRY } from "../settings";

export interface Image {
  /** PATH:TAG, without the registry. */
  readonly name: string;
  /** Lowest first. Each is a path that takes the endings .tar and .sha256. */
  readonly layers: readonly string[];
  readonly entrypoint?: readonly string[];
  readonly env?: readonly string[];
  readonly cmd?: readonly string[];
}

/** An image that is ready made, as `muster bundle` saves one. */
export interface Archive {
  /** PATH:TAG, without the registry. */
  readonly name: string;
  /** A file in the format of `docker save`. */
  readonly archive: string;
  /** So that a file which was fetched anew is pushed anew. */
  readonly checksum?: string;
}

export const common = (...names: string[]): string[] =>
  names.map((name) => path.join(outputOf(steps.commonLayers), name));
export const layerIn = (step: Step): string => path.join(outputOf(step), "layer");

/** The lab's own images of a version of Kubernetes and of its pod network. */
export function imagesFor(version: string): Image[] {
  const { etcd } = releaseFor(version);
  const ownLayers = outputOf(steps.kubernetesLayers(version));
  const asked = fs.readFileSync(path.join(ownLayers, "images.txt"), "utf8");
  /** The name and tag that this version's kubeadm asks for. */
  const nameOf = (program: string): string =>
    new RegExp(`^${REGISTRY}/((.*/)?${program}:.+)$`, "m").exec(asked)?.[1] ?? `${program}:${version}`;
  const component = (program: string, ...base: string[]): Image => ({
    name: nameOf(program),
    layers: [...common("libc", ...base), path.join(ownLayers, program)],
  });
  return [
    { name: nameOf("pause"), layers: [layerIn(steps.pauseLayer)], entrypoint: ["/pause"] },
    { name: nameOf("etcd"), layers: [layerIn(steps.stackedEtcdLayer(version))] },
    // For a list that names the tag.
    { name: `etcd:${etcd}-0`, layers: [layerIn(steps.etcdLayer(etcd))] },
    {
      name: nameOf("coredns"),
      layers: [...common("libc"), layerIn(steps.coreDnsLayer(version))],
      entrypoint: ["/coredns"],
    },
    component("kube-apiserver"),
    component("kube-controller-manager"),
    component("kube-scheduler"),
    component("kube-proxy", "iptables"),
    ...flannelImages(flannel.versionFor(minorOf(version)), layerIn(steps.flannelLayer), "1.10.0-flannel1"),
  ];
}

/** The two images that a release's manifest names. */
export function flannelImages(version: string, flanneldLayer: string, pluginVersion: string): Image[] {
  return [
    {
      name: `flannel-io/flannel:v${version}`,
      layers: [...common("busybox", "libc", "iptables"), flanneldLayer],
      entrypoint: ["/opt/bin/flanneld"],
      env: [
        // At the default of 5 s, sixty of them keep half a processor busy with iptables.
        "FLANNELD_IPTABLES_RESYNC=300",
        // As in upstream's build, whose client is older. With it on, flanneld waits for ever on Kubernetes 1.18.
        "KUBE_FEATURE_WatchListClient=false",
      ],
    },
    {
      name: `flannel-io/flannel-cni-plugin:v${pluginVersion}`,
      layers: [...common("busybox"), layerIn(steps.flannelCniLayer)],
    },
  ];
}

/** The images that the examples and the tests run. */
export function exampleImages(): Image[] {
  const web = { layers: common("busybox", "web"), cmd: ["/web-server"] };
  return ["k8s/music:v3", "fluentd_elasticsearch/fluentd:v2.5.2"].map((name) => ({ name, ...web }));
}
