/** A cluster that another tool built keeps its own endpoint and etcd, whatever a list would give a new one. */
import { isIP } from "node:net";
import { isLoopback, splitPort } from "../config/addresses";
import type { Spec } from "../config/spec";
import type { LiveCluster } from "../survey/live-cluster";
import { withPort } from "./endpoint";

/** The address that the lead's /etc/hosts gives a name. */
function addressInHostsFile({ hostsFile, nodes, lead }: LiveCluster, name: string): string | undefined {
  const lines = hostsFile.split("\n").map((line) => line.replace(/#.*/, "").trim().split(/\s+/));
  const [address] = lines.find(([, ...names]) => names.includes(name)) ?? [];
  return address && isLoopback(address) ? nodes.get(lead)?.address : address;
}

/** The spec as it holds for this cluster. */
export function asFound(spec: Spec, cluster: LiveCluster | undefined): Spec {
  if (!cluster?.inherited) return spec;
  const live = withPort(cluster.kubeadm.controlPlaneEndpoint || (cluster.nodes.get(cluster.lead)?.address ?? ""));
  const { host, port } = splitPort(live);
  const address = isIP(host) ? undefined : addressInHostsFile(cluster, host);
  const listed = spec.kubernetes.endpoint;
  const meansLive = listed === undefined || [live, `${address}:${port}`].includes(withPort(listed));
  return {
    ...spec,
    kubernetes: { ...spec.kubernetes, endpoint: meansLive ? live : listed },
    inherited: {
      etcd: cluster.kubeadm.etcd?.external,
      imageRepository: cluster.kubeadm.imageRepository,
      hostsLine: address && `${address} ${host}`,
    },
  };
}

/** The address behind the endpoint, as far as it is known. */
export function endpointAddress({ kubernetes: { endpoint }, inherited }: Spec): string | undefined {
  return inherited?.hostsLine?.split(" ")[0] ?? (endpoint && splitPort(endpoint).host);
}
