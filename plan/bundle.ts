/** What a bundle must hold for a list, and how it names its files. */
import type { Manifests } from "../config/manifests";
import type { Arch } from "../config/releases/arches";
import { type Bundle, ON_HOST } from "../config/releases/bundle";
import { bundleOf } from "../config/releases/downloads";
import { imagesIn } from "../config/releases/images";
import type { HostSpec, Spec } from "../config/spec";
import { digest } from "./digest";

export interface BundleFile {
  readonly path: string;
  /** The file is not sent to a host that has this program (NAME/VERSION) or image already. */
  readonly unless?: string;
}

export interface Delivery {
  readonly host: HostSpec;
  readonly files: readonly BundleFile[];
}

/** `place` is an architecture, or "docker" for a Swarm. components/shell/bundle.sh builds the same path. */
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

export function listedImages({ objects, network, charts = [] }: Manifests): string[] {
  return [...new Set([...imagesIn([...objects, ...network]), ...charts.flatMap(({ images }) => images)])];
}

/** The bundle's images for containerd. Changing them changes every node's set-up. */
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
  yield* missingImages(spec, listedImages(manifests), "a manifest");
}

export function missingImages(spec: Spec, images: readonly string[], namedBy: string): string[] {
  const bundle = bundleOf(spec);
  const bundled = bundle && new Set(nodeImages(bundle).map(imageAt));
  return images
    .filter((image) => bundled && !bundled.has(image))
    .map((image) => `${spec.bundle}: lacks the image ${image}, which ${namedBy} names. Run muster bundle again.`);
}
