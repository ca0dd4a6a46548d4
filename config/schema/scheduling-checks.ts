import { listOf, type Path, type Tree, treeOf } from "../text/tree";
import { labelKeyFault, parseTaint, taintId } from "./names";

export interface Fault {
  readonly path: Path;
  readonly message: string;
  /** Only Muster has this rule, so a KubeKey or Kubespray file that breaks it is still valid for its own tool. */
  readonly ownRule?: boolean;
}

/** Of the labels and taints of a host or a pool. */
export function* schedulingFaults(owner: Tree, path: Path): Generator<Fault> {
  for (const key of Object.keys(treeOf(owner.labels))) {
    const message = labelKeyFault(key);
    if (message) yield { path: [...path, "labels", key], message, ownRule: true };
  }
  const ids = new Set<string>();
  for (const [index, taint] of listOf(owner.taints).entries()) {
    if (typeof taint !== "string") continue;
    const id = taintId(parseTaint(taint));
    const message = `repeats the key and effect ${id}. Keep one.`;
    if (ids.has(id)) yield { path: [...path, "taints", index], message };
    ids.add(id);
  }
}
