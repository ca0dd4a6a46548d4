import type { KubernetesObject } from "../objects";
import type { NetworkOptions } from "../schema/networks";
import type { Tree } from "../text/tree";

/** What a pod network must know of its cluster. */
export interface Site {
  readonly podsCidr: string;
  /** HOST:PORT, at which every node reaches the API without a Service. */
  readonly endpoint: string;
  readonly nodes: number;
}

/** A pod network that Muster installs. */
export interface PodNetwork {
  /** The release that goes with Kubernetes 1.MINOR. */
  readonly versionFor: (minor: number) => string;
  /** The oldest minor version of Kubernetes that it works on. */
  readonly oldestMinor?: number;
  /** Whether upstream supports no move that skips a minor version of its own. */
  readonly skipsNoMinor?: boolean;
  /** Where upstream publishes that release's manifest or chart, as HOST/PATH. */
  readonly source: (version: string) => string;
  /** Set if the source is a chart. */
  readonly values?: (options: NetworkOptions, site: Site) => Tree;
  /** Edits upstream's objects in place. */
  readonly adapt?: (objects: readonly KubernetesObject[], options: NetworkOptions, site: Site) => void;
  /** Parts of objects that the network made itself at its first start, and that a new transport must reach. */
  readonly ownObjects?: (options: NetworkOptions) => KubernetesObject[];
  /** How packets travel between nodes. Nodes that differ in it may not reach each other's pods. */
  readonly transport: (options: NetworkOptions) => string;
  /** NAMESPACE/NAME. A run waits for its pod on each new node. */
  readonly daemonSet: string;
  /** Its file in /etc/cni/net.d. containerd takes the first there by name. */
  readonly cniFile: string;
  /** What firewalld must let in, as port=PORTS/PROTOCOL or protocol=NAME. */
  readonly firewall: (options: NetworkOptions) => readonly string[];
  /** How its devices' names start. Their routes may lie in the pod range. */
  readonly devices: readonly string[];
  /** The devices that NetworkManager must leave alone, as its patterns. */
  readonly unmanaged: readonly string[];
  /** What a reset removes: network devices, iptables rules that contain these texts, and files or a folder's contents. */
  readonly leaves: Readonly<Record<"links" | "rules" | "paths", readonly string[]>>;
}
