/** The proof that nodes carry pod traffic: where its pods run, and what each must reach. */
import { overlap } from "../../config/addresses";
import { builtInNetwork, networkPorts } from "../../config/networks";
import { describeHost, type HostSpec, type Spec } from "../../config/spec";
import type { ProofPod, ProofPods } from "../../survey/kubernetes/proof";
import { imageRepository } from "../render/kubeadm";

export function checksTraffic({ kubernetes }: Spec): boolean {
  return kubernetes.checks.traffic && kubernetes.network !== "none";
}

export interface Proof {
  /** Labels the pods. A proof deletes those that an interrupted one of the same purpose left. */
  readonly purpose: "up" | "status";
  readonly primary: HostSpec;
  readonly nodes: readonly HostSpec[];
  /** A node that gets a pod only so that a lone node has one to reach. Nobody logs in to it. */
  readonly peer?: string;
  /** The pod network's, as NAMESPACE/NAME. */
  readonly daemonSet?: string;
  /** What it needs between the nodes, such as "port 8472/udp". */
  readonly networkPorts?: string;
  readonly podsCidr: string;
  readonly version: string;
  readonly imageRepository?: string;
  readonly seconds: number;
}

/** `working` names the nodes that are up. */
export function proofOf(
  spec: Spec,
  { working, ...given }: Pick<Proof, "purpose" | "primary" | "nodes"> & { readonly working: readonly string[] },
): Proof {
  const { network, podsCidr, version, timeouts } = spec.kubernetes;
  const [lone, second] = given.nodes;
  return {
    ...given,
    peer: second ? undefined : [given.primary.name, ...working].find((name) => name !== lone?.name),
    daemonSet: builtInNetwork(network)?.daemonSet,
    networkPorts: networkPorts(spec.kubernetes).join(", ").replaceAll("=", " ") || undefined,
    podsCidr,
    version,
    imageRepository: imageRepository(spec),
    seconds: timeouts.ready,
  };
}

export interface Target {
  /** ADDRESS:PORT. */
  readonly address: string;
  readonly description: string;
  /** How a connection that gets through ends. Nothing listens in a proof's pod, so its kernel refuses. */
  readonly outcome: "open" | "refused";
}

/** One answer is enough, so that a broken node does not fail the nodes that try it. */
const MOST_TARGETS = 4;

/** Pods on other nodes. DNS servers come first, since a firewall can imitate a refusal but not an open port. */
export function targetsFor(node: string, { pods, dnsPods }: ProofPods): Target[] {
  const on = (found: readonly ProofPod[], port: number, outcome: Target["outcome"]): Target[] =>
    found
      .filter((pod) => pod.node !== node)
      .slice(0, MOST_TARGETS / 2)
      .map((pod) => ({
        address: `${pod.address}:${port}`,
        description: `a pod on ${pod.node} (${pod.address}, TCP port ${port})`,
        outcome,
      }));
  return [...on(dnsPods, 53, "open"), ...on(pods, 9, "refused")];
}

export function rangeFault(host: HostSpec, { address }: ProofPod, podsCidr: string): string | undefined {
  if (overlap(podsCidr, address)) return undefined;
  return `${describeHost(host)}: a pod on it got the address ${address}, outside kubernetes.podsCidr ${podsCidr}. Remove other networks' files from its /etc/cni/net.d, or give the pod network that range.`;
}
