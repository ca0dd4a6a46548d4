/** Settings and APIs that the listed version of Kubernetes no longer has. */
import { coerce, lt } from "semver";
import type { NodeSection } from "../../../config/production";
import { REMOVALS, type Removals } from "../../../config/releases/removed-features";
import { minorOf } from "../../../config/releases/versions";
import type { Spec } from "../../../config/spec";
import { formatPath, listOf, type Tree, treeOf, valueAt } from "../../../config/text/tree";
import type { Survey } from "../../../survey/kubernetes";
import type { LiveCluster } from "../../../survey/kubernetes/live-cluster";
import { isStacked } from "../../etcd/layout";

interface FlagOrGate {
  readonly path: string;
  readonly name: string;
  readonly value: string;
}

/** From a map, or from v1beta4's list of names and values. */
function entriesOf(given: unknown, path: string): FlagOrGate[] {
  const pairs = Array.isArray(given)
    ? listOf(given).map((each) => [treeOf(each).name, treeOf(each).value])
    : Object.entries(treeOf(given));
  return pairs.map(([name, value]) => ({ path, name: String(name), value: String(value) }));
}

function entriesAt(kubernetes: Tree, path: string): FlagOrGate[] {
  return entriesOf(valueAt(kubernetes, path.split(".")), `kubernetes.${path}`);
}

/** Kubernetes' programs read "_" in a flag's name as "-". */
function flagsAt(kubernetes: Tree, path: string): FlagOrGate[] {
  return entriesAt(kubernetes, path).map((flag) => ({ ...flag, name: flag.name.replaceAll("_", "-") }));
}

function parseGates(path: string, text: string): FlagOrGate[] {
  return text.split(",").map((pair) => {
    const [name = "", value = ""] = pair.split("=").map((word) => word.trim());
    return { path: `${path}.feature-gates`, name, value };
  });
}

function gatesOf(kubernetes: Tree): FlagOrGate[] {
  const components = ["apiServer", "controllerManager", "scheduler"].map((name) => `kubeadm.cluster.${name}.extraArgs`);
  const inFlags = ["kubeletArgs", ...components]
    .flatMap((path) => flagsAt(kubernetes, path).filter(({ name }) => name === "feature-gates"))
    .flatMap(({ path, value }) => parseGates(path, value));
  return [...inFlags, ...entriesAt(kubernetes, "kubeadm.kubelet.featureGates")];
}

/** Says what became of a listed flag or gate in one version, if anything did. */
type Check = (removals: Removals, listed: FlagOrGate) => string | false;

const ofKubeletFlag: Check = ({ kubeletFlags }, { name }) =>
  kubeletFlags.includes(name) && `removed the flag --${name}`;
const ofKubeadmGate: Check = ({ kubeadmGates }, { name }) =>
  kubeadmGates.includes(name) && `removed the feature gate ${name}`;
const ofGate: Check = ({ gates, lockedOn, lockedOff }, listed) => {
  const [name, isOn] = [listed.name.replace(/^kube:/, ""), /^(true|t|1)$/i.test(listed.value)];
  if (gates.includes(name)) return `removed the feature gate ${name}`;
  return (isOn ? lockedOff : lockedOn).includes(name) && `locked the feature gate ${name} to ${!isOn}`;
};

function faultsOf(listed: readonly FlagOrGate[], check: Check, version: string): string[] {
  return REMOVALS.filter(({ minor }) => minor <= minorOf(version)).flatMap((removals) =>
    listed.flatMap((each) => {
      const what = check(removals, each);
      return what ? [`${each.path}: Kubernetes 1.${removals.minor} ${what}.`] : [];
    }),
  );
}

/**
 * Drops the flags and gates that the version lacks from settings that the operator cannot edit: kube-proxy's in a
 * restore, and the kubelet's arguments in a cluster that another tool built.
 */
