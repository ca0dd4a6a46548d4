/** Settings and APIs that the listed version of Kubernetes no longer has. */
import { coerce, lt } from "semver";
import { REMOVALS, type Removals } from "../../../config/releases/removed-features";
import { minorOf } from "../../../config/releases/versions";
import type { Spec } from "../../../config/spec";
import { listOf, type Tree, treeOf, valueAt } from "../../../config/text/tree";
import type { Survey } from "../../../survey/kubernetes";
import type { LiveCluster } from "../../../survey/kubernetes/live-cluster";
import { isStacked } from "../../etcd/layout";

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

/** From the value of --feature-gates. */
function parseGates(path: string, text: string): Listed[] {
  return text.split(",").map((pair) => {
    const [name = "", value = ""] = pair.split("=").map((word) => word.trim());
    return { path: `${path}.feature-gates`, name, value };
  });
}

function gatesOf(kubernetes: Tree): Listed[] {
  const components = ["apiServer", "controllerManager", "scheduler"].map((name) => `kubeadm.cluster.${name}.extraArgs`);
  const inFlags = ["kubeletArgs", ...components]
    .flatMap((path) => flagsAt(kubernetes, path).filter(({ name }) => name === "feature-gates"))
    .flatMap(({ path, value }) => parseGates(path, value));
  return [...inFlags, ...entriesAt(kubernetes, "kubeadm.kubelet.featureGates")];
}

/** Says what became of a listed flag or gate in one version, if anything did. */
type Fate = (removals: Removals, listed: Listed) => string | false;

const ofKubeletFlag: Fate = ({ kubeletFlags }, { name }) => kubeletFlags.includes(name) && `removed the flag --${name}`;
const ofKubeadmGate: Fate = ({ kubeadmGates }, { name }) =>
  kubeadmGates.includes(name) && `removed the feature gate ${name}`;
const ofGate: Fate = ({ gates, lockedOn, lockedOff }, listed) => {
  const [name, isOn] = [listed.name.replace(/^kube:/, ""), /^(true|t|1)$/i.test(listed.value)];
  if (gates.includes(name)) return `removed the feature gate ${name}`;
  return (isOn ? lockedOff : lockedOn).includes(name) && `locked the feature gate ${name} to ${!isOn}`;
};

function faultsOf(listed: readonly Listed[], fate: Fate, version: string): string[] {
  return REMOVALS.filter(({ minor }) => minor <= minorOf(version)).flatMap((removals) =>
    listed.flatMap((each) => {
      const what = fate(removals, each);
      return what ? [`${each.path}: Kubernetes 1.${removals.minor} ${what}.`] : [];
    }),
  );
}

/**
 * Without the flags and gates that its version lacks. This is for the settings that can no longer be edited: kube-proxy's,
 * when a cluster is restored, and the kubelet's arguments in a cluster that another tool built.
 */
export function withoutRemoved({ kubernetes }: Spec): { kubeletArgs: Record<string, string>; kubeProxy: Tree } {
  const kept = (listed: readonly Listed[], fate: Fate): Listed[] =>
    listed.filter((each) => faultsOf([each], fate, kubernetes.version).length === 0);
  const keptGates = (text: string): string =>
    kept(parseGates("", text), ofGate)
      .map(({ name, value }) => `${name}=${value}`)
      .join(",");
  const flags = kept(flagsAt(kubernetes, "kubeletArgs"), ofKubeletFlag).map(({ name, value }): [string, string] => [
    name,
    name === "feature-gates" ? keptGates(value) : value,
  ]);
  const gates = kept(entriesAt(kubernetes, "kubeadm.kubeProxy.featureGates"), ofGate);
  const featureGates =
    gates.length > 0 ? Object.fromEntries(gates.map(({ name, value }) => [name, value === "true"])) : undefined;
  return { kubeletArgs: Object.fromEntries(flags), kubeProxy: { ...kubernetes.kubeadm.kubeProxy, featureGates } };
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

/** Each would stop a program from starting. `running` is the version of the cluster, if it exists or is restored. */
export function removedSettings(spec: Spec, running?: string): string[] {
  const { kubernetes } = spec;
  const { version } = kubernetes;
  if (spec.inherited) return [];
  const proxyGates = running ? [] : entriesAt(kubernetes, "kubeadm.kubeProxy.featureGates");
  const faults = [
    ...faultsOf(flagsAt(kubernetes, "kubeletArgs"), ofKubeletFlag, version),
    ...faultsOf(entriesAt(kubernetes, "kubeadm.cluster.featureGates"), ofKubeadmGate, version),
    ...faultsOf([...gatesOf(kubernetes), ...proxyGates], ofGate, version),
    ...(isStacked(spec) ? stackedEtcdFaults(spec) : []),
  ];
  const remedy =
    running && running !== version ? `Take it out and run pulumi up at ${running}, and then upgrade.` : "Take it out.";
  return faults.map((fault) => `${fault} ${remedy}`);
}

/** A running cluster takes kube-proxy's settings from its ConfigMap, and never again from the list. */
export function removedProxyGates({ kubernetes }: Spec, cluster: LiveCluster | undefined): string[] {
  const path = "The ConfigMap kube-system/kube-proxy";
  const gates = Object.entries(cluster?.kubeProxyGates ?? {}).map(([name, value]) => ({
    path,
    name,
    value: String(value),
  }));
  return faultsOf(gates, ofGate, kubernetes.version).map(
    (fault) => `${fault} Take it out with kubectl edit, and leave the list as it is.`,
  );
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
