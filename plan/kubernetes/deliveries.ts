/** Which files of a bundle each node and etcd host is sent. */
import { type Arch, archOf } from "../../config/releases/arches";
import { ON_HOST } from "../../config/releases/bundle";
import { bundleOf, downloadsOf } from "../../config/releases/downloads";
import { describeHost, isControlPlane, type Spec } from "../../config/spec";
import { type BundleFile, type Delivery, imageAt, nodeImages, pathOf } from "../bundle";
import { isStacked } from "../etcd/layout";
import type { EtcdPlan, NodePlan, Plan } from "./types";
import { hasWork, isJoining } from "./work";

/** Workers are not sent these. They do get etcd's image, since a manifest may name it too. */
const CONTROL_PLANE_IMAGE = /\/kube-(apiserver|controller-manager|scheduler):/;

function programs(spec: Spec, arch: Arch, wanted: (name: string) => boolean, etcd?: string): BundleFile[] {
  return downloadsOf(spec, arch, ON_HOST, etcd)
    .filter(({ name }) => wanted(name))
    .flatMap(({ name, version, url, checksumUrl }) =>
      [url, checksumUrl].map((each) => ({ path: pathOf(each), unless: `${name}/${version}` })),
    );
}

export function deliveriesOf({ spec, nodes, etcd }: Plan): Delivery[] {
  const mayDownload = (node: NodePlan): unknown => (hasWork(node) && node.action !== "adopt") || node.rollingUpdate;
  return kubernetesDeliveries(spec, nodes.filter(mayDownload), etcd);
}

/** A bundle holds no packages, and only the host can tell whether its own sources answer. */
export function* bundleWarnings(spec: Spec, nodes: readonly NodePlan[]): Generator<string> {
  for (const { host, facts, action } of spec.bundle ? nodes : []) {
    const missing = facts?.missingTools.filter((tool) => tool !== "haproxy" || !spec.kubernetes.endpoint) ?? [];
    if (missing.length === 0 || !isJoining(action)) continue;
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

export function kubernetesDeliveries(
  spec: Spec,
  nodes: readonly Pick<NodePlan, "host" | "facts">[],
  etcd: EtcdPlan,
): Delivery[] {
  const bundle = bundleOf(spec);
  if (!bundle) return [];
  const toNodes = nodes.map(({ host, facts }) => {
    const [arch, runsControlPlane] = [archOf(facts?.machine), isControlPlane(host)];
    const images = nodeImages(bundle, arch).map((path) => ({ path, unless: imageAt(path) }));
    const files = [
      ...programs(spec, arch, (name) => name !== "etcd" || (runsControlPlane && !isStacked(spec))),
      ...images.filter(({ unless }) => runsControlPlane || !CONTROL_PLANE_IMAGE.test(unless)),
    ];
    return { host, files };
  });
  const toEtcd = etcd.hosts
    .filter((member) => hasWork(member) || member.upgrades)
    .map((member) => etcdDelivery(spec, member, etcd.version));
  return [...toNodes, ...toEtcd];
}
