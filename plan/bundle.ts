/** What a bundle must hold for a list, and which of its files each host is sent. */
import { type Bundle, bundleOf, ON_HOST } from "../config/releases/bundle";
import { type Arch, archOf, downloadsOf, networkUrl } from "../config/releases/downloads";
import { fullName, imagesIn } from "../config/releases/images";
import type { Manifests } from "../config/manifests";
import { describeHost, type HostSpec, isControlPlane, type Spec } from "../config/spec";
import type { Layout } from "../survey/swarm/layout";
import { digest } from "./digest";
import { isStacked } from "./etcd/layout";
import type { Plan as SwarmPlan } from "./swarm";
import { etcdContainer, joinContainer } from "./swarm/containers";
import type { EtcdPlan, NodePlan, Plan } from "./kubernetes/types";
import { hasWork } from "./kubernetes/work";

export interface BundleFile {
  /** In the bundle, and on the host. */
  readonly path: string;
  /** A host that has this staged program (NAME/VERSION), or this image in containerd, needs no file. */
  readonly unless?: string;
}

export interface Delivery {
  readonly host: HostSpec;
  readonly files: readonly BundleFile[];
}

/** A worker is spared these. It gets etcd, since a manifest may name that image too. */
const CONTROL_PLANE_IMAGE = /\/kube-(apiserver|controller-manager|scheduler):/;

/** `place` is an architecture for containerd's images, or "docker" for a Swarm's. shell/bundle.sh spells it alike. */
export function imagePath(place: Arch | "docker", image: string): string {
  return `images/${place}/${image.replaceAll("/", "+").replaceAll(":", "=")}.tar`;
}

export function imageAt(path: string): string {
  return path
    .replace(/^images\/\w+\/|\.tar$/g, "")
    .replaceAll("+", "/")
    .replaceAll("=", ":");
}

export function pathOf(urlOnHost: string): string {
  return urlOnHost.slice(ON_HOST.length + 1);
}

export function madeFor({ kubernetes: { version, network, kubeadm }, images }: Spec): Bundle["madeFor"] {
  const { etcd, dns, imageRepository } = kubeadm.cluster;
  return {
    "kubernetes.version": version,
    "kubernetes.network": typeof network === "string" ? network : "manifest",
    "kubernetes.kubeadm.cluster": digest([etcd, dns, imageRepository]),
    images: digest(images),
  };
}

export function listedImages({ objects, network }: Manifests): string[] {
  return imagesIn([...objects, ...network]);
}

/** Those of a bundle's images that containerd gets. A change of them is a change of every node's set-up. */
export function nodeImages({ files }: Bundle, arch = ""): string[] {
  return Object.keys(files).filter((path) => path.startsWith(`images/${arch}`) && !path.startsWith("images/docker/"));
}

export function* bundleRefusals(spec: Spec, manifests: Manifests): Generator<string> {
  const bundle = bundleOf(spec);
  if (!bundle) return;
  for (const [setting, value] of Object.entries(madeFor(spec))) {
    if (bundle.madeFor[setting] === value) continue;
    const remedy = setting === "kubernetes.version" ? `, with that set to ${value}` : "";
    yield `${spec.bundle}: was made for another value of ${setting}, so it lacks images. Run muster bundle again${remedy}.`;
  }
  const held = new Set(nodeImages(bundle).map(imageAt));
  for (const image of listedImages(manifests).filter((each) => !held.has(each))) {
    yield `${spec.bundle}: lacks the image ${image}, which a manifest names. Run muster bundle again.`;
  }
}

function programs(spec: Spec, arch: Arch, wanted: (name: string) => boolean, etcd?: string): BundleFile[] {
  return downloadsOf(spec, arch, ON_HOST, etcd)
    .filter(({ name }) => wanted(name))
    .flatMap(({ name, version, url, checksumUrl }) =>
      [url, checksumUrl].map((each) => ({ path: pathOf(each), unless: `${name}/${version}` })),
    );
}

/** The nodes on which this run may download something. */
export function installingNodes({ nodes, primary, network }: Pick<Plan, "nodes" | "primary" | "network">): NodePlan[] {
  const installs = (node: NodePlan): boolean => hasWork(node) && node.action !== "adopt";
  return nodes.filter((node) => installs(node) || node.rollingUpdate || (node.host === primary && network));
}

/** A bundle holds no packages, and only the host can tell whether its own sources answer. */
export function* bundleWarnings(spec: Spec, nodes: readonly NodePlan[]): Generator<string> {
  for (const { host, facts, action } of spec.bundle ? nodes : []) {
    const missing = facts?.missingTools?.filter((tool) => tool !== "haproxy" || !spec.kubernetes.endpoint) ?? [];
    if (missing.length === 0 || (action !== "join" && action !== "init")) continue;
    yield `${describeHost(host)}: lacks ${missing.join(", ")}, and a bundle holds no packages. Install them first, unless the host reaches a repository.`;
  }
}

/** etcd's own programs, for a member of a separate etcd or for a snapshot of one. */
export function etcdDelivery(
  spec: Spec,
  { host, facts }: Pick<NodePlan, "host" | "facts">,
  version?: string,
): Delivery {
  return { host, files: programs(spec, archOf(facts?.machine), (name) => name === "etcd", version) };
}

/** For these nodes, and the hosts that become members of a separate etcd. */
export function kubernetesDeliveries(
  spec: Spec,
  nodes: readonly Pick<NodePlan, "host" | "facts">[],
  etcd: EtcdPlan,
): Delivery[] {
  const bundle = bundleOf(spec);
  if (!bundle) return [];
  const network = networkUrl(spec, ON_HOST);
  const toNodes = nodes.map(({ host, facts }) => {
    const [arch, runsControlPlane] = [archOf(facts?.machine), isControlPlane(host)];
    const images = nodeImages(bundle, arch).map((path) => ({ path, unless: imageAt(path) }));
    const files = [
      ...programs(spec, arch, (name) => name !== "etcd" || (runsControlPlane && !isStacked(spec))),
      ...images.filter(({ unless }) => runsControlPlane || !CONTROL_PLANE_IMAGE.test(unless)),
      ...(runsControlPlane && network ? [{ path: pathOf(network) }] : []),
    ];
    return { host, files };
  });
  const toEtcd = etcd.hosts
    .filter((member) => hasWork(member) || member.upgrades)
    .map((member) => etcdDelivery(spec, member, etcd.version));
  return [...toNodes, ...toEtcd];
}

/** Muster's own images on a Swarm's host. */
export function swarmImagesOn(layout: Layout, host: HostSpec): string[] {
  const runsSwarm = layout.nodes.includes(host) || layout.managers.includes(host);
  return [
    ...(runsSwarm ? [joinContainer(layout, host).image] : []),
    ...(layout.etcd.includes(host) ? [etcdContainer(layout, host).image] : []),
  ].map(fullName);
}

/** The user's images go to the manager, whose roll call loads them into each engine. */
export function swarmDeliveries(layout: Layout, { hosts, manager }: SwarmPlan): Delivery[] {
  const pulls = [...new Set(hosts.flatMap((each) => each.pulls))].map(fullName);
  return hosts.flatMap(({ host, needsWork }) => {
    const images = [...(needsWork ? swarmImagesOn(layout, host) : []), ...(host === manager ? pulls : [])];
    return images.length > 0 ? [{ host, files: images.map((image) => ({ path: imagePath("docker", image) })) }] : [];
  });
}
