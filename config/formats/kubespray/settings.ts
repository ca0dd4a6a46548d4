/** The Kubespray variables that are about the whole cluster. */
import { quoted } from "../../text/terminal";
import { isTree, type Path } from "../../text/tree";
import type { Variables } from "../ansible/variables";
import * as cluster from "../cluster";
import * as component from "../components";
import { KUBE_PROXY, KUBELET } from "../components";
import type { Draft } from "../draft";
import type { Entry } from "../entry";
import type { Host } from "../groups";
import { isNode } from "../pools";
import * as registry from "../registries";
import type { Harmless } from "../unused";
import { isDefault } from "./defaults";

export const HARMLESS: Harmless = [
  // These steer Ansible's own run, and leave no trace in the cluster.
  /^ansible_(become|sudo|python_interpreter|group_priority|ssh_pipelining|pipelining|(ssh_)?timeout)=/,
  /^ansible_(become_method=sudo|become_user=root|connection=(ssh|smart|paramiko))$/,
  /^(download_(run_once|localhost|force_cache|cache_dir|keep_remote_cache)|local_release_dir|retry_stagger)=/,
  /^(credentials_dir|unsafe_show_logs|kubeadm_certificate_key|kube(config|ctl)_localhost)=/,
  // Muster does the same.
  /^(container_manager=containerd|dns_mode=coredns|(kube|loadbalancer)_apiserver_port=6443)$/,
  /^(kube_config_dir=\/etc\/kubernetes|etcd_data_dir=\/var\/lib\/etcd|k8s_image_pull_policy=IfNotPresent)$/,
  /^(kube_owner=root|kube_cert_group=root|kube_encryption_algorithm=secretbox)$/,
  /^(etcd_deployment_type=kubeadm|(loadbalancer_apiserver_localhost|kube_api_anonymous_auth)=true)$/i,
  /^(kube_network_plugin_multus|kube_encrypt_secret_data|kubernetes_audit|auto_renew_certificates)=false$/i,
  /^(local_path_provisioner_(namespace=local-path-storage|debug=false)|(metallb_)?avoid_buggy_ips=false)$/i,
  /^metallb_(protocol=layer2|port=7472|memberlist_port=7946|log_level=info|pool_name=loadbalanced)$/,
];

export interface Read {
  (name: string, needed?: Path): Entry;
  /** Counts a variable as used, whatever its value. */
  readonly ignore: (name: string) => void;
}

/** The first reading gives every node one value of these. The second gives each node its own. */
const BY_NODE = /^kubelet_(max_pods|custom_flags|config_extra_args)$/;
/** In Kubespray, these reach only the nodes that have them. The others are read on the control planes. */
const OF_EACH_NODE = /^(containerd_|docker_|kubelet_rotate)/;

/** `hosts` has the control planes first. */
export function clusterReader(draft: Draft, variables: Variables, hosts: readonly Host[]): Read {
  const read = (name: string, needed?: Path): Entry => agreed(draft, variables, hosts, name, needed);
  return Object.assign(read, { ignore: (name: string) => void variables.find(hosts[0] as Host, name) });
}

/** The first reading. */
export function carryClusterSettings(draft: Draft, read: Read): void {
  const headline = (name: string, key: string): Entry => read(name, ["kubernetes", key]);
  cluster.setVersion(draft, headline("kube_version", "version"));
  const pods = headline("kube_pods_subnet", "podsCidr");
  const services = headline("kube_service_addresses", "servicesCidr");
  cluster.setNetwork(draft, headline("kube_network_plugin", "network"), pods, services);
  for (const name of ["cluster_name", "dns_domain"])
    draft.copy(["kubernetes", "dnsDomain"], headline(name, "dnsDomain"));
  const balancer = headline("loadbalancer_apiserver", "endpoint");
  cluster.setEndpoint(draft, balancer.get("address"), balancer.get("port"));
  cluster.addCertificateNames(draft, read("apiserver_loadbalancer_domain_name"));
  cluster.addCertificateNames(draft, read("supplementary_addresses_in_ssl_keys"));
  carryComponents(draft, read);
  draft.copy(["images", "kubernetes"], read("kube_image_repo"));
  carryRegistries(draft, read);
}

