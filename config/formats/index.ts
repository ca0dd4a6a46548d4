import { dirname } from "node:path";
import { MusterError } from "../errors";
import { expandHome, readText } from "../files";
import { type Layer, rebasePaths } from "../layer";
import { stackSettings } from "../stack";
import { isTree, treeOf } from "../tree";
import { LIST_SCHEMA, parseYaml } from "../yaml";
import { fromKubeKey } from "./kubekey";

/** Reads a file of settings, telling its format by its content. `what` says which setting named it. */
export function readLayer(file: string, what: string): Layer {
  const problems: string[] = [];
  const layer = convert(file, parseYaml(file, readText(file, what), LIST_SCHEMA, problems));
  return {
    ...layer,
    settings: rebasePaths(layer.settings, dirname(expandHome(file))),
    problems: [...problems, ...(layer.problems ?? [])],
  };
}

function convert(file: string, documents: readonly unknown[]): Layer {
  const cluster = documents.map(treeOf).find(({ kind }) => kind === "Cluster");
  if (cluster) return fromKubeKey(file, cluster);
  const [settings = {}, ...more] = documents;
  if (!isTree(settings) || more.length > 0) {
    throw new MusterError(`${file}: is not a host list. Write one YAML map, with the hosts under "hosts".`);
  }
  if (!isTree(settings.config)) return { source: file, settings };
  // Only the engine can decrypt a stack's secrets, so they are left out.
  const plain = JSON.stringify(settings.config, (_, value: unknown) => (treeOf(value).secure ? undefined : value));
  return { source: file, settings: stackSettings(JSON.parse(plain)) };
}
