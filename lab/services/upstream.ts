/** Upstream's own releases and images, which `muster bundle` gathers on the machine, since hosts have no route out. */
import fs from "node:fs";
import path from "node:path";
import { dump } from "js-yaml";
import { MusterError } from "../../config/errors";
import { loadSpec } from "../../config/load";
import { ON_HOST, readBundle } from "../../config/releases/bundle";
import { downloadsOf } from "../../config/releases/downloads";
import type { Spec } from "../../config/spec";
import { imageAt, nodeImages, pathOf } from "../../plan/bundle";
import { digest } from "../../plan/digest";
import { requirePrograms } from "../prerequisites";
import { runAttached, say, textOf } from "../processes";
import { ARCH, cacheDir, CHECKOUT, stateDir, SUBNET } from "../settings";
import type { Archive } from "./images";

export interface Gathered {
  /** The bundle, whose downloads lie at the paths that a mirror has. */
  readonly folder: string;
  readonly images: readonly Archive[];
  readonly kubectl: string;
}

/** The kubectl of a lab that has upstream's releases. Undefined for any other lab. */
export function upstreamKubectl(): string | undefined {
  return textOf(stateDir("upstream")) || undefined;
}

export function isUpstreamLab(): boolean {
  return upstreamKubectl() !== undefined;
}

/** Makes this a lab of upstream's releases, until `down`. */
export function keepToUpstream({ kubectl }: Gathered): void {
  fs.writeFileSync(stateDir("upstream.new"), kubectl);
  fs.renameSync(stateDir("upstream.new"), stateDir("upstream"));
}

/** The settings that choose Muster's own downloads. Manifests are left out: only the lab's registry has their images. */
function choicesOf({ kubernetes: { version, network, kubeadm }, containerd }: Spec): Record<string, unknown> {
  const { etcd, dns } = kubeadm.cluster;
  return {
    hosts: { any: { address: `${SUBNET}.2`, roles: ["control-plane"] } },
    kubernetes: {
      version,
      network: typeof network === "string" ? network : "none",
      manifests: [],
      kubeadm: { cluster: { ...(etcd !== undefined && { etcd }), ...(dns !== undefined && { dns }) } },
    },
    ...(containerd.version !== undefined && { containerd: { version: containerd.version } }),
  };
}

/** The paths and tags under which hosts ask the lab's registry for an image that was fetched with these settings. */
export function namesInLab(image: string, { registry, kubernetes }: Spec["images"]): string[] {
  const moved = [registry, kubernetes].find((prefix) => prefix && image.startsWith(`${prefix}/`));
  const name = image.slice((moved?.length ?? image.indexOf("/")) + 1);
  // In any registry but upstream's, kubeadm looks for CoreDNS at the top. Only 1.21.0 keeps the folder.
  return name.startsWith("coredns/coredns:") ? [name, name.slice("coredns/".length)] : [name];
}

/** Fills a folder of the cache, or checks the one that is there. The caller's site defaults may name mirrors. */
export async function gather(listed: Spec): Promise<Gathered> {
  await requirePrograms(["curl", "skopeo"]);
  const choices = choicesOf(listed);
  const spec = loadSpec({ source: "--upstream", settings: choices });
  const { version } = spec.kubernetes;
  const mirrors = Object.entries(spec.registries).map(([name, { mirrors }]) => [name, mirrors]);
  const folder = path.join(
    cacheDir(),
    `upstream-${version}-${digest([choices, spec.downloads, spec.images, mirrors])}`,
  );

  say(`gathering upstream's releases and images for Kubernetes ${version}`);
  fs.mkdirSync(cacheDir(), { recursive: true });
  // Renamed into place, since another lab may be reading it.
  fs.writeFileSync(`${folder}.${process.pid}`, dump({ ...choices, bundle: folder }));
  fs.renameSync(`${folder}.${process.pid}`, `${folder}.yaml`);
  const bundle = [
    process.execPath,
    path.join(CHECKOUT, "cli", "muster.js"),
    "bundle",
    `${folder}.yaml`,
    "--arch",
    ARCH,
  ];
  if ((await runAttached(["flock", `${folder}.lock`, ...bundle], { stdio: ["ignore", 2, 2] })) !== 0) {
    const instead = isUpstreamLab() ? "run `muster lab down` and leave out --upstream" : "leave out --upstream";
    throw new MusterError(
      `Upstream's Kubernetes ${version} could not be gathered. A rerun fetches only what is missing. ` +
        `To compile it instead, ${instead}.`,
    );
  }

  const program = downloadsOf(spec, ARCH, ON_HOST).find(({ name }) => name === "kubectl")!;
  const kubectl = path.join(folder, pathOf(program.url));
  fs.chmodSync(kubectl, 0o755);
  const index = readBundle(folder);
  const images = nodeImages(index, ARCH).flatMap((file) =>
    namesInLab(imageAt(file), spec.images).map((name) => ({
      name,
      archive: path.join(folder, file),
      checksum: index.files[file],
    })),
  );
  return { folder, images, kubectl };
}
