/** One chart or add-on, from its source to its objects. */
import { createHash } from "node:crypto";
import { type Chart, originOf } from "../charts";
import { MusterError } from "../errors";
import { KEEP, type RenderedChart } from "../manifests";
import type { KubernetesObject } from "../objects";
import { fullName, movedImage, moveImages } from "../releases/images";
import type { Spec } from "../spec";
import { listOf, merge, type Tree, treeOf, valueAt } from "../text/tree";
import { localChart, ownValues } from "./chart-files";
import { downloadTo } from "./curl";
import { fromRegistry } from "./registry";
import { type Renderer, secretsOf } from "./renderer";
import { fromRepository } from "./repository";
import type { Store } from "./store";

/** An add-on's archive has the path that it has in a mirror. */
function pathInBundle({ chart, repository, version, addon }: Chart): string {
  if (addon && !addon.upstream.startsWith("oci://")) return addon.upstream;
  const origin = JSON.stringify([addon?.upstream ?? chart, repository, version]);
  return `charts/${createHash("sha256").update(origin).digest("hex").slice(0, 16)}.tgz`;
}

/** The path of its folder or archive. */
export async function obtainChart(spec: Spec, chart: Chart, store: Store): Promise<string> {
  const origin = originOf(chart);
  if (origin === "local") return localChart(chart.chart);
  const remedy = chart.addon ? "Let this machine reach it, or set downloads.mirror" : "Correct the URL or its login";
  return store(pathInBundle(chart), (file) => {
    if (origin === "registry") return fromRegistry(file, spec, chart.chart, chart.version ?? "");
    return origin === "repository" ? fromRepository(file, chart) : downloadTo(file, chart.chart, { ...chart, remedy });
  });
}

const isDefinition = ({ kind }: KubernetesObject): boolean => kind === "CustomResourceDefinition";

/** As a cluster with these definitions would name them to Helm. */
function apiVersionsOf(objects: readonly KubernetesObject[]): string[] {
  return objects.filter(isDefinition).flatMap(({ spec }) => {
    const { group, versions, names } = treeOf(spec);
    const served = listOf(versions).map((each) => `${String(group)}/${String(treeOf(each).name)}`);
    return served.flatMap((each) => [each, `${each}/${String(treeOf(names).kind)}`]);
  });
}

/** `earlier` are the objects whose kinds it may count on. */
export async function renderChart(
  spec: Spec,
  chart: Chart,
  path: string,
  earlier: readonly KubernetesObject[],
  renderer: Renderer,
): Promise<RenderedChart> {
  const { setting, version, after, addon } = chart;
  const registry = chart.moveImages ? spec.images.registry : undefined;
  const values = merge(addon?.values ?? {}, ownValues(chart));
  const images = (addon?.imagesInValues ?? []).map((key) => {
    const image: Tree = treeOf(values[key]);
    image.repository = movedImage(String(image.repository), registry);
    return fullName(`${String(image.repository)}:${String(image.tag)}`);
  });
  const rendered = await renderer.chart({
    path,
    values,
    name: chart.release,
    namespace: chart.namespace,
    version: spec.kubernetes.version,
    apiVersions: [...apiVersionsOf(earlier), ...chart.apiVersions],
  });
  if (rendered.length === 0)
    throw new MusterError(
      "gives no Kubernetes object. Check its values or, to delete what it held, take it off the list.",
    );
  moveImages(rendered, registry);
  const clusterWide = [...earlier, ...rendered].filter(
    (each) => isDefinition(each) && valueAt(each, ["spec", "scope"]) === "Cluster",
  );
  const clusterWideKinds = apiVersionsOf(clusterWide);
  for (const object of rendered) {
    const { apiVersion, kind, metadata } = object;
    // The provider gives the release's namespace to every kind that it does not know.
    if (clusterWideKinds.includes(`${apiVersion}/${kind}`)) delete metadata.namespace;
    // The operator may have objects of that kind, and never listed it.
    if (addon && isDefinition(object)) metadata.annotations = { ...metadata.annotations, ...KEEP };
  }
  const secrets = secretsOf(chart.values);
  return { setting, version, after, images, secrets, objects: [...rendered, ...(addon?.objects ?? [])] };
}
