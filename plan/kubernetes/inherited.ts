/**
 * What a live cluster keeps, whatever a list would give a new one: its version if the list names none and, if another
 * tool built it, its endpoint and etcd.
 */
import { isIP } from "node:net";
import { rsort } from "semver";
import { isLoopback, splitPort } from "../../config/addresses";
import { versionOf } from "../../config/releases/bundle";
import { bundleOf } from "../../config/releases/downloads";
import { isSupported } from "../../config/releases/versions";
import { type Spec, withVersion } from "../../config/spec";
import type { LiveCluster } from "../../survey/kubernetes/live-cluster";
import { ADOPTED } from "../../survey/kubernetes/roster";
import { withPort } from "./endpoint";

/** The address that the lead's /etc/hosts gives a name. */
function addressInHostsFile({ hostsFile, nodes, primary }: LiveCluster, name: string): string | undefined {
  const lines = hostsFile.split("\n").map((line) => line.replace(/#.*/, "").trim().split(/\s+/));
  const [address] = lines.find(([, ...names]) => names.includes(name)) ?? [];
  return address && isLoopback(address) ? nodes.get(primary)?.address : address;
}

/** The newest that kubeadm or a node that Muster joined is recorded with, so that an upgrade that broke off is finished. */
function runningVersion({ kubeadm, roster }: LiveCluster): string | undefined {
  const members = [...(roster?.hosts.values() ?? [])].filter(
    ({ state, setup }) => state === "member" && setup !== ADOPTED,
  );
  const versions = new Set([kubeadm.kubernetesVersion, ...members.map(({ version }) => version)]);
  return rsort([...versions].filter(isSupported))[0];
}

/** The spec as it holds for this cluster, or for a new one. */
export function asFound(given: Spec, cluster: LiveCluster | undefined): Spec {
  const spec = given.versionUnset
    ? withVersion(given, cluster ? runningVersion(cluster) : versionOf(bundleOf(given)))
    : given;
  if (!cluster?.inherited) return spec;
  const live = withPort(cluster.kubeadm.controlPlaneEndpoint || (cluster.nodes.get(cluster.primary)?.address ?? ""));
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
