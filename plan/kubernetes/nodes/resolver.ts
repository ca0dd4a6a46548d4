/** Which resolv.conf a node's kubelet gives to CoreDNS. */
import { isLoopback } from "../../../config/addresses";
import { type HostSpec, settingsOf, type Spec } from "../../../config/spec";
import type { HostFacts } from "../../../survey/host/facts";

/**
 * The host's own, unless the list or another tool chose one. It is named for each node, since kubeadm before 1.35.9,
 * 1.36.5 and 1.37.1 gives all the path of a control plane's systemd-resolved, and the cluster keeps that.
 */
export function resolverOf(spec: Spec, facts: HostFacts | undefined, host?: HostSpec): HostFacts["resolver"] {
  const { kubeadm, kubeletArgs } = spec.kubernetes;
  const isChosen = [{ kubelet: kubeadm.kubelet, kubeletArgs }, settingsOf(spec, host)].some(
    (each) => each.kubelet.resolvConf !== undefined || "resolv-conf" in each.kubeletArgs,
  );
  return spec.inherited || isChosen ? undefined : facts?.resolver;
}

/** CoreDNS may run on any node, and forwards to that node's name servers. It ends if it has none, or finds itself. */
export function* resolverFaults(host: HostSpec, facts: HostFacts, spec: Spec): Generator<string> {
  const resolver = resolverOf(spec, facts, host);
  if (!resolver || resolver.servers.some((server) => !isLoopback(server))) return;
  const cause = resolver.servers.length > 0 ? "has name servers only on loopback" : "has no name server";
  yield `${resolver.file} ${cause}, so CoreDNS would crash on it. Add one that pods can reach, or name another file in kubernetes.kubeadm.kubelet.resolvConf.`;
}
