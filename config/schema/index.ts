/** The native format. Site defaults, host lists and stack config all have this one shape. */
import { z } from "zod";
import { LATEST_READING } from "../layer";
import { NETWORK_NAMES } from "../networks";
import { DEFAULT_VERSION, minorOf, OLDEST_MINOR, releaseFor } from "../releases/versions";
import { quoted } from "../text/terminal";
import { applicationKeys } from "./applications";
import * as field from "./fields";
import { checked, matching, oneOf, seconds, section, text } from "./fields";
import { isDnsName } from "./names";
import { networkKeys } from "./networks";
import { files, nodeKeys, pool } from "./nodes";
import { backups, productionKeys, reboot } from "./production";
import { suggest } from "./suggest";
import { swarm } from "./swarm";

export const ROLES = ["control-plane", "worker", "etcd", "swarm-etcd", "swarm-manager", "swarm-node"] as const;
export type Role = (typeof ROLES)[number];

const login = {
  user: checked((user) => (/^[^\s:=,]+$/.test(user) ? undefined : "is not a user name."))
    .optional()
    .describe("Unset, `root`. Any other user needs sudo."),
  port: field.port.optional().describe("Unset, 22."),
  keyPath: field.path
    .optional()
    .describe(
      "A private key. With no key named, the agent is tried, then `~/.ssh/id_rsa`, `id_ed25519` and `id_ecdsa`.",
    ),
  key: text.optional().describe("The private key itself. A host's own `key` or `keyPath` replaces both shared ones."),
  passphrase: text.optional().describe("Decrypts the private key."),
  password: text.optional().describe("The SSH password."),
  hostKey: checked((key) =>
    /^\S+ [A-Za-z0-9+/]+=*( .*)?$/.test(key.trim())
      ? undefined
      : `is not a public key. Write it like "ssh-ed25519 AAAA…".`,
  )
    .optional()
    .describe("The host's public key, like `ssh-ed25519 AAAA…`. Unset, it is pinned on first contact."),
};

const sshKeys = {
  ...login,
  sudoPassword: text.optional().describe("Unset, `password`."),
  bastion: section({ address: field.address.describe("The jump host's address."), ...login })
    .optional()
    .meta({
      title: "map",
      description:
        "A jump host: `address`, and the keys above but `sudoPassword`. User and key default to the host's, the port to 22.",
    }),
};

const ssh = section(sshKeys);

const sharedSsh = section({
  ...sshKeys,
  config: z.union([z.boolean(), field.path], "must be true, false or the path of an SSH config.").optional().meta({
    title: "boolean or path",
    description:
      "Fills in each login from [`~/.ssh/config`, or that file, and `known_hosts`](site/access.md#your-ssh-config). Not for one host.",
  }),
});

const host = section({
  address: field.address.describe("The address for SSH. Hosts may share one if their ports differ."),
  internalAddress: field.ipv4
    .optional()
    .describe(
      "Where the other hosts reach it. Unset, `address`, which must then be an IPv4 address that is not loopback.",
    ),
  roles: z
    .array(oneOf("role", ROLES))
    .min(1, "is empty. Give the host a role, or delete its line.")
    .describe("What it runs. See [etcd](etcd.md) and [Swarm](swarm.md)."),
  pool: text
    .optional()
    .describe("Its [pool](production/pools.md). The keys from `labels` to `files` override the pool's."),
  ...nodeKeys,
  maintenance: z
    .boolean()
    .optional()
    .describe("[Drain the node, and let it be off](production/maintenance.md#maintenance)."),
  ssh: ssh.optional().meta({ title: "map", description: "Overrides the shared `ssh`, key by key." }),
  retain: z
    .boolean()
    .optional()
    .describe(
      "Deleting its line [leaves the node running](removal.md#protecting-and-letting-go). Unset, the top-level `retain`.",
    ),
});

const version = checked((value) => {
  if (!/^v?1\.(0|[1-9]\d*)\.(0|[1-9]\d*)$/.test(value)) {
    return `${quoted(value)} is not a Kubernetes version. Write all three numbers, like ${DEFAULT_VERSION}.`;
  }
  return minorOf(value) < OLDEST_MINOR ? `${value} is too old. Use v1.${OLDEST_MINOR}.0 or later.` : undefined;
}).transform((value) => value.replace(/^v?/, "v"));

const NETWORKS = [...NETWORK_NAMES, "none"] as const;
const network = z.union([z.enum(NETWORKS), section({ manifest: field.path })], {
  error: ({ input }) =>
    typeof input === "string"
      ? `unknown pod network ${quoted(input)}. ${suggest(input, NETWORKS)} For any other, write {manifest: FILE}.`
      : `must be one of ${NETWORKS.join(", ")}, or {manifest: FILE}.`,
});

