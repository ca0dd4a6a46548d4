import { calico } from "./calico";
import { flannel } from "./flannel";
import type { PodNetwork } from "./types";

/** By the name that `kubernetes.network` takes. */
export const NETWORKS = { flannel, calico };
export const NETWORK_NAMES = Object.keys(NETWORKS) as (keyof typeof NETWORKS)[];

/** Undefined for `none`, and for the operator's own manifest. */
export function builtInNetwork(setting: unknown): (PodNetwork & { name: string }) | undefined {
  const name = NETWORK_NAMES.find((each) => each === setting);
  return name && { name, ...NETWORKS[name] };
}
