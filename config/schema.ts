/** The native format. Site defaults, host lists and stack config all have this one shape. */
import { z } from "zod";
import * as field from "./fields";
import { checked, oneOf, section, text } from "./fields";
import { isDnsName, labelValueFault, taintFault } from "./names";
import { suggest } from "./suggest";
import { swarm } from "./swarm";
import { quote } from "./terminal";
import { DEFAULT_VERSION, minorOf, OLDEST_MINOR } from "./versions";

export const ROLES = ["control-plane", "worker", "etcd", "swarm-etcd", "swarm-manager", "swarm-node"] as const;
export type Role = (typeof ROLES)[number];

const login = {
  user: checked((user) => (/^[^\s:=,]+$/.test(user) ? undefined : "is not a user name.")).optional(),
  port: field.port.optional(),
  keyPath: field.path.optional(),
  key: text.optional(),
  passphrase: text.optional(),
  password: text.optional(),
  hostKey: checked((key) =>
    /^\S+ [A-Za-z0-9+/]+=*( .*)?$/.test(key.trim())
      ? undefined
      : `is not a public key. Write it like "ssh-ed25519 AAAA…".`,
  ).optional(),
};

const ssh = section({
  ...login,
  sudoPassword: text.optional(),
  bastion: section({ address: field.address, ...login }).optional(),
});

const host = section({
  address: field.address,
  internalAddress: field.ipv4.optional(),
  roles: z.array(oneOf("role", ROLES)).min(1, "is empty. Give the host a role, or delete its line."),
  labels: z.record(z.string(), checked(labelValueFault)).default({}),
  taints: z.array(checked(taintFault)).default([]),
  ssh: ssh.optional(),
  retain: z.boolean().optional(),
});

const version = checked((value) => {
  if (!/^v?1\.(0|[1-9]\d*)\.(0|[1-9]\d*)$/.test(value)) {
    return `${quote(value)} is not a Kubernetes version. Write all three numbers, like ${DEFAULT_VERSION}.`;
  }
  return minorOf(value) < OLDEST_MINOR ? `${value} is too old. Use v1.${OLDEST_MINOR}.0 or later.` : undefined;
}).transform((value) => value.replace(/^v?/, "v"));

const NETWORKS = ["flannel", "calico", "none"] as const;
const network = z.union([z.enum(NETWORKS), section({ manifest: field.path })], {
  error: ({ input }) =>
    typeof input === "string"
      ? `unknown pod network ${quote(input)}. ${suggest(input, NETWORKS)} For any other, write {manifest: FILE}.`
      : `must be one of ${NETWORKS.join(", ")}, or {manifest: FILE}.`,
});

const seconds = field.wholeNumber(1, 86400);

// A cluster records these defaults when it is built and refuses a change, so they must stay as they are.
const kubernetes = section({
  version: version.default(DEFAULT_VERSION),
  network: network.default("flannel"),
  podsCidr: field.range(8, 24).default("10.244.0.0/16"),
  servicesCidr: field.range(12, 28).default("10.96.0.0/12"),
  dnsDomain: checked((name) => (isDnsName(name) ? undefined : "is not a DNS name.")).default("cluster.local"),
  endpoint: field.addressAndPort.optional(),
  apiAddress: field.addressAndPort.optional(),
  certificateNames: z.array(text).default([]),
  etcd: section({
    endpoints: z.array(field.url).min(1, "is empty. List the URLs of etcd's members."),
    caPath: field.path.optional(),
    certPath: field.path.optional(),
    keyPath: field.path.optional(),
  }).optional(),
  manifests: z.array(field.path).default([]),
  kubeletArgs: z.record(z.string(), text).default({}),
  kubeadm: section({
    cluster: field.tree.default({}),
    kubelet: field.tree.default({}),
    kubeProxy: field.tree.default({}),
    ignorePreflightErrors: z.array(text).default([]),
  }).prefault({}),
  maxUnavailable: field.wholeNumber(1, 10000).default(1),
  timeouts: section({ ready: seconds.default(300), drain: seconds.default(300) }).prefault({}),
});

const REPOSITORY = /^[a-z0-9][\w.-]*(:\d+)?(\/[a-z0-9][a-z0-9._-]*)*$/i;
const repository = checked((value) =>
  REPOSITORY.test(value) ? undefined : `${quote(value)} is not HOST[:PORT][/PATH]. Leave out any scheme.`,
);

const registry = section({
  plainHttp: z.boolean().default(false),
  mirrors: z.array(field.url).default([]),
  caPath: field.path.optional(),
  skipVerify: z.boolean().default(false),
  username: text.optional(),
  password: text.optional(),
});

const containerdVersion = checked((value) =>
  /^v?(1\.([6-9]|\d\d)|[2-9]\.\d+)\.\d+$/.test(value)
    ? undefined
    : `${quote(value)} is not a version of containerd from 1.6 on. Write all three numbers, like 1.7.34.`,
).transform((value) => value.replace(/^v/, ""));

export const schema = section({
  hosts: z.record(z.string(), host),
  ssh: ssh.optional(),
  kubernetes: kubernetes.prefault({}),
  swarm: swarm.prefault({}),
  adopt: z.boolean().default(false),
  protect: z.boolean().optional(),
  retain: z.boolean().default(false),
  allowMassRemoval: z.boolean().default(false),
  system: section({
    openFirewall: z.boolean().default(false),
    permissiveSelinux: z.boolean().default(false),
    allowSharedUuid: z.boolean().default(false),
    packageLockTimeout: field.wholeNumber(1, 900).default(300),
  }).prefault({}),
  downloads: section({ mirror: field.url.optional() }).prefault({}),
  images: section({ registry: repository.optional(), kubernetes: repository.optional() }).prefault({}),
  registries: z.record(field.addressAndPort, registry).default({}),
  containerd: section({ version: containerdVersion.optional(), config: field.tree.default({}) }).prefault({}),
});

export type Parsed = z.output<typeof schema>;
export type SshSettings = z.output<typeof ssh>;

type DeepPartial<T> = T extends readonly unknown[] ? T : T extends object ? { [K in keyof T]?: DeepPartial<T[K]> } : T;

/** One layer of settings. Any part may be left to another layer. */
export type Settings = DeepPartial<z.input<typeof schema>>;
