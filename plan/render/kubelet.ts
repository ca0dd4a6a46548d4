/** What one node's kubelet has besides the cluster's KubeletConfiguration. */
import { minorOf } from "../../config/releases/versions";
import { type HostSpec, settingsOf, type Spec } from "../../config/spec";
import type { HostFacts } from "../../survey/host/facts";
import { resolverOf } from "../kubernetes/nodes/resolver";
import { needsCgroupWaivers } from "../kubernetes/nodes/waivers";
import { withoutRemoved } from "../kubernetes/rollout/removed-features";

/** components/kubernetes/shell/kubeadm.sh puts the patch here. */
export const PATCHES_PATH = "/var/lib/muster/kubernetes/patches";

const takesPatches = ({ kubernetes }: Spec): boolean => minorOf(kubernetes.version) >= 25;

/** The cluster's own KubeletConfiguration stays as it is, so no other node restarts for this. */
export function kubeletPatch(spec: Spec, facts: HostFacts | undefined, host?: HostSpec): string | undefined {
  const patch = JSON.stringify({
    failCgroupV1: needsCgroupWaivers(spec, facts) ? false : undefined,
    resolvConf: resolverOf(spec, facts, host)?.file,
    ...settingsOf(spec, host).kubelet,
  });
  return takesPatches(spec) && patch !== "{}" ? patch : undefined;
}

/** The kubelet's arguments as a line for systemd. kubeadm's own file of flags is written only when a node joins. */
export function kubeletFlags(spec: Spec, facts?: HostFacts, host?: HostSpec): string {
  const { kubeletArgs } = spec.inherited ? withoutRemoved(spec) : spec.kubernetes;
  const resolver = takesPatches(spec) ? undefined : resolverOf(spec, facts, host);
  const flags = {
    ...kubeletArgs,
    ...(resolver && { "resolv-conf": resolver.file }),
    ...settingsOf(spec, host).kubeletArgs,
  };
  // systemd unquotes twice: the file's value, and then each word of it.
  const words = Object.entries(flags).map(([name, value]) => `"${`--${name}=${value}`.replace(/["\\]/g, "\\$&")}"`);
  return `MUSTER_KUBELET_ARGS="${words.join(" ").replace(/["\\$`]/g, "\\$&")}"`;
}
