import type { PodNetwork } from "./types";

export const calico: PodNetwork = {
  versionFor: (minor) =>
    minor >= 36 ? "3.33.0" : minor >= 31 ? "3.31.7" : minor >= 29 ? "3.29.7" : minor >= 27 ? "3.27.5" : "3.25.2",
  // Felix waits for ever for EndpointSlices of discovery.k8s.io/v1: https://github.com/projectcalico/calico/issues/6129
  oldestMinor: 21,
  manifest: (version) => `raw.githubusercontent.com/projectcalico/calico/v${version}/manifests/calico.yaml`,
  daemonSet: "kube-system/calico-node",
  cniFile: "10-calico.conflist",
  // BGP, and IP in IP.
  firewall: ["port=179/tcp", "protocol=4"],
  devices: ["cali", "tunl", "vxlan"],
  unmanaged: ["cali*", "tunl*", "vxlan*.calico", "wireguard.cali", "wg-v6.cali"],
  leaves: { links: ["vxlan.calico"], rules: ["cali-", "cali:"], paths: [] },
};
