/** The preflight checks that a host skips. From 1.35, kubeadm and the kubelet refuse cgroup v1 by default. */
import { minorOf } from "../../../config/releases/versions";
import type { Spec } from "../../../config/spec";
import { valueAt } from "../../../config/text/tree";
import type { HostFacts } from "../../../survey/host/facts";

const SYSTEM_CHECK = "SystemVerification";

/** kubeadm takes lost+found for data. Muster makes its own check of that folder. */
export function emptyEtcdCheck({ kubernetes }: Spec): string {
  const folder = valueAt(kubernetes.kubeadm.cluster, ["etcd", "local", "dataDir"]) ?? "/var/lib/etcd";
  return `DirAvailable-${String(folder).replaceAll("/", "-")}`;
}

export function isWaived(check: string, { kubernetes }: Spec): boolean {
  return kubernetes.kubeadm.ignorePreflightErrors.some((each) =>
    ["all", check.toLowerCase()].includes(each.toLowerCase()),
  );
}

/** Ignores system.allowCgroupV1, so that a node on cgroup v1 keeps working when that setting is removed. */
export function needsCgroupWaivers({ kubernetes }: Spec, facts: HostFacts | undefined): boolean {
  return !!facts?.cgroupV1 && minorOf(kubernetes.version) >= 35;
}

export function* cgroupFaults(spec: Spec, facts: HostFacts): Generator<string> {
  const { version, kubeadm, kubeletArgs } = spec.kubernetes;
  const kubeletWaives = kubeadm.kubelet.failCgroupV1 === false || kubeletArgs["fail-cgroupv1"] === "false";
  if (!needsCgroupWaivers(spec, facts) || spec.system.allowCgroupV1) return;
  if (kubeletWaives && isWaived(SYSTEM_CHECK, spec)) return;
  yield `has cgroup v1, which Kubernetes ${version} refuses. Boot it with systemd.unified_cgroup_hierarchy=1, or set system.allowCgroupV1: true.`;
}

export function ignoredChecks(spec: Spec, facts: HostFacts | undefined): string[] {
  const more = [
    ...(needsCgroupWaivers(spec, facts) ? [SYSTEM_CHECK] : []),
    // The survey of a blank host knows only the usual folder.
    ...(facts?.hasEtcdLostFound || !emptyEtcdCheck(spec).endsWith("--var-lib-etcd") ? [emptyEtcdCheck(spec)] : []),
  ];
  // kubeadm refuses a named check beside "all".
  return [...spec.kubernetes.kubeadm.ignorePreflightErrors, ...more.filter((check) => !isWaived(check, spec))];
}
