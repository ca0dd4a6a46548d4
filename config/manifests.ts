/** The files and folders of `kubernetes.manifests`. config/sources/ adds what must be downloaded or rendered. */
import { join } from "node:path";
import { MusterError } from "./errors";
import { attempt } from "./named-files";
import { type KubernetesObject, objectId, parseObjects } from "./objects";
import type { Spec } from "./spec";
import { namesIn, readLimited } from "./text/files";
import { Budget } from "./text/limits";
import { treeOf } from "./text/tree";
import { KUBECTL_SCHEMA, parseYaml } from "./text/yaml";

export interface RenderedChart {
  /** Such as kubernetes.charts.shop. */
  readonly setting: string;
  /** Unset if the list names one folder or archive. */
  readonly version?: string;
  readonly objects: readonly KubernetesObject[];
  /** The settings of the charts that come before it, directly or not. */
  readonly after: readonly string[];
  /** Those that no pod template names. */
  readonly images: readonly string[];
  /** Those of its values that may be secret. */
  readonly secrets: readonly string[];
}

export interface Manifests {
  /** The objects of `kubernetes.manifests`, and those of the charts. */
  readonly objects: readonly KubernetesObject[];
  /** The objects of the operator's own pod network. */
  readonly network: readonly KubernetesObject[];
  /** The listed files and folders, and the files in those folders, that give no object. */
  readonly empty: readonly string[];
  /** With the add-ons. Unset until they are rendered. */
  readonly charts?: readonly RenderedChart[];
  /** Those of the objects that are there only because a chart needs them. */
  readonly namespaces?: readonly KubernetesObject[];
}

export interface ReadFiles extends Manifests {
  readonly kustomizeFolders: readonly string[];
  readonly homes: Homes;
}

/** Where each object comes from, so that none comes twice. */
export class Homes extends Map<string, string> {
  /** Returns the faults. */
  claim(origin: string, objects: readonly KubernetesObject[]): string[] {
    return objects.map(objectId).flatMap((id) => {
      const other = this.get(id);
      this.set(id, origin);
      return other === undefined ? [] : [`${origin}: ${id} is also in ${other}. Keep one.`];
    });
  }
}

export function emptyPathFault(path: string): string {
  return `${path}: gives no Kubernetes object. If it was emptied by accident, restore it. To delete what it held, take it off the list, or out of its folder.`;
}

export function chartOf({ charts }: Manifests, object: KubernetesObject): RenderedChart | undefined {
  return charts?.find(({ objects }) => objects.includes(object));
}

/** Helm's annotation for an object that outlives its chart. */
export const KEEP = { "helm.sh/resource-policy": "keep" };

/** In a manifest, the annotation means nothing, as with kubectl. */
export function isKept(manifests: Manifests, object: KubernetesObject): boolean {
  const isOfChart = chartOf(manifests, object) ?? manifests.namespaces?.includes(object);
  return !!isOfChart && Object.entries(KEEP).every(([key, value]) => object.metadata.annotations?.[key] === value);
}

const KUSTOMIZATION = /^(kustomization\.ya?ml|Kustomization)$/;

/** Reads every file that the spec names as a manifest, and reports all their faults at once. */
export function readManifests({ kubernetes: { manifests, network } }: Pick<Spec, "kubernetes">): ReadFiles {
  const [problems, empty, kustomizeFolders]: [string[], string[], string[]] = [[], [], []];
  const homes = new Homes();
  const unlessEmpty = <T>(path: string, read: () => T[]): T[] => {
    const folders = kustomizeFolders.length;
    const found = noting(problems, read);
    if (found.length === 0 && kustomizeFolders.length === folders) empty.push(path);
    return found;
  };
  const read = (entries: readonly (Search & { path?: string })[], setting: string): KubernetesObject[] =>
    entries
      .flatMap(({ path, ...search }) =>
        path === undefined ? [] : unlessEmpty(path, () => filesAt(path, setting, search)),
      )
      .flatMap((file) => {
        const budget = new Budget();
        const objects = unlessEmpty(file, () =>
          parseObjects(file, readLimited(file, setting, budget), problems, budget),
        );
        problems.push(...homes.claim(file, objects));
        return objects;
      });
  const listed = manifests.map((entry) => ({
    ...(typeof entry === "string" ? { path: entry } : entry),
    kustomizeFolders,
  }));
  const all = {
    objects: read(listed, "kubernetes.manifests"),
    network: read(typeof network === "string" ? [] : [{ path: network.manifest }], "kubernetes.network.manifest"),
  };
  if (problems.length > 0) throw new MusterError(problems);
  return { ...all, empty, kustomizeFolders, homes };
}

/** If `read` fails, adds its faults to `problems` and returns nothing. */
function noting<T>(problems: string[], read: () => T[]): T[] {
  const found = attempt(read);
  if (!(found instanceof MusterError)) return found;
  problems.push(...found.problems);
  return [];
}

interface Search {
  readonly subfolders?: boolean;
  /** If set, Kustomize's folders are added to it, and not read. */
  readonly kustomizeFolders?: string[];
}

function filesAt(path: string, setting: string, search: Search): string[] {
  if (/^https?:\/\//.test(path)) {
    const remedy = search.kustomizeFolders ? "Write it as {url: URL, sha256: SUM}" : "Download it, and name the file";
    throw new MusterError(`${setting}: names a URL where a file or folder belongs. ${remedy}.`);
  }
  const names = namesIn(path, setting);
  if (!names) return [path];
  if (
    search.kustomizeFolders &&
    names.some((name) => KUSTOMIZATION.test(name) && isKustomizes(join(path, name), setting))
  ) {
    search.kustomizeFolders.push(path);
    return [];
  }
  return names.flatMap((name) => {
    const inner = join(path, name);
    if (search.subfolders && !name.startsWith(".") && namesIn(inner, setting)) return filesAt(inner, setting, search);
    return /\.(ya?ml|json)$/.test(name) ? [inner] : [];
  });
}

/** Flux has an ordinary object of the same kind, often in a file of the same name. */
function isKustomizes(file: string, setting: string): boolean {
  const [first] = parseYaml(file, readLimited(file, setting, new Budget()), KUBECTL_SCHEMA, []);
  const { apiVersion = "kustomize.config.k8s.io/" } = treeOf(first);
  return first !== undefined && String(apiVersion).startsWith("kustomize.config.k8s.io/");
}
