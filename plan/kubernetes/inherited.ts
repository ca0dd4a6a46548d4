/** What is read from a live cluster: its reading, an unlisted version and, if another tool built it, its endpoint and etcd. */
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
import { inItsReading } from "./settings/reading";

function addressInHostsFile({ hostsFile, nodes, primary }: LiveCluster, name: string): string | undefined {
  const lines = hostsFile.split("\n").map((line) => line.replace(/#.*/, "").trim().split(/\s+/));
  const [address] = lines.find(([, ...names]) => names.includes(name)) ?? [];
  return address && isLoopback(address) ? nodes.get(primary)?.address : address;
}

/** The newest version of kubeadm's config and the nodes that Muster joined, so an interrupted upgrade is finished. */
function runningVersion({ kubeadm, roster }: LiveCluster): string | undefined {
  const joined = [...(roster?.hosts.values() ?? [])].filter(
    ({ state, setup }) => state === "member" && setup !== ADOPTED,
  );
  return rsort([kubeadm.kubernetesVersion, ...joined.map(({ version }) => version)].filter(isSupported))[0];
}

export function asFound(listed: Spec, cluster: LiveCluster | undefined): Spec {
  const given = inItsReading(listed, cluster);
  const spec = given.versionUnset
    ? withVersion(given, cluster ? runningVersion(cluster) : versionOf(bundleOf(given)))
    : given;
  if (!cluster?.inherited) return spec;
  const live = withPort(cluster.kubeadm.controlPlaneEndpoint || (cluster.nodes.get(cluster.primary)?.address ?? ""));
  const { host, port } = splitPort(live);
  const address = isIP(host) ? undefined : addressInHostsFile(cluster, host);
  const named = spec.kubernetes.endpoint;
  const meansLive = named === undefined || [live, `${address}:${port}`].includes(withPort(named));
  return {
    ...spec,
    kubernetes: { ...spec.kubernetes, endpoint: meansLive ? live : named },
    inherited: {
      etcd: cluster.kubeadm.etcd?.external,
      imageRepository: cluster.kubeadm.imageRepository,
      hostsLine: address && `${address} ${host}`,
    },
  };
}

export function endpointAddress({ kubernetes: { endpoint }, inherited }: Spec): string | undefined {
  return inherited?.hostsLine?.split(" ")[0] ?? (endpoint && splitPort(endpoint).host);
}
