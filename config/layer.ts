import { isAbsolute, join, relative, resolve } from "node:path";
import { isTree, listOf, type Tree, treeOf } from "./tree";

/** One source of settings, in the native shape but not validated yet. */
export interface Layer {
  /** A file's path, or "stack config". It opens the messages about this layer. */
  readonly source: string;
  readonly settings: Tree;
  /** Faults found in reading it, each a whole message. */
  readonly problems?: readonly string[];
  readonly warnings?: readonly string[];
}

/** Rewrites the paths in settings that came from `folder`, so that they hold from the working folder. */
export function rebasePaths(original: Tree, folder: string): Tree {
  // A copy through JSON, because YAML aliases share objects and a shared path must be rewritten once.
  const settings = JSON.parse(JSON.stringify(original)) as Tree;
  const rebased = (path: unknown): unknown =>
    typeof path !== "string" || path === "" || path.startsWith("~/") || isAbsolute(path)
      ? path
      : relative(".", resolve(join(folder, path))) || ".";
  const rebase = (owner: unknown, key: string): void => {
    if (!isTree(owner) || owner[key] === undefined) return;
    owner[key] = Array.isArray(owner[key]) ? listOf(owner[key]).map(rebased) : rebased(owner[key]);
  };
  for (const owner of [settings, ...Object.values(treeOf(settings.hosts))]) {
    const { ssh } = treeOf(owner);
    rebase(ssh, "keyPath");
    rebase(treeOf(ssh).bastion, "keyPath");
  }
  for (const registry of Object.values(treeOf(settings.registries))) rebase(registry, "caPath");
  rebase(settings, "inventory");
  rebase(settings.kubernetes, "manifests");
  rebase(treeOf(settings.kubernetes).network, "manifest");
  return settings;
}
