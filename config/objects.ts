/** Kubernetes objects, as a manifest, a chart or Kustomize gives them. */
import { z } from "zod";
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

/**
 * Such as DaemonSet.apps/kube-system/agent. It names the object's resource, so it leaves out what can change
 * while the object stays the same: the API version, and the namespace "default".
 */
export function objectId({ apiVersion, kind, metadata }: KubernetesObject): string {
  const group = apiVersion.includes("/") ? `.${apiVersion.split("/")[0]}` : "";
  const namespace = metadata.namespace && metadata.namespace !== "default" ? `${metadata.namespace}/` : "";
  return `${kind}${group}/${namespace}${metadata.name}`;
}

/** `origin` opens each of the faults that it adds to `problems`. */
export function parseObjects(
  origin: string,
  text: string,
  problems: string[],
  budget = new Budget(),
): KubernetesObject[] {
  const repeats: string[] = [];
  const documents = parseYaml(origin, text, KUBECTL_SCHEMA, repeats);
  for (const document of documents) budget.weigh(document, { file: origin });
  problems.push(...repeats);
  return objectsIn(origin, documents, problems);
}

export function objectsIn(origin: string, documents: readonly unknown[], problems: string[]): KubernetesObject[] {
  const isList = (document: unknown): boolean =>
    /List$/.test(String(treeOf(document).kind)) && "items" in treeOf(document);
  return documents
    .flatMap((document) => (isList(document) ? listOf(treeOf(document).items) : [document]))
    .flatMap((document, index) => {
      const { data, error } = objectSchema.safeParse(document);
      for (const { path, message } of error?.issues ?? []) {
        const fault = `${formatPath(path)} ${message}`.trim();
        problems.push(`${origin}: object ${index + 1}: ${fault}`);
      }
      return data ? [data] : [];
    });
}
