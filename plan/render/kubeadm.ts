import * as yaml from "js-yaml";
import { hasKubeProxy } from "../../config/networks";
import { releaseFor } from "../../config/releases/versions";
import { type HostSpec, isControlPlane, type Spec } from "../../config/spec";
import { isTree, merge, type Tree, treeOf } from "../../config/text/tree";
import type { HostFacts } from "../../survey/host/facts";
import { externalEtcd } from "../etcd/layout";
import { API_PORT, clusterEndpoint } from "../kubernetes/endpoint";
import { wantedTaints } from "../kubernetes/nodes/scheduling";
import { ignoredChecks } from "../kubernetes/nodes/waivers";
import { withoutRemoved } from "../kubernetes/rollout/removed-features";
import { kubeletPatch, PATCHES_PATH } from "./kubelet";

export interface JoinCredentials {
  readonly token: string;
  /** Decrypts the certificates that are uploaded for a joining control plane. */
  readonly certificateKey: string;
}

/** Unset, kubeadm uses its own default, which suits its version. */
export function imageRepository({ images, inherited }: Spec): string | undefined {
  // Upstream's registry has two names, and kubeadm finds CoreDNS only under the one that it defaults to.
  const isUpstream = ["registry.k8s.io", "k8s.gcr.io"].includes(images.kubernetes ?? "");
  return inherited?.imageRepository ?? images.registry ?? (isUpstream ? undefined : images.kubernetes);
}

/** In v1beta4, arguments are a list. Before it they are a map. Settings may use a map for all. */
function withArgumentsFor(api: string, tree: Tree): Tree {
  const converted = Object.entries(tree).map(([key, value]): [string, unknown] => {
    if (!isTree(value)) return [key, value];
    if (!/^(kubeletE|e)xtraArgs$/.test(key)) return [key, withArgumentsFor(api, value)];
    const pairs = Object.entries(value).map(([name, given]) => ({ name, value: String(given) }));
    return [key, api === "v1beta4" ? pairs : Object.fromEntries(pairs.map(({ name, value }) => [name, value]))];
  });
  return Object.fromEntries(converted);
}

function document({ kubernetes }: Spec, kind: string, body: Tree): Tree {
  const api = releaseFor(kubernetes.version).kubeadmApi;
  return { apiVersion: `kubeadm.k8s.io/${api}`, kind, ...withArgumentsFor(api, body) };
}

/** Go reads 1_000 and 0X1F as numbers. With this type in its schema, js-yaml quotes such text. */
const goNumber = new yaml.Type("!go-number", {
  kind: "scalar",
  resolve: (text: string) => /^[-+]?([\d.].*_|0[BOX])/.test(text),
});

const GO_SCHEMA = yaml.DEFAULT_SCHEMA.extend({ implicit: [goNumber] });

function dump(...documents: Tree[]): string {
  return documents.map((each) => yaml.dump(each, { skipInvalid: true, noRefs: true, schema: GO_SCHEMA })).join("---\n");
}

function registration(spec: Spec, host: HostSpec, facts: HostFacts | undefined): Tree {
  const { kubernetes, inherited } = spec;
  const nodeRegistration = {
    name: host.name,
    criSocket: "unix:///run/containerd/containerd.sock",
    taints: wantedTaints(host, kubernetes.version),
    // The kubelet config of a cluster that another tool built may name another driver than this node's containerd has.
    kubeletExtraArgs: { "node-ip": host.internalAddress, ...(inherited && { "cgroup-driver": "systemd" }) },
    ignorePreflightErrors: ignoredChecks(spec, facts),
  };
  return { nodeRegistration, patches: kubeletPatch(spec, facts, host) && { directory: PATCHES_PATH } };
}

function localApi(host: HostSpec): Tree {
  return { advertiseAddress: host.internalAddress, bindPort: API_PORT };
}

/** For `kubeadm init`, and with a key for its phase `upload-certs`. */
export function initConfig(
  spec: Spec,
  host: HostSpec,
  { facts, certificateKey }: { facts?: HostFacts; certificateKey?: string } = {},
): string {
  const { version, podsCidr, servicesCidr, dnsDomain, certificateNames, kubeadm } = spec.kubernetes;
  const cluster = {
    kubernetesVersion: version,
    controlPlaneEndpoint: clusterEndpoint(spec),
    imageRepository: imageRepository(spec),
    networking: { podSubnet: podsCidr, serviceSubnet: servicesCidr, dnsDomain },
    apiServer: { certSANs: certificateNames },
    ...(!hasKubeProxy(spec.kubernetes) && { proxy: { disabled: true } }),
  };
  const external = externalEtcd(spec);
  return dump(
    document(spec, "InitConfiguration", {
      // kubeadm always makes a token. Hosts join with the run's own, so this one may expire at once.
      bootstrapTokens: [{ ttl: "1s" }],
      localAPIEndpoint: localApi(host),
      ...registration(spec, host, facts),
      certificateKey,
    }),
    document(spec, "ClusterConfiguration", {
      ...merge(cluster, kubeadm.cluster),
      ...(external && { etcd: { external } }),
    }),
    {
      apiVersion: "kubelet.config.k8s.io/v1beta1",
      kind: "KubeletConfiguration",
      cgroupDriver: "systemd",
      ...kubeadm.kubelet,
    },
    {
      apiVersion: "kubeproxy.config.k8s.io/v1alpha1",
      kind: "KubeProxyConfiguration",
      ...withoutRemoved(spec).kubeProxy,
    },
  );
}

/** join.sh puts the discovery file here. */
export const DISCOVERY_PATH = "/run/muster-discovery.conf";

export function joinConfig(
  spec: Spec,
  host: HostSpec,
  { token, certificateKey }: JoinCredentials,
  facts?: HostFacts,
): string {
  return dump(
    document(spec, "JoinConfiguration", {
      discovery: { file: { kubeConfigPath: DISCOVERY_PATH }, tlsBootstrapToken: token },
      ...registration(spec, host, facts),
      controlPlane: isControlPlane(host) ? { localAPIEndpoint: localApi(host), certificateKey } : undefined,
    }),
  );
}

function firstOf(adminConf: string, kind: "cluster" | "user"): Tree {
  const [first] = treeOf(yaml.load(adminConf))[`${kind}s`] as Tree[];
  return treeOf(first?.[kind]);
}

/** The endpoint and the CA, with no credentials. Unlike discovery by token, it waits for no signature. */
export function discoveryFile(spec: Spec, adminConf: string): string {
  const cluster = { ...firstOf(adminConf, "cluster"), server: `https://${clusterEndpoint(spec)}` };
  return dump({ apiVersion: "v1", kind: "Config", clusters: [{ name: "", cluster }] });
}

/** admin.conf for use off the nodes. Every API server's certificate has the name "kubernetes", whatever its address. */
export function exportedKubeconfig(
  adminConf: string,
  endpoint: string,
  name: string,
  person?: { name: string; user: Tree },
): string {
  const { name: login, user } = person ?? { name, user: firstOf(adminConf, "user") };
  const cluster = { ...firstOf(adminConf, "cluster"), server: `https://${endpoint}`, "tls-server-name": "kubernetes" };
  return dump({
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster }],
    users: [{ name: login, user }],
    contexts: [{ name: login, context: { cluster: name, user: login } }],
    "current-context": login,
  });
}
