import { join } from "node:path";
import { z } from "zod";
import { MusterError } from "./errors";
import { attempt } from "./named-files";
import type { Spec } from "./spec";
import { namesIn, readLimited } from "./text/files";
import { Budget } from "./text/limits";
import { formatPath, listOf, treeOf } from "./text/tree";
import { KUBECTL_SCHEMA, parseYaml } from "./text/yaml";

const NEEDS = "Each needs apiVersion, kind and metadata.name.";
const EMPTY = "is empty. Give it a value.";
const NOT_A_MAPPING = "is not a mapping. Write each entry as `key: value`, with the space.";

/** The message for a missing or blank field, or else `wrongType`. */
function faultOf(input: unknown, wrongType: string): string {
  if (input === undefined) return `is missing. ${NEEDS}`;
  return input === null ? EMPTY : wrongType;
}

const text = z.string({
  error: ({ input }) =>
    faultOf(input, `is not text. ${typeof input === "object" ? "Write one value," : "Put it"} in quotes.`),
});
// Not min(1), which would measure a list as well, and so report it twice.
const word = text.refine((value) => value !== "", EMPTY);
const annotations = z.record(z.string(), text, { error: NOT_A_MAPPING });
const objectSchema = z.looseObject(
  {
    apiVersion: word,
    kind: word,
    metadata: z.looseObject(
      { name: word, namespace: word.nullish(), annotations: annotations.nullish() },
      { error: ({ input }) => faultOf(input, NOT_A_MAPPING) },
    ),
  },
  { error: `is not a Kubernetes object. ${NEEDS}` },
);

export type KubernetesObject = z.output<typeof objectSchema>;

export interface Manifests {
  /** The objects of `kubernetes.manifests`. */
  readonly objects: readonly KubernetesObject[];
  /** The objects of the operator's own pod network. */
  readonly network: readonly KubernetesObject[];
  /** The listed files and folders, and the files in those folders, that give no object. */
  readonly empty: readonly string[];
}

export function emptyPathFault(path: string): string {
  return `${path}: gives no Kubernetes object. If it was emptied by accident, restore it. To delete what it held, take it off the list, or out of its folder.`;
}

/**
 * Such as DaemonSet.apps/kube-system/agent. It names the object's resource, so it leaves out what can change
 * while the object stays the same: the API version, and the namespace "default".
 */
export function objectId({ apiVersion, kind, metadata }: KubernetesObject): string {
  const group = apiVersion.includes("/") ? `.${apiVersion.split("/")[0]}` : "";
  const namespace = metadata.namespace && metadata.namespace !== "default" ? `${metadata.namespace}/` : "";
  return `${kind}${group}/${namespace}${metadata.name}`;
}

/** Reads every manifest that the spec names, and reports all their faults at once. */
export function readManifests({ kubernetes: { manifests, network } }: Pick<Spec, "kubernetes">): Manifests {
  const problems: string[] = [];
  const homes = new Map<string, string>();
  const empty: string[] = [];
  const unlessEmpty = <T>(path: string, read: () => T[]): T[] => {
    const found = noting(problems, read);
    if (found.length === 0) empty.push(path);
    return found;
  };
  const read = (paths: readonly string[], setting: string): KubernetesObject[] =>
    paths
      .flatMap((path) => unlessEmpty(path, () => filesAt(path, setting)))
      .flatMap((file) => {
        const objects = unlessEmpty(file, () => readObjects(file, setting, problems));
        for (const id of objects.map(objectId)) {
          if (homes.has(id)) problems.push(`${file}: ${id} is also in ${homes.get(id)}. Keep one.`);
          homes.set(id, file);
        }
        return objects;
      });
  const all = {
    objects: read(manifests, "kubernetes.manifests"),
    network: read(typeof network === "string" ? [] : [network.manifest], "kubernetes.network.manifest"),
  };
  if (problems.length > 0) throw new MusterError(problems);
  return { ...all, empty };
}

/** If `read` fails, adds its faults to `problems` and returns nothing. */
function noting<T>(problems: string[], read: () => T[]): T[] {
  const found = attempt(read);
  if (!(found instanceof MusterError)) return found;
  problems.push(...found.problems);
  return [];
}

function filesAt(path: string, setting: string): string[] {
  if (/^https?:\/\//.test(path))
    throw new MusterError(`${setting}: names a URL, and Muster reads only files. Download it, and name the file.`);
  const names = namesIn(path, setting)?.filter((name) => /\.(ya?ml|json)$/.test(name));
  return names?.map((name) => join(path, name)) ?? [path];
}

function readObjects(file: string, setting: string, problems: string[]): KubernetesObject[] {
  const repeats: string[] = [];
  const budget = new Budget();
  const documents = parseYaml(file, readLimited(file, setting, budget), KUBECTL_SCHEMA, repeats);
  for (const document of documents) budget.weigh(document, { file });
  problems.push(...repeats);
  const isList = (document: unknown): boolean =>
    /List$/.test(String(treeOf(document).kind)) && "items" in treeOf(document);
  return documents
    .flatMap((document) => (isList(document) ? listOf(treeOf(document).items) : [document]))
    .flatMap((document, index) => {
      const { data, error } = objectSchema.safeParse(document);
      for (const { path, message } of error?.issues ?? []) {
        const fault = `${formatPath(path)} ${message}`.trim();
        problems.push(`${file}: object ${index + 1}: ${fault}`);
      }
      return data ? [data] : [];
    });
}
