/** kubeadm ignores a key that it does not know, so the setting would reach every node and do nothing. */
import { nearest } from "../../../config/schema/suggest";
import type { Spec } from "../../../config/spec";
import { printable } from "../../../config/text/terminal";
import { formatPath, merge, type Path, type Tree } from "../../../config/text/tree";
import type { KubeadmCheck } from "../../../survey/kubernetes/kubeadm-check";
import type { Findings } from "../../membership/types";
import type { NodePlan } from "../types";

const SECTIONS = {
  ClusterConfiguration: "cluster",
  KubeletConfiguration: "kubelet",
  KubeProxyConfiguration: "kubeProxy",
} as const;

/** Each tree of settings that kubeadm reads as this kind, with its path. */
function sourcesOf(
  { kubernetes, nodeSections }: Spec,
  section: (typeof SECTIONS)[keyof typeof SECTIONS],
): [Path, Tree][] {
  const ofNodes = nodeSections.map(({ path, kubelet = {} }): [Path, Tree] => [[...path, "kubelet"], kubelet]);
  return [[["kubernetes", "kubeadm", section], kubernetes.kubeadm[section]], ...(section === "kubelet" ? ofNodes : [])];
}

export function hasKubeadmSettings(spec: Spec): boolean {
  const trees = Object.values(SECTIONS).flatMap((name) => sourcesOf(spec, name));
  return !spec.inherited && trees.some(([, tree]) => Object.keys(tree).length > 0);
}

/** For kubeadm to judge: the kubelet's settings of all pools and hosts, as one. */
export function withAllKeys(spec: Spec): Spec {
  const kubelet = merge(...sourcesOf(spec, "kubelet").map(([, tree]) => tree));
  return { ...spec, kubernetes: { ...spec.kubernetes, kubeadm: { ...spec.kubernetes.kubeadm, kubelet } } };
}

function* pathsIn(value: unknown, path: Path = []): Generator<Path> {
  if (typeof value !== "object" || value === null) return;
  for (const [key, inner] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    yield [...path, key];
    yield* pathsIn(inner, [...path, key]);
  }
}

/** Among thousands of names many are near a short word, so one with the same letters comes first. */
function meant(key: string, fields: readonly string[]): string | undefined {
  const letters = (word: string): string => [...word.toLowerCase()].sort().join("");
  return (
    nearest(
      key,
      fields.filter((field) => letters(field) === letters(key)),
    ) ?? nearest(key, fields)
  );
}

/** Each with the path of its setting. */
export function keyFaults(spec: Spec, check: KubeadmCheck | undefined): { path: string; fault: string }[] {
  if (!check) return [];
  const { kubernetes } = spec;
  const sources = Object.entries(SECTIONS).flatMap(([kind, section]) =>
    sourcesOf(spec, section).map(([top, tree]) => ({ kind, top, all: [...pathsIn(tree)] })),
  );
  const faults = sources.flatMap(({ kind, top, all }) => {
    const fields = check.unknown.filter((each) => each.kind === kind).map(({ field }) => field);
    // The whole path is tried first, since a key may be right at one level and unknown at another.
    const found = fields.map(
      (field) => all.find((path) => formatPath(path) === field) ?? all.find((path) => path.at(-1) === field),
    );
    return [...new Set(found)].flatMap((path) => {
      if (!path) return [];
      const key = String(path.at(-1));
      const near = meant(key, check.fields);
      const remedy =
        near === key ? "Check its indentation." : near ? `Did you mean "${near}"?` : "Correct it, or delete it.";
      return [
        {
          path: formatPath([...top, ...path]),
          fault: `Kubernetes ${kubernetes.version} has no such key. ${remedy}`,
        },
      ];
    });
  });
  if (check.rejection)
    faults.push({ path: "kubernetes.kubeadm", fault: `kubeadm refuses it (${check.rejection}). Correct that.` });
  return faults.map(({ path, fault }) => ({ path, fault: printable(`${path}: ${fault}`) }));
}

/** A key that this run is not known to add or change gets only a warning. */
export function keyChecks(
  spec: Spec,
  updates: readonly Pick<NodePlan, "changes">[],
  check: KubeadmCheck | undefined,
): Findings {
  const isChanged = ({ path }: { path: string }): boolean =>
    updates.some(({ changes = [] }) => changes.some((each) => each.to && each.path.startsWith(path)));
  const faults = keyFaults(spec, check);
  return {
    refusals: faults.filter(isChanged).map(({ fault }) => fault),
    warnings: faults.filter((each) => !isChanged(each)).map(({ fault }) => fault),
  };
}
