/** The objects of a pod network that Muster installs. */
import { about, MusterError } from "../errors";
import { builtInNetwork, networkOptions } from "../networks";
import { patched, shortId } from "../networks/edit";
import { type KubernetesObject, parseObjects } from "../objects";
import { moveImages } from "../releases/images";
import { suggest } from "../schema/suggest";
import { nodesOf, type Spec } from "../spec";
import { readText } from "../text/files";
import { Renderer } from "./renderer";

/** `file` is upstream's manifest or chart, and `endpoint` where nodes reach the API. */
export async function networkObjects(spec: Spec, file: string, endpoint: string): Promise<KubernetesObject[]> {
  const { kubernetes, images } = spec;
  const network = builtInNetwork(kubernetes.network);
  if (!network) return [];
  const options = networkOptions(kubernetes);
  const site = { podsCidr: kubernetes.podsCidr, endpoint, nodes: nodesOf(spec).length };
  const values = network.values?.(options, site);
  const upstreams = await about(`kubernetes.${network.name}`, async () => {
    const problems: string[] = [];
    const release = values && {
      path: file,
      name: network.name,
      namespace: "kube-system",
      values,
      version: kubernetes.version,
    };
    const objects = release
      ? await Renderer.use((renderer) => renderer.chart({ ...release, mayVary: true }))
      : parseObjects("its manifest", readText(file, "its manifest"), problems);
    if (problems.length > 0) throw new MusterError(`its manifest is not upstream's. Repair the mirror.`);
    network.adapt?.(objects, options, site);
    return objects;
  });
  const { patches = {} } = options;
  const ids = upstreams.map(shortId);
  const strays = Object.keys(patches).filter((id) => !ids.includes(id));
  if (strays.length > 0)
    throw new MusterError(
      strays.map((id) => `kubernetes.${network.name}.patches: ${network.name} has no ${id}. ${suggest(id, ids)}`),
    );
  const objects = upstreams.map((object) => patched(object, patches[shortId(object)] ?? {}) as KubernetesObject);
  moveImages(objects, images.registry);
  return objects;
}
