import type { Hop } from "./host-key";
import type { Target } from "./script";

/** The name of the Stash that holds a pinned key, under the `Cluster` named `prefix`. */
export function pinName(prefix: string, { name, ssh: { bastion } }: Target, hop: Hop): string {
  if (hop === "host" || !bastion) return `${prefix}-${name}-host-key`;
  // Two colons in a row, as in an IPv6 address, would end the name in a URN.
  return `${prefix}-${bastion.address.replaceAll(":", "_")}-${bastion.port}-bastion-key`;
}
