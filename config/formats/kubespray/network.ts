/** The options of Kubespray's pod networks, from the third reading on. */
import { NetworkOptions, setCalicoModes } from "../applications/network";
import type { Draft } from "../draft";
import { Entry } from "../entry";
import { valueOf } from "../values";
import type { Read } from "./settings";

/** `cilium_mtu` is that of the wrapped packets, and Muster's is that of pods. */
const CILIUM_TUNNEL_BYTES = 50;

export function carryNetwork(draft: Draft, read: Read): void {
  const options = new NetworkOptions(draft);
  const carry = { flannel: carryFlannel, calico: carryCalico, cilium: carryCilium }[options.name];
  if (!carry) return;
  options.copy(["version"], read(`${options.name}_version`), "text");
  carry(options, read);
}

function carryFlannel(options: NetworkOptions, read: Read): void {
  const backend = read("flannel_backend_type");
  options.copy(["backend"], backend, "text", "vxlan");
  if (!backend.isBlank && backend.value !== "vxlan")
    return ["port", "vni", "direct_routing"].forEach((key) => read.ignore(`flannel_vxlan_${key}`));
  options.copy(["config", "Backend", "Port"], read("flannel_vxlan_port"), "number", 8472);
  options.copy(["config", "Backend", "VNI"], read("flannel_vxlan_vni"), "number", 1);
  options.copy(["config", "Backend", "DirectRouting"], read("flannel_vxlan_direct_routing"), "flag", false);
}

function carryCalico(options: NetworkOptions, read: Read): void {
  const [ipip, vxlan, backend] = [read("calico_ipip_mode"), read("calico_vxlan_mode"), read("calico_network_backend")];
  // A backend alone asks for Kubespray's own modes.
  const isAlone = ipip.isBlank && vxlan.isBlank && !backend.isBlank;
  const modes = { ipip, vxlan: isAlone ? new Entry("Always", backend.place) : vxlan };
  const encapsulation = setCalicoModes(options, modes, "vxlan");
  const used = encapsulation?.startsWith("vxlan") ? "vxlan" : "bird";
  if (encapsulation && (backend.text() ?? used) !== used)
    options.draft.warn(backend.place, `is not honoured. With the encapsulation ${encapsulation}, Muster uses ${used}.`);
  const [ofPods, general] = [read("calico_veth_mtu"), read("calico_mtu")];
  options.copy(["mtu"], ofPods.isBlank ? general : ofPods, "number", 0);
  options.copy(["env", "FELIX_VXLANVNI"], read("calico_vxlan_vni"), "text", "4096");
  options.copy(["env", "IP_AUTODETECTION_METHOD"], read("calico_ip_auto_method"), "text");
}

function carryCilium(options: NetworkOptions, read: Read): void {
  const { draft } = options;
  const [tunnel, mtu] = [read("cilium_tunnel_mode"), read("cilium_mtu")];
  const isNative = tunnel.value === "disabled";
  if (isNative) options.set(["encapsulation"], "none", tunnel);
  else options.copy(["encapsulation"], tunnel, "text", "vxlan");
  const bytes = Number(valueOf(draft, mtu, "number") ?? 0);
  if (bytes !== 0) options.set(["mtu"], bytes - (isNative ? 0 : CILIUM_TUNNEL_BYTES), mtu);
  for (const entry of [read("cilium_kube_proxy_replacement"), read("kube_proxy_remove")]) {
    // Older releases have words. All but `strict` keep kube-proxy.
    if (/^(partial|probe|disabled)$/.test(String(entry.value))) continue;
    if (entry.value === "strict" || valueOf(draft, entry, "flag")) options.set(["replaceKubeProxy"], true, entry);
  }
  options.copy(["values", "ipv4NativeRoutingCIDR"], read("cilium_native_routing_cidr"), "text");
  options.copy(["values", "autoDirectNodeRoutes"], read("cilium_auto_direct_node_routes"), "flag", isNative);
  const maps = { cilium_config_extra_vars: ["values", "extraConfig"], cilium_extra_values: ["values"] };
  for (const [name, path] of Object.entries(maps)) options.copy(path, read(name), "map");
}
