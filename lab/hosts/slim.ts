/** What lets dozens of workers share a small machine. Most of a fresh worker's cost is in copies of the same files. */
import fs from "node:fs";
import path from "node:path";
import { releaseFor } from "../../config/releases/versions";
import { outputOf } from "../build/step";
import { downloads } from "../build/steps";
import { run } from "../processes";
import { hostDir, type LabHost } from "../records";
import { imagesFor } from "../services/images";
import { REGISTRY, stateDir } from "../settings";
import { onHost } from "./power";

const ON_EVERY_NODE = /^(pause|kube-proxy|flannel-io\/.*):/;

const script = (name: string): string => path.join(__dirname, "../machine", name);

/** A layer of a host's disk, with the CNI plugins in place. */
export function pluginLayer(version: string): string {
  const layer = stateDir("slim", version);
  const staged = path.join(
    outputOf(downloads(version)),
    "staged/opt/muster/cni-plugins",
    releaseFor(version).cniPlugins,
  );
  fs.cpSync(staged, path.join(layer, "opt/cni/bin"), { recursive: true, force: false });
  return layer;
}

/** The first of these fresh hosts pulls the images that every node runs, and the others get its files. */
export async function shareImages([first, ...others]: readonly LabHost[], version: string): Promise<void> {
  if (!first) return;
  const images = imagesFor(version).flatMap(({ name }) => (ON_EVERY_NODE.test(name) ? `${REGISTRY}/${name}` : []));
  await run(onHost(first, ["bash", "-c", fs.readFileSync(script("pull-images.sh"), "utf8"), "pull-images", ...images]));
  const stores = [first, ...others].map(({ name }) => hostDir(name, "disk/var/lib/containerd"));
  await run(["bash", script("share-store.sh"), ...stores]);
}
