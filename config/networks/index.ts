import type { NetworkOptions } from "../schema/networks";
import { calico } from "./calico";
import { cilium } from "./cilium";
import { flannel } from "./flannel";
import type { PodNetwork } from "./types";

/** By the name that `kubernetes.network` takes. */
export const NETWORKS = { flannel, calico, cilium };
export const NETWORK_NAMES = Object.keys(NETWORKS) as (keyof typeof NETWORKS)[];

/** Undefined for `none`, and for the operator's own manifest. */
export function builtInNetwork(setting: unknown): (PodNetwork & { name: string }) | undefined {
  const name = NETWORK_NAMES.find((each) => each === setting);
  return name && { name, ...NETWORKS[name] };
}

/** As `kubernetes` has them. */
type Chosen = { readonly network: unknown } & Record<keyof typeof NETWORKS, NetworkOptions>;

/** Those of the chosen network. */
export function networkOptions(kubernetes: Chosen): NetworkOptions {
  const name = NETWORK_NAMES.find((each) => each === kubernetes.network);
  return name ? kubernetes[name] : {};
}

/** What the chosen network needs of a firewall. */
export function networkPorts(kubernetes: Chosen): readonly string[] {
  return builtInNetwork(kubernetes.network)?.firewall(networkOptions(kubernetes)) ?? [];
}

export function hasKubeProxy(kubernetes: Chosen): boolean {
  return !networkOptions(kubernetes).replaceKubeProxy;
}

const allOf = (kind: keyof PodNetwork["leaves"]): string[] =>
  Object.values(NETWORKS).flatMap(({ leaves }) => leaves[kind]);

/** What any pod network may leave on a host, since a reset does not know which one ran. */
export const LEFTOVERS = {
  NETWORK_LINKS: allOf("links"),
  NETWORK_RULES: allOf("rules"),
  NETWORK_PATHS: allOf("paths"),
};
