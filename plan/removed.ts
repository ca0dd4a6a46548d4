/** Settings and APIs that the listed version of Kubernetes no longer has. */
import { coerce, lt } from "semver";
import { REMOVALS, type Removals } from "../config/removals";
import type { Spec } from "../config/spec";
import { listOf, type Tree, treeOf, valueAt } from "../config/tree";
import { minorOf } from "../config/versions";
import type { Survey } from "../survey";
import { isStacked } from "./etcd-layout";

/** A flag or a feature gate, and the path of the setting that holds it. */
interface Listed {
  readonly path: string;
  readonly name: string;
  readonly value: string;
}

/** From a map, or from v1beta4's list of names and values. */
function entriesAt(kubernetes: Tree, path: string): Listed[] {
  const given = valueAt(kubernetes, path.split("."));
  const pairs = Array.isArray(given)
    ? listOf(given).map((each) => [treeOf(each).name, treeOf(each).value])
    : Object.entries(treeOf(given));
  return pairs.map(([name, value]) => ({ path: `kubernetes.${path}`, name: String(name), value: String(value) }));
}

/** Kubernetes' programs read "_" in a flag's name as "-". */
function flagsAt(kubernetes: Tree, path: string): Listed[] {
  return entriesAt(kubernetes, path).map((flag) => ({ ...flag, name: flag.name.replaceAll("_", "-") }));
}

function gatesOf(kubernetes: Tree): Listed[] {
  const components = ["apiServer", "controllerManager", "scheduler"].map((name) => `kubeadm.cluster.${name}.extraArgs`);
  const inFlags = ["kubeletArgs", ...components]
    .flatMap((path) => flagsAt(kubernetes, path).filter(({ name }) => name === "feature-gates"))
    .flatMap(({ path, value }) =>
      value.split(",").map((pair) => {
        const [name = "", value = ""] = pair.split("=").map((word) => word.trim());
        return { path: `${path}.feature-gates`, name: name.replace(/^kube:/, ""), value };
      }),
    );
  return [
    ...inFlags,
    ...["kubelet", "kubeProxy"].flatMap((name) => entriesAt(kubernetes, `kubeadm.${name}.featureGates`)),
  ];
}

function* removedIn(removals: Removals, kubernetes: Tree): Generator<string> {
  const gone = (listed: Listed[], names: readonly string[], kind: string): string[] =>
    listed
      .filter(({ name }) => names.includes(name))
      .map(({ path, name }) => `${path}: Kubernetes 1.${removals.minor} removed the ${kind}${name}.`);
  const gates = gatesOf(kubernetes);
  yield* gone(flagsAt(kubernetes, "kubeletArgs"), removals.kubeletFlags, "flag --");
  yield* gone(entriesAt(kubernetes, "kubeadm.cluster.featureGates"), removals.kubeadmGates, "feature gate ");
  yield* gone(gates, removals.gates, "feature gate ");
  for (const { path, name, value } of gates) {
    const isOn = /^(true|t|1)$/i.test(value);
    if (!(isOn ? removals.lockedOff : removals.lockedOn).includes(name)) continue;
    yield `${path}: Kubernetes 1.${removals.minor} locked the feature gate ${name} to ${!isOn}.`;
  }
}

function* stackedEtcdFaults({ kubernetes }: Spec): Generator<string> {
  const path = "kubeadm.cluster.etcd.local";
  const tag = coerce(String(valueAt(kubernetes, `${path}.imageTag`.split("."))));
  const minor = minorOf(kubernetes.version);
  if (tag && minor >= 36 && lt(tag, "3.6.0")) {
    yield `kubernetes.${path}.imageTag: from 1.36, kubeadm passes flags that etcd ${tag.version} lacks.`;
  }
  if (tag ? lt(tag, "3.7.0") : minor < 37) return;
  for (const flag of entriesAt(kubernetes, `${path}.extraArgs`).filter(({ name }) =>
    name.startsWith("experimental-"),
  )) {
    yield `${flag.path}: etcd 3.7 removed the flag --${flag.name}.`;
  }
}

/** Each would stop a program from starting. `running` is the version of a cluster that is about to leave it. */
export function removedSettings(spec: Spec, running?: string): string[] {
  const { kubernetes } = spec;
  const faults = [
    ...REMOVALS.filter(({ minor }) => minor <= minorOf(kubernetes.version)).flatMap((each) => [
      ...removedIn(each, kubernetes),
    ]),
    ...(isStacked(spec) ? stackedEtcdFaults(spec) : []),
  ];
  const remedy = running ? `Take it out and run pulumi up at ${running}, and then upgrade.` : "Take it out.";
  return faults.map((fault) => `${fault} ${remedy}`);
}

export function removedApiWarnings({ kubernetes: { version } }: Spec, { answers }: Survey): string[] {
  const used = [...(answers?.values() ?? [])].flatMap(({ deprecatedApis }) => deprecatedApis);
  const warnings = used
    .filter(({ removedInMinor }) => removedInMinor <= minorOf(version))
    .map(
      ({ name, removedInMinor }) =>
        `kubernetes.version: a client still asks for ${name}, which Kubernetes 1.${removedInMinor} removes. Move it to a newer API before the upgrade.`,
    );
  return [...new Set(warnings)];
}
