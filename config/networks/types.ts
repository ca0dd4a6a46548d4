/** A pod network that Muster installs. components/kubernetes/admit/networks/NAME.sh adapts its manifest. */
export interface PodNetwork {
  /** The release that goes with Kubernetes 1.MINOR. */
  readonly versionFor: (minor: number) => string;
  /** The oldest minor version of Kubernetes that it works on. */
  readonly oldestMinor?: number;
  /** Where upstream publishes that release's manifest, as HOST/PATH. */
  readonly manifest: (version: string) => string;
  /** NAMESPACE/NAME. A run waits for its pod on each new node. */
  readonly daemonSet: string;
  /** Its file in /etc/cni/net.d. containerd takes the first there by name. */
  readonly cniFile: string;
  /** What firewalld must let in, as port=PORTS/PROTOCOL or protocol=NAME. */
  readonly firewall: readonly string[];
  /** How its devices' names start. Their routes may lie in the pod range. */
  readonly devices: readonly string[];
  /** The devices that NetworkManager must leave alone, as its patterns. */
  readonly unmanaged: readonly string[];
  /** What a reset removes: network devices, iptables rules that contain these texts, and files or a folder's contents. */
  readonly leaves: Readonly<Record<"links" | "rules" | "paths", readonly string[]>>;
}
