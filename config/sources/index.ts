/** Everything that the list keeps in the cluster, as objects: files, Kustomize's folders, URLs, charts and add-ons. */
import { type Chart, chartsOf } from "../charts";
import { about, allProblems, MusterError } from "../errors";
import { emptyPathFault, KEEP, type Manifests, readManifests, type RenderedChart } from "../manifests";
import { type KubernetesObject, objectId, parseObjects } from "../objects";
import { moveImages } from "../releases/images";
import type { Spec } from "../spec";
import { readText } from "../text/files";
import { printable } from "../text/terminal";
import { merge, treeOf } from "../text/tree";
import { obtainChart, renderChart } from "./chart";
import { downloadTo } from "./curl";
import { Renderer } from "./renderer";
import { type Store, withStore } from "./store";

const BUILT_IN_NAMESPACE = /^(default|kube-(system|public|node-lease))$/;

/** Throws every fault at once. `store` takes the downloads, in place of the list's bundle or a scratch folder. */
export async function gatherManifests(spec: Spec, store?: Store): Promise<Manifests> {
  if (!store) return withStore(spec, (own) => gatherManifests(spec, own));
  const { kustomizeFolders, homes, ...files } = readManifests(spec);
  const listed = chartsOf(spec);
  return Renderer.use(async (renderer) => {
    const build = async (folder: string): Promise<Given> => [
      folder,
      await about(folder, () => renderer.kustomize(folder)),
    ];
    const [paths, ...given] = await allProblems([
      allProblems(listed.map((chart) => about(chart.setting, () => obtainChart(spec, chart, store)))),
      ...kustomizeFolders.map(build),
      ...fromUrls(spec, store),
    ]);
    const plain = [...files.objects, ...given.flatMap(([, objects]) => objects)];
    const rendering = new Map<string, Promise<RenderedChart>>();
    for (const [index, chart] of listed.entries()) {
      const render = (before: readonly RenderedChart[]): Promise<RenderedChart> => {
        const earlier = [...plain, ...before.flatMap(({ objects }) => objects)];
        return about(chart.setting, () => renderChart(spec, chart, paths[index] ?? "", earlier, renderer));
      };
      rendering.set(chart.setting, Promise.all(chart.after.flatMap((each) => rendering.get(each) ?? [])).then(render));
    }
    const charts = await allProblems([...rendering.values()]);
    const all = [...given, ...charts.map(({ setting, objects }): Given => [setting, objects])];
    const problems = all.flatMap(([origin, objects]) =>
      objects.length > 0 ? homes.claim(origin, objects) : [emptyPathFault(origin)],
    );
    if (problems.length > 0) throw new MusterError(problems.map(printable));
    const namespaces = namespacesOf(listed).filter((object) => {
      const { metadata } = plain.find((each) => objectId(each) === objectId(object)) ?? {};
      // A manifest's own must still let an add-on's pods in.
      if (metadata && object.metadata.labels)
        metadata.labels = merge(treeOf(object.metadata.labels), treeOf(metadata.labels));
      return !homes.has(objectId(object));
    });
    return {
      ...files,
      charts,
      namespaces,
      objects: [...plain, ...namespaces, ...charts.flatMap(({ objects }) => objects)],
    };
  });
}

type Given = readonly [origin: string, objects: readonly KubernetesObject[]];

function fromUrls({ kubernetes, images }: Spec, store: Store): Promise<Given>[] {
  return kubernetes.manifests.flatMap((entry, index) => {
    if (typeof entry === "string" || entry.url === undefined) return [];
    const { url, sha256 = "" } = entry;
    // Not the URL, which may hold a login.
    const setting = `kubernetes.manifests[${index}]`;
    const fetch = (file: string): Promise<void> =>
      downloadTo(file, url, { remedy: "Correct the URL, or let this machine reach it" }, sha256);
    return about(setting, async (): Promise<Given> => {
      const problems: string[] = [];
      const text = readText(await store(`manifests/${sha256.toLowerCase()}.yaml`, fetch), setting);
      const objects = parseObjects(new URL(url).pathname, text, problems);
      if (problems.length > 0) throw new MusterError(problems);
      if (entry.moveImages) moveImages(objects, images.registry);
      return [setting, objects];
    });
  });
}

/** As with Helm, a namespace outlives its charts, since others may have put things in it. */
function namespacesOf(charts: readonly Chart[]): KubernetesObject[] {
  const names = new Set(charts.map(({ namespace }) => namespace).filter((name) => !BUILT_IN_NAMESPACE.test(name)));
  return [...names].map((name) => {
    const isPrivileged = charts.some(({ namespace, addon }) => namespace === name && addon?.isPrivileged);
    const labels = isPrivileged && { labels: { "pod-security.kubernetes.io/enforce": "privileged" } };
    return { apiVersion: "v1", kind: "Namespace", metadata: { name, annotations: KEEP, ...labels } };
  });
}