/** Reads a cluster-wide variable. Ansible lets its value differ between hosts, so that is reported. */
function agreed(draft: Draft, variables: Variables, hosts: readonly Host[], name: string, needed?: Path): Entry {
  const owners = new Map<Entry, Host>();
  const written = variables.anywhere(name);
  for (const host of written.length > 0 ? hosts : []) {
    const entry = variables.find(host, name);
    if (entry && !entry.isBlank && !owners.has(entry)) owners.set(entry, host);
  }
  const [first, ...others] = owners;
  if (!first) return variables.read(hosts[0] as Host, [name]);
  const [{ value, place }, owner] = first;
  const spelled = JSON.stringify(value);
  const [rival, host] = others.find(([entry]) => JSON.stringify(entry.value) !== spelled) ?? [];
  if (BY_NODE.test(name)) return variables.read(owner, [name]);
  const lacks = (each: Host): boolean => isNode(draft.settings, each.name) && !variables.find(each, name);
  const without = (OF_EACH_NODE.test(name) ? hosts : hosts.slice(0, 1)).find(lacks);
  if (without && !rival && !isDefault(name, value)) {
    draft.warn(
      place,
      `is set for ${quoted(owner.name)} and not for ${quoted(without.name)}, but a cluster has one value. It applies to both.`,
    );
  }
  if (rival) {
    const cause = `differs between ${quoted(host?.name)} and ${quoted(owner.name)} (${place.file}:${place.line}), but a cluster has one value.`;
    if (needed)
      draft.refuse(rival.place, `${cause} Make them agree, or set ${needed.join(".")} in the stack's config.`, needed);
    else draft.warn(rival.place, `${cause} The value of ${quoted(owner.name)} is used.`);
  }
  return variables.read(owner, [name], needed);
}

function carryComponents(draft: Draft, read: Read): void {
  component.setNodePrefix(draft, read("kube_network_node_prefix"));
  component.setMaxPods(draft, read("kubelet_max_pods"));
  component.setFeatureGates(draft, read("kube_feature_gates"));
  component.setArgument(draft, "apiServer", "service-node-port-range", read("kube_apiserver_node_port_range"));
  component.setArguments(draft, "apiServer", read("kube_kubeadm_apiserver_extra_args"));
  component.setArguments(draft, "controllerManager", read("kube_kubeadm_controller_extra_args"));
  component.setArguments(draft, "scheduler", read("kube_kubeadm_scheduler_extra_args"));
  component.setArguments(draft, "kubelet", read("kubelet_custom_flags"));
  component.setConfiguration(draft, KUBELET, read("kubelet_config_extra_args"));
  draft.copy([...KUBE_PROXY, "mode"], read("kube_proxy_mode"));
  draft.enable([...KUBE_PROXY, "ipvs", "strictARP"], read("kube_proxy_strict_arp"));
  draft.enable([...KUBE_PROXY, "iptables", "masqueradeAll"], read("kube_proxy_masquerade_all"));
}

function carryRegistries(draft: Draft, read: Read): void {
  registry.addMirrors(draft, "docker.io", read("docker_registry_mirrors"));
  registry.addInsecureRegistries(draft, read("docker_insecure_registries"));
  for (const [name, mirrors] of read("containerd_registries").entries()) registry.addMirrors(draft, name, mirrors);
  const insecure = read("containerd_insecure_registries");
  if (!isTree(insecure.value)) registry.addInsecureRegistries(draft, insecure);
  for (const [name, urls] of insecure.entries()) {
    registry.addInsecureRegistries(draft, urls);
    for (const url of urls.items()) addEndpoint(draft, name, url);
  }
  for (const item of read("containerd_registries_mirrors").items()) {
    const prefix = item.get("prefix").text();
    if (prefix === undefined) continue;
    for (const mirror of item.get("mirrors").items()) {
      addEndpoint(draft, prefix, mirror.get("host"));
      registry.setSwitch(draft, mirror.get("host").text() ?? prefix, "skipVerify", mirror.get("skip_verify"));
      mirror.get("capabilities").take();
    }
  }
  for (const login of read("containerd_registry_auth").items()) {
    const name = login.get("registry").text();
    if (name !== undefined) registry.setRegistryLogin(draft, name, login);
  }
}

/** Kubespray says that a registry speaks plain HTTP by listing it as its own mirror. */
function addEndpoint(draft: Draft, name: string, url: Entry): void {
  if (url.text()?.replace(/\/$/, "") === `http://${name}`) registry.addInsecureRegistries(draft, url);
  else registry.addMirrors(draft, name, url);
}
