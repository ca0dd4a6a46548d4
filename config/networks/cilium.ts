import { splitPort } from "../addresses";
import type { NetworkOptions } from "../schema/networks";
import { merge } from "../text/tree";
import type { PodNetwork } from "./types";

const PORTS: Record<string, number | undefined> = { vxlan: 8472, geneve: 6081 };
const TUNNEL_BYTES = 50;
/** A digest is that of upstream's index, which a bundle and most mirrors do not keep. */
const BY_TAG = { image: { useDigest: false } };

const transport = ({ encapsulation = "vxlan" }: NetworkOptions): string => encapsulation;

export const cilium: PodNetwork = {
  versionFor: (minor) => (minor >= 33 ? "1.20.6" : "1.19.12"),
  oldestMinor: 31,
  skipsNoMinor: true,
  source: (version) => `helm.cilium.io/cilium-${version}.tgz`,
  values(options, { podsCidr, endpoint, nodes }) {
    const { mtu, replaceKubeProxy, values = {} } = options;
    const { host, port } = splitPort(endpoint);
    const isNative = transport(options) === "none";
    return merge(
      // The pod ranges that kubeadm gives the nodes.
      { ...BY_TAG, envoy: BY_TAG, ipam: { mode: "kubernetes" } },
      { operator: { ...BY_TAG, replicas: Math.min(nodes, 2) } },
      { updateStrategy: { rollingUpdate: { maxUnavailable: 1 } } },
      // The chart would make Hubble a new CA at every change.
      { hubble: { enabled: false } },
      isNative
        ? { routingMode: "native", ipv4NativeRoutingCIDR: podsCidr, autoDirectNodeRoutes: true }
        : { routingMode: "tunnel", tunnelProtocol: transport(options) },
      // Cilium's own MTU is that of the wrapped packets.
      { MTU: mtu && mtu + (isNative ? 0 : TUNNEL_BYTES) },
      replaceKubeProxy ? { kubeProxyReplacement: true, k8sServiceHost: host, k8sServicePort: port } : {},
      values,
    );
  },
  transport,
  daemonSet: "kube-system/cilium",
  cniFile: "05-cilium.conflist",
  // 4240 is for the agents' checks of each other.
  firewall: (options) => [
    ...(PORTS[transport(options)] ? [`port=${PORTS[transport(options)]}/udp`] : []),
    "port=4240/tcp",
  ],
  devices: ["cilium", "lxc"],
  unmanaged: ["cilium_*", "lxc*"],
  leaves: {
    links: ["cilium_host", "cilium_vxlan", "cilium_geneve", "cilium_wg0"],
    rules: ["CILIUM_"],
    paths: ["/run/cilium", "/opt/cni/bin/cilium-cni", "/etc/sysctl.d/99-zzz-override_cilium.conf"],
  },
};
