import type { NetworkOptions } from "../schema/networks";
import { listOf, treeOf } from "../text/tree";
import { containerOf, setVariables, upstreams } from "./edit";
import type { PodNetwork } from "./types";

const transport = ({ encapsulation = "ipip" }: NetworkOptions): string => encapsulation;

function modesOf(options: NetworkOptions): { ipipMode: string; vxlanMode: string } {
  const modeOf = (tunnel: string): string =>
    ({ [tunnel]: "Always", [`${tunnel}-cross-subnet`]: "CrossSubnet" })[transport(options)] ?? "Never";
  return { ipipMode: modeOf("ipip"), vxlanMode: modeOf("vxlan") };
}

/** VXLAN needs no routing daemon. */
const usesBgp = (options: NetworkOptions): boolean => modesOf(options).vxlanMode === "Never";

export const calico: PodNetwork = {
  versionFor: (minor) =>
    minor >= 36 ? "3.33.0" : minor >= 31 ? "3.31.7" : minor >= 29 ? "3.29.7" : minor >= 27 ? "3.27.5" : "3.25.2",
  // Felix waits for ever for EndpointSlices of discovery.k8s.io/v1: https://github.com/projectcalico/calico/issues/6129
  oldestMinor: 21,
  source: (version) => `raw.githubusercontent.com/projectcalico/calico/v${version}/manifests/calico.yaml`,
  adapt(objects, options, { podsCidr }) {
    const node = containerOf(upstreams(objects, "DaemonSet/calico-node"), "calico-node");
    const { ipipMode, vxlanMode } = modesOf(options);
    setVariables(node, {
      // Upstream's range is 192.168.0.0/16, and its interface the first that it finds.
      CALICO_IPV4POOL_CIDR: podsCidr,
      IP_AUTODETECTION_METHOD: "kubernetes-internal-ip",
      CALICO_IPV4POOL_IPIP: ipipMode,
      CALICO_IPV4POOL_VXLAN: vxlanMode,
      ...options.env,
    });
    const settings = treeOf(upstreams(objects, "ConfigMap/calico-config").data);
    if (options.mtu) settings.veth_mtu = String(options.mtu);
    if (usesBgp(options)) return;
    settings.calico_backend = "vxlan";
    for (const exec of [node.livenessProbe, node.readinessProbe].map((probe) => treeOf(treeOf(probe).exec)))
      exec.command = listOf(exec.command).filter((word) => !String(word).startsWith("-bird"));
  },
  // calico-node reads the variables above only to create this pool.
  ownObjects: (options) => [
    {
      apiVersion: "crd.projectcalico.org/v1",
      kind: "IPPool",
      metadata: { name: "default-ipv4-ippool" },
      spec: modesOf(options),
    },
  ],
  transport,
  daemonSet: "kube-system/calico-node",
  cniFile: "10-calico.conflist",
  // Protocol 4 is IP in IP.
  firewall: (options) =>
    usesBgp(options) ? ["port=179/tcp", ...(transport(options) === "none" ? [] : ["protocol=4"])] : ["port=4789/udp"],
  devices: ["cali", "tunl", "vxlan"],
  unmanaged: ["cali*", "tunl*", "vxlan*.calico", "wireguard.cali", "wg-v6.cali"],
  leaves: { links: ["vxlan.calico"], rules: ["cali-", "cali:"], paths: [] },
};