export function withoutRemoved({ kubernetes }: Spec): { kubeletArgs: Record<string, string>; kubeProxy: Tree } {
  const kept = (listed: readonly FlagOrGate[], check: Check): FlagOrGate[] =>
    listed.filter((each) => faultsOf([each], check, kubernetes.version).length === 0);
  const keptGates = (text: string): string =>
    kept(parseGates("", text), ofGate)
      .map(({ name, value }) => `${name}=${value}`)
      .join(",");
  const flags = kept(flagsAt(kubernetes, "kubeletArgs"), ofKubeletFlag);
  const args = flags.map(({ name, value }) => [name, name === "feature-gates" ? keptGates(value) : value] as const);
  const gates = kept(entriesAt(kubernetes, "kubeadm.kubeProxy.featureGates"), ofGate);
  const featureGates =
    gates.length > 0 ? Object.fromEntries(gates.map(({ name, value }) => [name, value === "true"])) : undefined;
  return { kubeletArgs: Object.fromEntries(args), kubeProxy: { ...kubernetes.kubeadm.kubeProxy, featureGates } };
}

function* stackedEtcdFaults({ kubernetes }: Spec): Generator<string> {
  const path = "kubeadm.cluster.etcd.local";
  const tag = coerce(String(valueAt(kubernetes, `${path}.imageTag`.split("."))));
  const minor = minorOf(kubernetes.version);
  if (tag && minor >= 36 && lt(tag, "3.6.0")) {
    yield `kubernetes.${path}.imageTag: from 1.36, kubeadm passes flags that etcd ${tag.version} lacks.`;
  }
  if (tag ? lt(tag, "3.7.0") : minor < 37) return;
  for (const flag of entriesAt(kubernetes, `${path}.extraArgs`)) {
    if (flag.name.startsWith("experimental-")) yield `${flag.path}: etcd 3.7 removed the flag --${flag.name}.`;
  }
}

function sectionFaults({ path, kubelet, kubeletArgs }: NodeSection, version: string): string[] {
  const asCluster = { kubeletArgs, kubeadm: { kubelet } };
  return [
    ...faultsOf(flagsAt(asCluster, "kubeletArgs"), ofKubeletFlag, version),
    ...faultsOf(gatesOf(asCluster), ofGate, version),
  ].map((fault) => fault.replace(/^kubernetes(\.kubeadm)?/, () => formatPath(path)));
}

/** Each would stop a program from starting. `running` is the version of the cluster, if it exists or is restored. */
export function removedSettings(spec: Spec, running?: string): string[] {
  const { kubernetes } = spec;
  const { version } = kubernetes;
  if (spec.inherited) return [];
  const proxyGates = running ? [] : entriesAt(kubernetes, "kubeadm.kubeProxy.featureGates");
  const faults = [
    ...faultsOf(flagsAt(kubernetes, "kubeletArgs"), ofKubeletFlag, version),
    ...spec.nodeSections.flatMap((section) => sectionFaults(section, version)),
    ...faultsOf(entriesAt(kubernetes, "kubeadm.cluster.featureGates"), ofKubeadmGate, version),
    ...faultsOf([...gatesOf(kubernetes), ...proxyGates], ofGate, version),
    ...(isStacked(spec) ? stackedEtcdFaults(spec) : []),
  ];
  const remedy =
    running && running !== version ? `Take it out and run pulumi up at ${running}, and then upgrade.` : "Take it out.";
  return faults.map((fault) => `${fault} ${remedy}`);
}

/** An upgrade takes kube-proxy's settings from its ConfigMap, and not from the list. */
export function removedProxyGates({ kubernetes, inherited }: Spec, cluster: LiveCluster | undefined): string[] {
  const gates = entriesOf(cluster?.kubeProxy.featureGates, "The ConfigMap kube-system/kube-proxy");
  const isListed = !inherited && kubernetes.kubeadm.kubeProxy.featureGates !== undefined;
  const remedy = isListed
    ? `Take it out of kubernetes.kubeadm.kubeProxy and run pulumi up at ${cluster?.kubeadm.kubernetesVersion}.`
    : "Take it out with kubectl edit.";
  return faultsOf(gates, ofGate, kubernetes.version).map((fault) => `${fault} ${remedy}`);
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
