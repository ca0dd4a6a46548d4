/** Settings and APIs that the listed version of Kubernetes no longer has. */
import { coerce, lt } from "semver";
import { REMOVALS, type Removals } from "../config/removals";
import type { Spec } from "../config/spec";
import { listOf, type Tree, treeOf, valueAt } from "../config/tree";
import { minorOf } from "../config/versions";
import type { Survey } from "../survey";
import type { LiveCluster } from "../survey/live-cluster";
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
  return [...inFlags, ...entriesAt(kubernetes, "kubeadm.kubelet.featureGates")];
}

/** `namesIn` picks what a version removed of this kind. */
function removed(
  listed: readonly Listed[],
  version: string,
  kind: string,
  namesIn: (removals: Removals, value: string) => readonly string[],
  words = "",
): string[] {
  return REMOVALS.filter(({ minor }) => minor <= minorOf(version)).flatMap((removals) =>
    listed
      .filter(({ name, value }) => namesIn(removals, value).includes(name))
      .map(({ path, name }) => `${path}: Kubernetes 1.${removals.minor} ${kind}${name}${words}.`),
  );
}

function gateFaults(gates: readonly Listed[], version: string): string[] {
  const isOn = (value: string): boolean => /^(true|t|1)$/i.test(value);
  return [
    ...removed(gates, version, "removed the feature gate ", (each) => each.gates),
    ...removed(
      gates,
      version,
      "locked the feature gate ",
      (each, value) => (isOn(value) ? [] : each.lockedOn),
      " to true",
    ),
    ...removed(
      gates,
      version,
      "locked the feature gate ",
      (each, value) => (isOn(value) ? each.lockedOff : []),
      " to false",
    ),
  ];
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

/** Each would stop a program from starting. Without a cluster, they are for one that kubeadm is about to start. */
export function removedSettings(spec: Spec, cluster?: LiveCluster): string[] {
  const { kubernetes } = spec;
  const { version } = kubernetes;
  const kubeadmGates = entriesAt(kubernetes, "kubeadm.cluster.featureGates");
  // A running cluster takes kube-proxy's settings from its ConfigMap, and never again from the list.
  const proxyGates = cluster ? [] : entriesAt(kubernetes, "kubeadm.kubeProxy.featureGates");
  const inConfigMap = Object.entries(cluster?.kubeProxyGates ?? {}).map(([name, value]) => ({
    path: "The ConfigMap kube-system/kube-proxy",
    name,
    value: String(value),
  }));
  const inList = [
    ...removed(flagsAt(kubernetes, "kubeletArgs"), version, "removed the flag --", (each) => each.kubeletFlags),
    ...removed(kubeadmGates, version, "removed the feature gate ", (each) => each.kubeadmGates),
    ...gateFaults([...gatesOf(kubernetes), ...proxyGates], version),
    ...(isStacked(spec) ? stackedEtcdFaults(spec) : []),
  ];
  const running = cluster?.kubeadm.kubernetesVersion ?? version;
  const remedy =
    running === version ? "Take it out." : `Take it out and run pulumi up at ${running}, and then upgrade.`;
  return [
    ...inList.map((fault) => `${fault} ${remedy}`),
    ...gateFaults(inConfigMap, version).map(
      (fault) => `${fault} Take it out with kubectl edit, and leave the list as it is.`,
    ),
  ];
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
