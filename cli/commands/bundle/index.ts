import { existsSync } from "node:fs";
import { join } from "node:path";
import { Command, Option } from "commander";
import { lte } from "semver";
import { allProblems, MusterError } from "../../../config/errors";
import type { Manifests } from "../../../config/manifests";
import { listsOtherObjects } from "../../../config/readings";
import { ARCHES } from "../../../config/releases/arches";
import { type Arches, INDEX, ON_HOST, readBundle, versionOf } from "../../../config/releases/bundle";
import { downloadsOf, networkUrl } from "../../../config/releases/downloads";
import { fullName, imagesIn } from "../../../config/releases/images";
import { ETCD_VERSIONS, releaseFor } from "../../../config/releases/versions";
import { gatherManifests } from "../../../config/sources";
import { networkObjects } from "../../../config/sources/network";
import { etcdHostsOf, isControlPlane, type Spec, withVersion } from "../../../config/spec";
import { expandHome } from "../../../config/text/files";
import { shellWord } from "../../../config/text/shell";
import { leaves } from "../../../config/text/tree";
import { imagePath, listedImages, madeFor, pathOf } from "../../../plan/bundle";
import { clusterEndpoint } from "../../../plan/kubernetes/endpoint";
import { swarmImagesOn } from "../../../plan/swarm/deliveries";
import { wantedImages } from "../../../plan/swarm/wanted";
import { Layout } from "../../../survey/swarm/layout";
import { LIST_ARGUMENT, specOf } from "../live";
import { Folder } from "./folder";
import { download, downloadChecked, kubeadmImages, saveImage } from "./sources";

const arch = new Option("--arch <arch...>", "the hosts' processors (default: as before, or amd64)").choices(ARCHES);
export const command = new Command("bundle")
  .description("gather every download, manifest, chart and image that a list needs, for hosts that reach no registry")
  .argument(...LIST_ARGUMENT)
  .option("-o, --output <folder>", "the folder to fill or bring up to date (default: the setting bundle, or ./bundle)")
  .addOption(arch)
  .action(makeBundle);

async function makeBundle(file: string | undefined, options: { output?: string; arch?: Arches }): Promise<void> {
  const listed = specOf(file);
  const path = options.output ?? listed.bundle ?? "bundle";
  // This contacts no cluster, so an unset version is taken from the list's earlier bundle.
  const earlier = [listed.bundle ?? path, path].find(
    (each) => listed.versionUnset && existsSync(expandHome(join(each, INDEX))),
  );
  // Without its bundle, whose programs may be those of an earlier release.
  const spec = withVersion(
    { ...listed, bundle: undefined },
    versionOf(earlier === undefined ? undefined : readBundle(earlier)),
  );
  if (!listed.inventoryReading && listsOtherObjects(listed, (each) => networkUrl({ ...each, bundle: undefined }))) {
    console.error(
      "warning: this gathers the inventory's latest reading. For a running cluster, set inventoryReading to that cluster's.",
    );
  }
  const folder = new Folder(path, options.arch);
  const manifests = await gatherManifests(spec, (each, fetch) =>
    folder.add(each, fetch).then(() => join(folder.path, each)),
  );
  const hasKubernetes = spec.hosts.some(isControlPlane);
  await allProblems([hasKubernetes && addKubernetes(folder, spec, manifests), addSwarm(folder, spec)]);
  console.log(`${path} holds ${folder.close(hasKubernetes ? madeFor(spec) : {})} files.`);
  if (hasKubernetes && spec.versionUnset) {
    console.error(
      `warning: kubernetes.version is not set, so it holds ${spec.kubernetes.version}. For a running cluster, set that cluster's.`,
    );
  }
  for (const image of alwaysPulled(manifests)) {
    console.error(`warning: a pod pulls ${image} at every start. Give it imagePullPolicy: IfNotPresent.`);
  }
  if (listed.bundle !== path) console.log(`Use it with: pulumi config set muster:bundle ${shellWord(path)}`);
}

async function addKubernetes(folder: Folder, spec: Spec, manifests: Manifests): Promise<void> {
  const { arches } = folder;
  // A separate etcd may run an earlier line than goes with this Kubernetes.
  const { etcd } = releaseFor(spec.kubernetes.version);
  const lines = etcdHostsOf(spec).length > 0 ? ETCD_VERSIONS.filter((line) => lte(line, etcd)) : [etcd];
  const programs = arches.flatMap((arch) => lines.flatMap((line) => downloadsOf(spec, arch, ON_HOST, line)));
  await allProblems(programs.map((program) => downloadChecked(folder, spec, program)));
  const images = [
    ...(await kubeadmImages(folder, spec)),
    ...(await addNetwork(folder, spec)),
    ...listedImages(manifests),
  ];
  await allProblems(
    arches.flatMap((arch) =>
      images.map((image) => folder.add(imagePath(arch, image), (file) => saveImage(spec, image, arch, file))),
    ),
  );
}

/** Returns the network's images. */
async function addNetwork(folder: Folder, spec: Spec): Promise<string[]> {
  const url = networkUrl(spec, ON_HOST);
  if (!url) return [];
  // The cluster may still run an earlier version, whose images a new node then needs.
  const anyVersion = (path: string): string => path.replace(/\d+\.\d+\.\d+/, "");
  const paths = new Set([
    pathOf(url),
    ...folder.earlierPaths.filter((path) => anyVersion(path) === anyVersion(pathOf(url))),
  ]);
  return (await allProblems([...paths].map((path) => addManifest(folder, spec, path)))).flat();
}

async function addManifest(folder: Folder, spec: Spec, path: string): Promise<string[]> {
  await folder.add(path, (file) => download(spec, path, file));
  return imagesIn(await networkObjects(spec, join(folder.path, path), clusterEndpoint(spec)));
}

async function addSwarm(folder: Folder, spec: Spec): Promise<void> {
  const layout = new Layout(spec);
  if (layout.hosts.length === 0) return;
  const images = [
    ...layout.hosts.flatMap((host) => swarmImagesOn(layout, host)),
    ...wantedImages(layout).map(fullName),
  ];
  const add = async (image: string): Promise<void> => {
    if (image.includes("@")) throw new MusterError(`${image}: Docker loads no image under a digest. Name it by a tag.`);
    await folder.add(imagePath("docker", image), (file) => saveImage(spec, image, folder.arches[0], file));
  };
  await allProblems(images.map(add));
}

/** The images that the kubelet pulls even if the node has them. */
function alwaysPulled({ objects, network }: Manifests): string[] {
  const values = [...leaves([...objects, ...network])];
  const policies = new Map(values.map(([path, value]) => [path.join(), value]));
  return values.flatMap(([path, value]) => {
    if (path.at(-1) !== "image" || !/ontainers$/.test(String(path.at(-3)))) return [];
    const byDefault = fullName(String(value)).endsWith(":latest") ? "Always" : undefined;
    const policy = policies.get(path.with(-1, "imagePullPolicy").join()) ?? byDefault;
    return policy === "Always" ? [String(value)] : [];
  });
}
