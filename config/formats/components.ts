/** Copies the settings of Kubernetes's own programs into a draft. */
import { isTree, type Path, treeOf, valueAt } from "../text/tree";
import type { Draft } from "./draft";
import type { Entry } from "./entry";

const KUBEADM = ["kubernetes", "kubeadm"];
export const KUBELET: Path = [...KUBEADM, "kubelet"];
export const KUBE_PROXY: Path = [...KUBEADM, "kubeProxy"];

const ARGUMENTS = {
  apiServer: [...KUBEADM, "cluster", "apiServer", "extraArgs"],
  controllerManager: [...KUBEADM, "cluster", "controllerManager", "extraArgs"],
  scheduler: [...KUBEADM, "cluster", "scheduler", "extraArgs"],
  kubelet: ["kubernetes", "kubeletArgs"],
};

type Component = keyof typeof ARGUMENTS;

/** From a map, or a list of `name=value`, `--name=value`, `--name value` or `--name`. */
function pairsOf(entry: Entry): { name: string; value: string; from: Entry }[] {
  const pairs = isTree(entry.value)
    ? entry.entries().map(([name, from]) => ({ name, value: from.value === "" ? "" : from.text(), from }))
    : entry.items().map((from) => {
        const [, name, value = "true"] = /^([^=\s]+)(?:[=\s](.*))?$/s.exec(from.text()?.trim() ?? "") ?? [];
        return { name, value, from };
      });
  return pairs.flatMap(({ name, value, from }) =>
    name === undefined || value === undefined ? [] : [{ name: name.replace(/^--?/, ""), value, from }],
  );
}

/** `from` is where the value was written. */
export function setArgument(draft: Draft, component: Component, name: string, from: Entry, value = from.text()): void {
  if (value === undefined) return;
  const earlier = valueAt(draft.settings, [...ARGUMENTS[component], name]);
  const adds = name === "feature-gates" && typeof earlier === "string";
  if (typeof earlier === "string" && earlier !== value && !adds) {
    draft.warn(from.place, `sets the argument ${name} a second time. Only this value is used.`);
  }
  draft.set([...ARGUMENTS[component], name], adds ? `${earlier},${value}` : value, from.place);
}

export function setArguments(draft: Draft, component: Component, entry: Entry): void {
  for (const { name, value, from } of pairsOf(entry)) setArgument(draft, component, name, from, value);
}

export function gatesIn(entry: Entry): (readonly [name: string, isOn: boolean])[] {
  return pairsOf(entry).map(({ name, value }) => [name, /^(true|yes|on)$/i.test(value)] as const);
}

export function setFeatureGates(draft: Draft, entry: Entry): void {
  const gates = gatesIn(entry);
  if (gates.length === 0) return;
  for (const component of ["apiServer", "controllerManager", "scheduler"] as const) {
    setArgument(draft, component, "feature-gates", entry, gates.map((gate) => gate.join("=")).join(","));
  }
  for (const [name, isOn] of gates) draft.set([...KUBELET, "featureGates", name], isOn, entry.place);
}

export function setNodePrefix(draft: Draft, entry: Entry): void {
  if (entry.text() !== "24") setArgument(draft, "controllerManager", "node-cidr-mask-size", entry);
}

export function setMaxPods(draft: Draft, entry: Entry): void {
  if (typeof entry.value === "object" || !/^\d+$/.test(String(entry.value))) return;
  const most = Number(entry.take());
  if (most !== 110) draft.set([...KUBELET, "maxPods"], most, entry.place);
}

/** Merges a map into a component's configuration. */
export function setConfiguration(draft: Draft, path: Path, entry: Entry): void {
  for (const [key, inner] of entry.entries()) {
    if (Object.keys(treeOf(inner.value)).length > 0) setConfiguration(draft, [...path, key], inner);
    else draft.set([...path, key], inner.value === "" ? "" : inner.take(), inner.place);
  }
}
