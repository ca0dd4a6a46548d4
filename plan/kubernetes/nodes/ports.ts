/** The ports that depend on the list's add-ons and on its network's options. */
import { addonsOf } from "../../../config/addons";
import { builtInNetwork, networkPorts } from "../../../config/networks";
import type { Spec } from "../../../config/spec";

export const addonPorts = (spec: Spec): string[] => addonsOf(spec).flatMap(({ firewall = [] }) => firewall);

/** Those that add-ons and the network's options bring, if Muster opens ports at all. */
export function optionalRules(spec: Spec): string[] {
  const usual = builtInNetwork(spec.kubernetes.network)?.firewall({}) ?? [];
  const rules = [...networkPorts(spec.kubernetes).filter((rule) => !usual.includes(rule)), ...addonPorts(spec)];
  return spec.system.openFirewall ? rules : [];
}
