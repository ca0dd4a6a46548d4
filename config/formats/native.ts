/** Muster's own files: a host list, site defaults or a Pulumi.STACK.yaml. */
import type { Layer } from "../layer";
import { stackSettings } from "../stack";
import type { Place } from "../text/place";
import { isTree, type Path, treeOf } from "../text/tree";
import type { Entry } from "./entry";

export function fromNative(document: Entry): Layer {
  const source = document.place.file;
  const config = document.get("config");
  if (!isTree(config.value))
    return { source, settings: treeOf(document.value), locate: (path) => document.get(...path).place };
  // Only the engine can decrypt a stack's secrets, so they are left out.
  const plain = JSON.stringify(config.value, (_, value: unknown) => (treeOf(value).secure ? undefined : value));
  const locate = ([key = "", ...rest]: Path): Place => config.get(`muster:${String(key)}`, ...rest).place;
  return { source, settings: stackSettings(JSON.parse(plain)), locate };
}
