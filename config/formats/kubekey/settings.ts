/** The part of a KubeKey `Cluster` that is not about hosts. */
import * as cluster from "../cluster";
import * as component from "../components";
import { KUBE_PROXY, KUBELET } from "../components";
import type { Draft } from "../draft";
import type { Entry } from "../entry";
import * as registry from "../registries";
import type { Harmless } from "../unused";

export const HARMLESS: Harmless = [
  // Muster detects the architecture, and has its own deadlines.
  /^(arch|timeout)=/,
  /^(type=(kubernetes|kubeadm|kubekey)|port=6443)$/,
  /^(nodelocaldns|autoRenewCerts|externalDNS|skipConfigureOS)=false$/,
  // KubeKey's defaults.
  /^(nodeCidrMaskSizeIPv6=120|nodelocaldns=true|nvidiaRuntime=false|maxSnapshots=5|port=2379|peerPort=2380)$/,
  /^(ipipMode=Always|vxlanMode=Never|vethMTU=0|backendMode=vxlan|mode=ARP|ipv4NatOutgoing=true|defaultIPPOOL=true)$/,
  /^(basePath=\/var\/openebs\/local|dockerDataDir=\/var\/lib\/docker|registryDataDir=\/mnt\/registry)$/,
];

export function carryClusterSettings(draft: Draft, spec: Entry, isFirstRelease: boolean): void {
  const [kubernetes, network] = [spec.like("kubernetes"), spec.like("network")];
  cluster.setVersion(draft, kubernetes.like("version"));
  cluster.setNetwork(draft, network.like("plugin"), network.like("kubePodsCIDR"), network.like("kubeServiceCIDR"));
  carryNames(draft, kubernetes, isFirstRelease);
  carryEndpoint(draft, spec.like("controlPlaneEndpoint"));
  cluster.addCertificateNames(draft, kubernetes.like("apiserverCertExtraSans"));
  carryComponents(draft, kubernetes);
  draft.copy(["images", "kubernetes"], kubernetes.like("imageRepo"));
  carryRegistries(draft, spec.like("registry"));
  const type = kubernetes.like("type");
  if (type.value === "k3s" || type.value === "k8e") {
    const version = `${draft.stated.version ?? ""}-${type.text()}`;
    const message = `asks for ${type.text()}, but Muster runs kubeadm. To accept that, delete this key.`;
    draft.refuse(type.place, message, undefined, { kubernetes: { version } });
  }
  const runtime = kubernetes.like("containerManager");
  if ((runtime.text() ?? "containerd") !== "containerd")
    draft.warn(runtime.place, "is not honoured. Nodes run containerd.");
  const etcd = spec.like("etcd");
  if (etcd.like("type").value === "external") {
    etcd.like("type").take();
    const external = etcd.like("external");
    draft.set(["kubernetes", "etcd"], {}, etcd.place);
    draft.copy(["kubernetes", "etcd", "endpoints"], external.like("endpoints"));
    for (const file of ["ca", "cert", "key"])
      draft.copy(["kubernetes", "etcd", `${file}Path`], external.like(`${file}File`));
  }
}

/** The settings of a network plugin or a runtime that is not chosen change nothing. */
export function ignoreUnchosen(draft: Draft, spec: Entry): void {
  for (const plugin of ["calico", "flannel", "kubeovn", "hybridnet"])
    if (plugin !== (draft.stated.network ?? "calico")) spec.like("network", plugin).take();
  if (spec.like("kubernetes", "containerManager").value === "docker") return;
  for (const key of ["dockerDataDir", "bridgeIP"]) spec.like("registry", key).take();
}

/** Until it had `dnsDomain`, KubeKey used the cluster's name as its domain. */
function carryNames(draft: Draft, kubernetes: Entry, isFirstRelease: boolean): void {
  const [name, domain] = [kubernetes.like("clusterName"), kubernetes.like("dnsDomain")];
  draft.copy(["kubernetes", "dnsDomain"], isFirstRelease && domain.isBlank ? name : domain);
  if (name.text() !== "cluster.local") draft.copy(["kubernetes", "kubeadm", "cluster", "clusterName"], name);
}

function carryEndpoint(draft: Draft, endpoint: Entry): void {
  const [domain, address, port] = [endpoint.like("domain"), endpoint.like("address"), endpoint.like("port")];
  const balancer = endpoint.like("internalLoadbalancer");
  cluster.addCertificateNames(draft, domain);
  if (balancer.value === "kube-vip") {
    // In the first reading no host holds the address, so using it as the endpoint would cut every node off.
    balancer.take();
    return cluster.addCertificateNames(draft, address);
  }
  // No warning for haproxy: without an endpoint, Muster also runs a proxy on each node.
  if (balancer.value === "haproxy") balancer.take();
  cluster.setEndpoint(draft, address.isBlank && endpoint.like("externalDNS").flag() ? domain : address, port);
}

function carryComponents(draft: Draft, kubernetes: Entry): void {
  component.setNodePrefix(draft, kubernetes.like("nodeCidrMaskSize"));
  component.setMaxPods(draft, kubernetes.like("maxPods"));
  component.setFeatureGates(draft, kubernetes.like("featureGates"));
  for (const name of ["apiServer", "controllerManager", "scheduler", "kubelet"] as const) {
    component.setArguments(draft, name, kubernetes.like(`${name}Args`));
  }
  draft.copy([...KUBE_PROXY, "mode"], kubernetes.like("proxyMode"));
  draft.enable([...KUBE_PROXY, "iptables", "masqueradeAll"], kubernetes.like("masqueradeAll"));
  component.setConfiguration(draft, KUBELET, kubernetes.like("kubeletConfiguration"));
  component.setConfiguration(draft, KUBE_PROXY, kubernetes.like("kubeProxyConfiguration"));
}

function carryRegistries(draft: Draft, section: Entry): void {
  const own = section.like("privateRegistry");
  const host = own.text();
  if (host !== undefined) {
    const parts = [registry.withoutScheme(host), section.like("namespaceOverride").text()];
    draft.set(["images", "registry"], parts.filter(Boolean).join("/"), own.place);
    const layout = "such as kube-apiserver and flannel-io/flannel, not under KubeKey's names";
    draft.warn(own.place, `Muster looks for each image there under its upstream path, ${layout}.`);
  }
  registry.addMirrors(draft, "docker.io", section.like("registryMirrors"));
  registry.addInsecureRegistries(draft, section.like("insecureRegistries"));
  for (const [name, auth] of section.like("auths").entries()) {
    registry.setRegistryLogin(draft, name, auth);
    registry.setSwitch(draft, name, "skipVerify", auth.like("skipTLSVerify"));
    registry.setSwitch(draft, name, "plainHttp", auth.like("plainHTTP"));
  }
}
