/** What a lab is filled with: its own builds, or upstream's releases. */
import path from "node:path";
import { messageOf } from "../../config/errors";
import { DEFAULT_VERSION } from "../../config/releases/versions";
import type { Spec } from "../../config/spec";
import { kubernetes } from "../build/programs";
import { build, fetchSources, outputOf, type Step } from "../build/step";
import { commonLayers, debian, downloads, stepsFor } from "../build/steps";
import { guest, standInRpms } from "../build/vm/steps";
import { QEMU } from "../hosts/vm";
import { requirePrograms } from "../prerequisites";
import { say } from "../processes";
import { toolSteps } from "../tools";
import { type Archive, exampleImages, type Image, imagesFor } from "./images";
import { swarmImages, swarmSteps } from "./swarm";
import { gather, type Gathered } from "./upstream";

export interface Stock {
  /** Of Kubernetes, for new hosts. */
  readonly version: string;
  /** The folders that the mirror serves. */
  readonly downloads: readonly string[];
  readonly images: readonly (Image | Archive)[];
  /** What the disk of a host that is not blank starts from, topmost first. */
  readonly disks: Readonly<Record<"node" | "other", readonly string[]>>;
  readonly upstream?: Gathered;
}

export function blankDisk(): string[] {
  return [path.join(outputOf(debian), "blank")];
}

/** What `up` builds for a list. The tools too, so that no large build ever runs beside the hosts. */
export function stepsOfLab(spec: Spec, upstream: boolean, version = spec.kubernetes.version): Step[] {
  const own = upstream ? [debian, commonLayers] : [DEFAULT_VERSION, version].flatMap(stepsFor);
  return [...own, ...toolSteps(), ...swarmSteps(spec)];
}

/** Resolves to the default version if this one cannot be had. */
async function obtainable(version: string): Promise<string> {
  try {
    if (version !== DEFAULT_VERSION) await fetchSources([kubernetes(version)]);
    return version;
  } catch (error) {
    say(`warning: Kubernetes ${version} could not be fetched, so the mirror and registry lack it.`);
    say(messageOf(error));
    return DEFAULT_VERSION;
  }
}

export async function builtStock(spec: Spec): Promise<Stock> {
  const version = await obtainable(spec.kubernetes.version);
  await build(stepsOfLab(spec, false, version));
  const versions = [...new Set([DEFAULT_VERSION, version])];
  const own = (name: string): string => path.join(outputOf(downloads(version)), name);
  const preloaded = path.join(outputOf(debian), "preloaded");
  return {
    version,
    downloads: versions.map((each) => path.join(outputOf(downloads(each)), "mirror")),
    images: [...versions.flatMap(imagesFor), ...exampleImages(), ...swarmImages(spec)],
    // A node gets a containerd that suits its version. Any other host keeps Debian's, which suits its Docker.
    disks: { node: [own("staged"), own("runtime"), preloaded], other: [own("staged"), preloaded] },
  };
}

export async function upstreamStock(spec: Spec): Promise<Stock> {
  // First, so that a machine without the internet is told before Pulumi compiles.
  const upstream = await gather(spec);
  await build(stepsOfLab(spec, true));
  return {
    version: spec.kubernetes.version,
    downloads: [upstream.folder],
    images: [...upstream.images, ...exampleImages(), ...swarmImages(spec)],
    // Muster would keep a preloaded containerd, which is Debian's and too old. On a blank node it installs upstream's.
    disks: { node: blankDisk(), other: [path.join(outputOf(debian), "preloaded")] },
    upstream,
  };
}

/** What virtual machines add to a lab. Their disk is a node's, on another system. */
export async function guestStock({ disks }: Stock): Promise<{ disk: string[]; downloads: string[] }> {
  await requirePrograms([QEMU, "mkfs.ext4", "ssh"]);
  await build([guest, standInRpms]);
  return {
    disk: [...disks.node.slice(0, -1), path.join(outputOf(guest), "root")],
    downloads: [path.join(outputOf(guest), "mirror"), outputOf(standInRpms)],
  };
}