const objectId = matching(
  /^[A-Z][\w.-]*\/\S+$/,
  "an object. Write it as the error about data loss does, like PersistentVolumeClaim/shop/data",
);

// A cluster records these defaults when it is built and refuses a change, so they must stay as they are.
const kubernetes = section({
  version: version
    .default(DEFAULT_VERSION)
    .describe(
      "All three numbers, from 1.18. The `v` is optional. Unset, a running cluster [keeps its version](versions.md#if-the-list-names-no-version).",
    ),
  network: network
    .default("flannel")
    .meta({ title: "text or map", description: `\`${NETWORKS.join("`, `")}\`, or \`{manifest: PATH}\`.` }),
  ...networkKeys,
  podsCidr: field.range(8, 24).default("10.244.0.0/16").describe("Each node takes a /24."),
  servicesCidr: field
    .range(12, 28)
    .default("10.96.0.0/12")
    .describe("Neither range may overlap the other, or hold a node's address."),
  dnsDomain: checked((name) => (isDnsName(name) ? undefined : "is not a DNS name."))
    .default("cluster.local")
    .describe("The cluster's DNS domain, in which Services get their names."),
  endpoint: field.addressAndPort
    .optional()
    .describe("Your load balancer for the API. Without one, each node runs a proxy on loopback."),
  apiAddress: field.addressAndPort
    .optional()
    .describe("The API server's address in the exported kubeconfig. Unset, a live control plane."),
  certificateNames: z.array(text).default([]).describe("More names and addresses for the API server's certificate."),
  ...productionKeys,
  etcd: section({
    endpoints: z
      .array(field.url)
      .min(1, "is empty. List the URLs of etcd's members.")
      .describe("The members of an [external etcd](etcd.md#external). Required only with `etcd`."),
    caPath: field.path.optional().describe("The certificate of that etcd's CA."),
    certPath: field.path.optional().describe("A client certificate for that etcd."),
    keyPath: field.path.optional().describe("The key of that client certificate."),
  }).optional(),
  ...applicationKeys,
  allowDataLoss: z
    .array(objectId)
    .default([])
    .describe("The objects that a run may [delete or replace with their data](changes.md#objects-that-hold-data)."),
  kubeletArgs: z.record(z.string(), text).default({}).describe("The kubelet's arguments, without dashes."),
  kubeadm: section({
    cluster: field.tree
      .default({})
      .describe("Merged into `ClusterConfiguration`. Write `extraArgs` as a map for every version."),
    kubelet: field.tree.default({}).describe("Merged into `KubeletConfiguration`."),
    kubeProxy: field.tree.default({}).describe("Merged into `KubeProxyConfiguration`."),
    ignorePreflightErrors: z
      .array(text)
      .default([])
      .describe("kubeadm's preflight checks to ignore. Name each: older versions refuse `all`."),
  }).prefault({}),
  maxUnavailable: field
    .wholeNumber(1, 10000)
    .default(1)
    .describe("How many workers are updated at a time, for [an upgrade](changes.md#upgrades) or a new setting."),
  checks: section({
    traffic: z
      .boolean()
      .default(true)
      .describe("Fail a run unless each node that it joins or changes [carries pod traffic](checks.md#pod-traffic)."),
    workloads: z
      .boolean()
      .default(true)
      .describe(
        "[Wait for](checks.md#workloads) the listed Deployments, StatefulSets and Jobs that a run adds or changes.",
      ),
  }).prefault({}),
  timeouts: section({
    ready: seconds
      .default(300)
      .describe(
        "Seconds that a node may take to become Ready or to carry traffic, and that a drain waits for the control plane and kube-proxy.",
      ),
    drain: seconds.default(300).describe("Seconds that a node may take to drain."),
    reboot: seconds.default(900).describe("Seconds that a node may take to come back from a reboot."),
  }).prefault({}),
});

const REPOSITORY = /^[a-z0-9][\w.-]*(:\d+)?(\/[a-z0-9][a-z0-9._-]*)*$/i;
const repository = matching(REPOSITORY, "HOST[:PORT][/PATH]. Leave out any scheme").meta({
  title: "`HOST[:PORT][/PATH]`",
});

const registry = section({
  plainHttp: z.boolean().default(false).describe("The registry has no TLS."),
  mirrors: z.array(field.url).default([]).describe("Tried before the registry."),
  caPath: field.path.optional().describe("The certificate of its own CA."),
  skipVerify: z.boolean().default(false).describe("Accept any certificate."),
  username: text.optional().describe("The user name for pulling images."),
  password: text.optional().describe("Keep it in the stack, as a secret."),
});

