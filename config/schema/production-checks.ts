/** The cross-checks of pools, files and the production settings. Like the others, they read the raw input. */
import { isIPv4 } from "node:net";
import { posix } from "node:path";
import { isLoopback, isRange, overlap } from "../addresses";
import { argumentsOf } from "../control-plane-files";
import { type RawHost, rawHosts } from "../layer";
import { minorOf } from "../releases/versions";
import { quoted } from "../text/terminal";
import { listOf, type Path, type Tree, treeOf, valueAt } from "../text/tree";
import { schema } from "./index";
import { type Fault, schedulingFaults } from "./scheduling-checks";
import { suggest } from "./suggest";

/** Muster, kubeadm or the kernel writes these. */
const RESERVED = [
  /^\/(proc|sys|dev|var\/lib\/(muster[^/]*|etcd)|opt\/muster|etc\/muster)(\/|$)/,
  /^\/etc\/(containerd\/(config\.toml|certs\.d\/.*)|sysctl\.d\/zz-muster.*|modules-load\.d\/muster.*)$/,
  /^\/etc\/systemd\/system\/((kubelet|containerd)\.service(\.d\/(10-kubeadm|muster-.*)\.conf)?|muster-.*)$/,
  /^\/etc\/kubernetes\/([a-z-]*(admin|kubelet|controller-manager|scheduler)\.conf|manifests\/(etcd|kube-(apiserver|controller-manager|scheduler))\.yaml)$/,
  /^\/etc\/kubernetes\/pki\/(etcd(-client)?\/.*|muster-.*|(ca|sa|apiserver.*|front-proxy-.*)\.(crt|key|pub))$/,
  /^\/usr\/local\/s?bin\/(kubeadm|kubelet|kubectl|crictl|containerd|containerd-shim-runc-v2|ctr|runc)$/,
  /^\/var\/lib\/kubelet\/(config\.yaml|.*-flags\.env)$/,
];
const FOR_NODES = ["pool", "kubelet", "kubeletArgs", "containerd", "sysctls", "modules", "files", "maintenance"];

const isNode = ({ roles }: RawHost): boolean => roles.includes("control-plane") || roles.includes("worker");

export function* productionChecks(settings: Tree): Generator<Fault> {
  const pools = Object.keys(treeOf(settings.pools));
  const hosts = rawHosts(settings);
  const kubernetes = treeOf(settings.kubernetes);
  const isOld = minorOf(String(kubernetes.version)) < 25;
  const sections: Path[] = [...pools.map((name) => ["pools", name]), ...hosts.map(({ name }) => ["hosts", name])];
  for (const path of [[], ...sections]) yield* fileFaults(valueAt(settings, [...path, "files"]), path, pools);
  for (const name of pools) yield* schedulingFaults(treeOf(valueAt(settings, ["pools", name])), ["pools", name]);
  for (const path of isOld ? sections : []) {
    if (Object.keys(treeOf(valueAt(settings, [...path, "kubelet"]))).length === 0) continue;
    yield { path: [...path, "kubelet"], message: "needs Kubernetes 1.25 or later. Use kubeletArgs.", ownRule: true };
  }
  for (const each of hosts) {
    const { name, host } = each;
    if (host.pool !== undefined) yield* poolFaults(String(host.pool), ["hosts", name, "pool"], pools);
    for (const key of isNode(each) ? [] : FOR_NODES.filter((key) => host[key] !== undefined)) {
      yield { path: ["hosts", name, key], message: "is only for a control plane or a worker. Delete it." };
    }
  }
  if (isOld && kubernetes.hardening === "cis") {
    yield { path: ["kubernetes", "hardening"], message: "needs Kubernetes 1.25 or later. Upgrade first." };
  }
  yield* virtualAddressFaults(kubernetes, hosts);
  const flags = argumentsOf(treeOf(valueAt(kubernetes, ["kubeadm", "cluster", "apiServer"])));
  if (kubernetes.encryptSecrets && flags.some(([name]) => name === "encryption-provider-config")) {
    const message = "clashes with the API server's own encryption-provider-config. Keep one of the two.";
    yield { path: ["kubernetes", "encryptSecrets"], message };
  }
}

function* poolFaults(name: string, path: Path, pools: readonly string[]): Generator<Fault> {
  if (pools.includes(name)) return;
  const remedy = pools.length > 0 ? suggest(name, pools) : "Define it under pools.";
  yield { path, message: `unknown pool ${quoted(name)}. ${remedy}` };
}

function* fileFaults(files: unknown, owner: Path, pools: readonly string[]): Generator<Fault> {
  for (const [name, given] of Object.entries(treeOf(files))) {
    const [path, file] = [[...owner, "files", name], treeOf(given)];
    if (!/^\/\P{C}*[^/\s\p{C}]$/u.test(name) || posix.normalize(name) !== name) {
      yield { path, message: "is not the path of a file. Write it whole, like /etc/motd." };
    } else if (RESERVED.some((pattern) => pattern.test(name))) {
      yield { path, message: "is written by Muster, kubeadm or the kernel. Use the setting for it, or another path." };
    }
    if (file.source !== undefined && file.content !== undefined) {
      yield { path, message: "has both source and content. Keep one." };
    }
    for (const [i, pool] of listOf(file.pools).entries()) yield* poolFaults(String(pool), [...path, "pools", i], pools);
  }
}

function* virtualAddressFaults(kubernetes: Tree, hosts: readonly RawHost[]): Generator<Fault> {
  const { virtualAddress: address } = kubernetes;
  if (typeof address !== "string" || !isIPv4(address)) return;
  const owner = hosts.find(({ host }) => [host.address, host.internalAddress].includes(address));
  const defaults = schema.shape.kubernetes.parse({});
  const range = (["podsCidr", "servicesCidr"] as const).find((key) => {
    const value = String(kubernetes[key] ?? defaults[key]);
    return isRange(value) && overlap(value, address);
  });
  const cause = owner ? `is the address of ${owner.name}` : range ? `lies in kubernetes.${range}` : "is on loopback";
  if (!owner && !range && !isLoopback(address)) return;
  const message = `${address} ${cause}. Choose a free address on the control planes' network.`;
  yield { path: ["kubernetes", "virtualAddress"], message };
}
