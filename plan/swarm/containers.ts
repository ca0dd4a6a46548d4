/** The containers that make a Swarm, for `docker run OPTIONS IMAGE COMMAND`. */
import type { HostSpec } from "../../config/spec";
import type { Layout } from "../../survey/swarm/layout";
import { CONTAINER_NAMES } from "../../survey/swarm/probe";

export interface ContainerPlan {
  readonly name: string;
  readonly image: string;
  readonly options: readonly string[];
  readonly command: readonly string[];
}

/** Swarm's defaults are 60 s and 180 s, which is how long a node stays away after etcd returns, or lingers once dead. */
const HEARTBEAT = "--heartbeat=5s";
const TTL = "--ttl=30s";

/** Moves one of Muster's own images to `images.registry`, keeping its path. */
export function located(image: string, registry: string | undefined): string {
  if (!registry || image.startsWith(`${registry}/`)) return image;
  const path = image.replace(/^([^/]*[.:][^/]*|localhost)\//, "");
  const onDockerHub = path === image || image.startsWith("docker.io/");
  return `${registry}/${onDockerHub && !path.includes("/") ? "library/" : ""}${path}`;
}

function mounts({ settings }: Layout, ...folders: string[]): string[] {
  return settings.tls ? folders.map((folder) => `--volume=/etc/muster/swarm/${folder}:/certs/${folder}:ro,z`) : [];
}

/** Gives these three flags a folder's CA, certificate and key. */
function tlsFlags({ settings }: Layout, folder: string, flags: readonly string[]): string[] {
  return settings.tls ? ["ca", "cert", "key"].map((file, i) => `${flags[i]}=/certs/${folder}/${file}.pem`) : [];
}

function swarmContainer(layout: Layout, part: "join" | "manager", command: readonly string[]): ContainerPlan {
  const tls = tlsFlags(layout, "etcd", ["kv.cacertfile", "kv.certfile", "kv.keyfile"]);
  return {
    name: CONTAINER_NAMES[part],
    image: located(layout.settings.image, layout.spec.images.registry),
    options: part === "manager" ? mounts(layout, "etcd", "manager") : mounts(layout, "etcd"),
    command: [...command, ...tls.map((option) => `--discovery-opt=${option}`), layout.discoveryUrl],
  };
}

export function joinContainer(layout: Layout, host: HostSpec): ContainerPlan {
  return swarmContainer(layout, "join", ["join", `--addr=${layout.engineAddress(host)}`, HEARTBEAT, TTL]);
}

export function managerContainer(layout: Layout, host: HostSpec): ContainerPlan {
  const address = layout.managerAddress(host);
  const tls = tlsFlags(layout, "manager", ["--tlscacert", "--tlscert", "--tlskey"]);
  return swarmContainer(layout, "manager", [
    ...["manage", `--host=tcp://${address}`, HEARTBEAT],
    ...(layout.settings.tls ? ["--tlsverify", ...tls] : []),
    ...(layout.managers.length > 1 ? ["--replication", `--advertise=${address}`] : []),
  ]);
}

/**
 * etcd's flags are given as variables, which suits every image: 2.2.5 has an entry point where later ones have a
 * command, and it ignores ETCD_ENABLE_V2 but fails on --enable-v2. The host adds the member's name and first peers.
 */
export function etcdContainer(layout: Layout, host: HostSpec): ContainerPlan {
  const { image, clusterToken, clientPort, legacyPort } = layout.settings.etcd;
  const tls = (prefix: string): string[] => [
    `${prefix}CERT_FILE=/certs/etcd/cert.pem`,
    `${prefix}KEY_FILE=/certs/etcd/key.pem`,
    `${prefix}TRUSTED_CA_FILE=/certs/etcd/ca.pem`,
    `${prefix}CLIENT_CERT_AUTH=true`,
  ];
  const flags = [
    "DATA_DIR=/data",
    "ENABLE_V2=true",
    `LISTEN_CLIENT_URLS=${layout.url(host, clientPort)},${layout.url(host, legacyPort)}`,
    `ADVERTISE_CLIENT_URLS=${layout.url(host, clientPort)}`,
    `LISTEN_PEER_URLS=${layout.peerUrl(host)}`,
    `INITIAL_ADVERTISE_PEER_URLS=${layout.peerUrl(host)}`,
    `INITIAL_CLUSTER_TOKEN=${clusterToken}`,
    // Every heartbeat is a log entry, and etcd keeps the log in memory between snapshots.
    "SNAPSHOT_COUNT=10000",
    ...(layout.settings.tls ? [...tls(""), ...tls("PEER_")] : []),
  ];
  return {
    name: CONTAINER_NAMES.etcd,
    image: located(image, layout.spec.images.registry),
    options: [
      "--volume=/var/lib/muster/swarm/etcd:/data:z",
      ...mounts(layout, "etcd"),
      ...flags.map((flag) => `--env=ETCD_${flag}`),
    ],
    command: [],
  };
}
