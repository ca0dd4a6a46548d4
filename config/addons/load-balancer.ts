import { isIPv4 } from "node:net";
import { isControlPlane, nodesOf } from "../spec";
import type { Addon } from "./types";

const namespace = "metallb-system";
const [apiVersion, metadata] = ["metallb.io/v1beta1", { name: "muster", namespace }];

export const loadBalancer: Addon = {
  release: "metallb",
  namespace,
  isPrivileged: true,
  versions: [
    [31, "0.16.2"],
    [25, "0.14.9"],
  ],
  source: (version) => `github.com/metallb/metallb/releases/download/metallb-chart-${version}/metallb-${version}.tgz`,
  values: (spec) => ({
    // FRR is for BGP, and these addresses are announced by ARP.
    frrk8s: { enabled: false },
    // kubeadm labels control planes so that they announce nothing, which would leave no node to do it.
    speaker: { frr: { enabled: false }, ignoreExcludeLB: nodesOf(spec).every(isControlPlane) },
  }),
  objects: ({ addresses = [] }) => [
    {
      apiVersion,
      kind: "IPAddressPool",
      metadata,
      spec: { addresses: addresses.map((each) => (isIPv4(each) ? `${each}/32` : each)) },
    },
    { apiVersion, kind: "L2Advertisement", metadata, spec: { ipAddressPools: [metadata.name] } },
  ],
  // The speakers learn there that a node has gone.
  firewall: ["port=7946/tcp", "port=7946/udp"],
};
