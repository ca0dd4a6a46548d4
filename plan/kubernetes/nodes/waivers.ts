/** kubeadm's checks that a host passes over. From 1.35, both kubeadm and the kubelet refuse cgroup v1 unless told not to. */
import { minorOf } from "../../../config/releases/versions";
import type { Spec } from "../../../config/spec";
import type { HostFacts } from "../../../survey/host/facts";

const SYSTEM_CHECK = "SystemVerification";

export function isWaived(check: string, { kubernetes }: Spec): boolean {
  return kubernetes.kubeadm.ignorePreflightErrors.some((each) =>
    ["all", check.toLowerCase()].includes(each.toLowerCase()),
  );
}

/** It goes by the host alone, so a node that runs on cgroup v1 keeps its waivers when the setting is taken out. */
export function needsCgroupWaivers({ kubernetes }: Spec, facts: HostFacts | undefined): boolean {
  return !!facts?.cgroupV1 && minorOf(kubernetes.version) >= 35;
}

/** For a host that is about to join or to be upgraded. */
export function* cgroupFaults(spec: Spec, facts: HostFacts): Generator<string> {
  const { version, kubeadm, kubeletArgs } = spec.kubernetes;
  const kubeletWaives = kubeadm.kubelet.failCgroupV1 === false || kubeletArgs["fail-cgroupv1"] === "false";
  if (!needsCgroupWaivers(spec, facts) || spec.system.allowCgroupV1) return;
  if (kubeletWaives && isWaived(SYSTEM_CHECK, spec)) return;
  yield `has cgroup v1, which Kubernetes ${version} refuses. Boot it with systemd.unified_cgroup_hierarchy=1, or set system.allowCgroupV1: true.`;
}

export function ignoredChecks(spec: Spec, facts: HostFacts | undefined): string[] {
  // kubeadm refuses a named check beside "all".
  const more = needsCgroupWaivers(spec, facts) && !isWaived(SYSTEM_CHECK, spec) ? [SYSTEM_CHECK] : [];
  return [...spec.kubernetes.kubeadm.ignorePreflightErrors, ...more];
}

/** shell/kubeadm.sh puts the patch here. */
export const PATCHES_PATH = "/var/lib/muster/kubernetes/patches";

/** For this node's KubeletConfiguration only. The cluster's own stays as it is, so no other node restarts for it. */
export function kubeletPatch(spec: Spec, facts: HostFacts | undefined): string | undefined {
  return needsCgroupWaivers(spec, facts) ? JSON.stringify({ failCgroupV1: false }) : undefined;
}
