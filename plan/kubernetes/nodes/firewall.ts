/** The ports that nodes need: which of them are blocked, and which to open in a firewall. */
import { networkPorts } from "../../../config/networks";
import { describeHost, type HostSpec, isControlPlane, type Spec } from "../../../config/spec";
import type { Survey } from "../../../survey/kubernetes";
import { ETCD_PORTS, type Link } from "../../../survey/kubernetes/links";
import { isStacked } from "../../etcd/layout";
import { VRRP_GROUP } from "../production/virtual-address";
import { addonPorts } from "./ports";

/** As `open_firewall` in components/shell/security.sh takes them. */
export function firewallRules(host: HostSpec, spec: Spec): string[] {
  const { podsCidr, servicesCidr } = spec.kubernetes;
  return [
    ...(isControlPlane(host) ? ["port=6443/tcp"] : []),
    ...(isControlPlane(host) && isStacked(spec) ? ["port=2379-2380/tcp"] : []),
    ...(isControlPlane(host) && spec.kubernetes.virtualAddress ? [`vrrp=${VRRP_GROUP}`] : []),
    ...["port=10250/tcp", "port=30000-32767/tcp", "port=30000-32767/udp"],
    ...networkPorts(spec.kubernetes),
    ...addonPorts(spec),
    ...[`source=${podsCidr}`, `source=${servicesCidr}`],
  ];
}

export function* blockedPorts(
  joining: ReadonlySet<string>,
  spec: Spec,
  { links = [], probes, etcd }: Survey,
): Generator<string> {
  const stacked = isStacked(spec);
  const isBlocked = ({ from, to, port, outcome }: Link): boolean => {
    const target = probes.get(to.name)?.facts ?? etcd?.get(to.name)?.facts;
    const isEtcd = ETCD_PORTS.includes(port);
    if (isEtcd && !stacked && !etcd?.has(to.name)) return false;
    if (outcome === "open" || !(joining.has(from.name) || joining.has(to.name))) return false;
    // A wrong address and a new host's firewall have refusals of their own.
    if (!target?.addresses.includes(to.internalAddress)) return false;
    if ((target.firewalld || target.ufw) && joining.has(to.name)) return false;
    // A refused worker fails only its own join. A refused control plane would leave etcd a member short.
    return outcome !== "refused" || ((isEtcd || isControlPlane(from)) && target.listening.includes(port));
  };
  const groups = new Map<string, [Link, ...Link[]]>();
  for (const link of links.filter(isBlocked)) {
    const key = `${link.to.name}:${link.port}`;
    if (!groups.get(key)?.push(link)) groups.set(key, [link]);
  }
  for (const group of groups.values()) {
    const [{ to, port, outcome }] = group;
    const sources = [...new Set(group.map(({ from }) => describeHost(from)))].sort();
    yield `${describeHost(to)}: connections from ${sources.join(", ")} to ${to.internalAddress} TCP port ${port} are ${outcome === "silent" ? "dropped" : "rejected"}. Allow that port in the firewalls of these hosts and between them.`;
  }
}