const containerdVersion = matching(
  /^v?(1\.([6-9]|\d\d)|[2-9]\.\d+)\.\d+$/,
  `a version of containerd from 1.6 on. Write all three numbers, like ${releaseFor(DEFAULT_VERSION).containerd}`,
).transform((value) => value.replace(/^v/, ""));

export const schema = section({
  hosts: z
    .record(z.string(), host)
    .describe("`NAME` becomes the node's name, in lower case: at most 63 letters, digits, `-` and `.`."),
  pools: z
    .record(z.string(), pool)
    .default({})
    .describe("What a group of nodes shares. See [Pools](production/pools.md)."),
  files: files.default({}).describe("`NAME` is the path on the node. See [Files](production/pools.md#files)."),
  ssh: sharedSsh.optional().describe("How to log in to every host. See [Access](site/access.md)."),
  kubernetes: kubernetes
    .prefault({})
    .describe("[Everyday changes](changes.md#settings) says which of these can change later."),
  backups: backups.optional().describe("See [Backups](production/backups.md)."),
  swarm: swarm.prefault({}).describe("See [Swarm](swarm.md). Those marked _fixed_ cannot change once it is built."),
  inventoryReading: field
    .wholeNumber(1, LATEST_READING)
    .optional()
    .describe(
      "[Which keys of a KubeKey or Kubespray file apply](inventories.md#readings). Unset, a new cluster gets the latest, and a running one keeps its own.",
    ),
  adopt: z.boolean().default(false).describe("[Take over](adoption.md) a cluster that this stack did not build."),
  protect: z
    .boolean()
    .optional()
    .describe(
      "[Refuse `pulumi destroy`](removal.md#protecting-and-letting-go). Unset, only an adopted cluster is protected.",
    ),
  retain: z
    .boolean()
    .default(false)
    .describe("Deleting a line, or the stack, [leaves nodes running](removal.md#protecting-and-letting-go)."),
  allowMassRemoval: z
    .boolean()
    .default(false)
    .describe("Let one run [remove more than half the hosts](removal.md#deleting-a-line)."),
  system: section({
    openFirewall: z.boolean().default(false).describe("Open the cluster's ports where firewalld or ufw is on."),
    permissiveSelinux: z.boolean().default(false).describe("Make SELinux permissive where it enforces."),
    allowSharedUuid: z.boolean().default(false).describe("Let nodes share a `product_uuid`."),
    allowCgroupV1: z.boolean().default(false).describe("Let hosts with cgroup v1 run Kubernetes 1.35 or later."),
    repair: z
      .boolean()
      .default(false)
      .describe(
        "Log in to every node in each run, and [put right](checks.md#changes-on-hosts) what someone changed there.",
      ),
    reboot: reboot.optional(),
    packageLockTimeout: field
      .wholeNumber(1, 900)
      .default(300)
      .describe("Seconds to wait for a package manager's lock."),
  })
    .prefault({})
    .describe("What Muster may change or tolerate on a Kubernetes node. See [Hosts](hosts.md)."),
  bundle: field.path
    .optional()
    .describe("A folder that `muster bundle` filled. Hosts get their downloads and images [from it](site/offline.md)."),
  downloads: section({
    mirror: field.url.optional().describe("A server that has `https://HOST/PATH` at `MIRROR/HOST/PATH`."),
  }).prefault({}),
  images: section({
    registry: repository
      .optional()
      .describe("Serves every image that Muster installs. It overrides `images.kubernetes`."),
    kubernetes: repository.optional().describe("kubeadm's `imageRepository` only."),
  }).prefault({}),
  registries: z
    .record(field.addressAndPort, registry)
    .default({})
    .describe(
      "`NAME` is the registry as images name it, such as `docker.io` or `192.0.2.50:5000`. See [Registries](site/registries.md).",
    ),
  containerd: section({
    version: containerdVersion
      .optional()
      .describe(
        "The version to install. Upstream has archives from 1.7 on. Unset, a host keeps its own, or gets [Muster's](versions.md).",
      ),
    config: field.tree.default({}).describe("Merged into containerd's `config.toml`."),
  }).prefault({}),
});

export type Parsed = z.output<typeof schema>;
export type SshSettings = z.output<typeof ssh>;

type DeepPartial<T> = T extends readonly unknown[] ? T : T extends object ? { [K in keyof T]?: DeepPartial<T[K]> } : T;

/** One layer of settings. Any part may be left to another layer. */
export type Settings = DeepPartial<z.input<typeof schema>>;
