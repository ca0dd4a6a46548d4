import type { NamedFiles, Read } from "./named-files";
import { type NodeSettings, resolve, type Resolved, schedulingOf } from "./production";
import { isSupported } from "./releases/versions";
import type { Parsed, Role, SshSettings } from "./schema";
import { merge } from "./text/tree";

/** How to log in to one machine. Paths stay paths, so that state which holds them works in any checkout. */
export type Login = Omit<SshSettings, "user" | "port" | "bastion" | "sudoPassword"> & {
  readonly user: string;
  readonly port: number;
};

export type Ssh = Login & {
  readonly sudoPassword?: string;
  /** `ofHost` is set if the host names it, and not the shared `ssh`. */
  readonly bastion?: Login & { readonly address: string; readonly ofHost?: true };
};

export interface HostSpec {
  readonly name: string;
  /** Where SSH goes. */
  readonly address: string;
  /** The host's IPv4 address in the cluster. */
  readonly internalAddress: string;
  readonly roles: readonly Role[];
  readonly labels: Readonly<Record<string, string>>;
  /** As kubectl spells them. */
  readonly taints: readonly string[];
  readonly ssh: Ssh;
  readonly pool?: string;
  readonly maintenance?: boolean;
  /** Whether deleting its line, or the stack, leaves the node running. Unset, the list's own `retain` holds. */
  readonly retain?: boolean;
  /** Only in a preview: its address is an output that is not known yet, so it is not contacted. */
  readonly pending?: boolean;
}

/** As kubeadm's `etcd.external` has it. The files are on the control planes. */
export interface ExternalEtcd {
  readonly endpoints: readonly string[];
  readonly caFile?: string;
  readonly certFile?: string;
  readonly keyFile?: string;
}

export interface Reading {
  /** An error if the settings are refused in this reading. It stops only a cluster that has the reading. */
  readonly spec: Read<Spec>;
  /** The inventory's keys that the latest reading applies and this one does not, or applies in another way. */
  readonly unapplied: readonly string[];
}

/** All layers merged and validated, with defaults filled in. */
export interface Spec extends Omit<Parsed, "hosts" | "ssh" | "pools" | "files" | "kubernetes">, Resolved {
  /** Sorted by name, so that the order of the list never matters. */
  readonly hosts: readonly HostSpec[];
  /** The login of a host that has no `ssh` of its own. */
  readonly sharedSsh: Ssh;
  readonly files: NamedFiles;
  readonly warnings: readonly string[];
  /** Set if no layer names `kubernetes.version`, which then holds the default until `withVersion` replaces it. */
  readonly versionUnset?: boolean;
  /** Set if the inventory's readings differ: each of them, from the first. The plan picks one. See readings.ts. */
  readonly readings?: readonly Reading[];
  /** Set by the plan for a cluster that another tool built. `hostsLine` resolves its endpoint in /etc/hosts. */
  readonly inherited?: { readonly etcd?: ExternalEtcd; readonly hostsLine?: string; readonly imageRepository?: string };
}

function sshOf(shared: SshSettings | undefined, own?: SshSettings): Ssh {
  // A host's own key, in either form, replaces the shared one.
  const ownKey = own?.key !== undefined || own?.keyPath !== undefined;
  const { bastion, ...ssh } = { ...shared, ...(ownKey && { key: undefined, keyPath: undefined }), ...own };
  const login = { ...ssh, user: ssh.user ?? "root", port: ssh.port ?? 22 };
  const { user, key, keyPath, passphrase } = login;
  const bastionKey = bastion?.key === undefined && bastion?.keyPath === undefined && { key, keyPath, passphrase };
  const origin = own?.bastion && { ofHost: true as const };
  return { ...login, ...(bastion && { bastion: { user, port: 22, ...bastionKey, ...bastion, ...origin } }) };
}

export function toSpec(parsed: Parsed, files: NamedFiles, warnings: readonly string[]): Spec {
  const { hosts, ssh: listed, pools, ...rest } = parsed;
  // It has done its work, and a login is stored in the state.
  const ssh = { ...listed };
  delete ssh.config;
  const specs = Object.entries(hosts).map(([name, host]): HostSpec => {
    const { address, internalAddress = address, roles, retain, pool, maintenance } = host;
    return {
      name,
      address,
      internalAddress,
      roles,
      ...schedulingOf(host, pools[pool ?? ""]),
      ...(merge({ retain, pool, maintenance }) as Partial<HostSpec>),
      ssh: sshOf(ssh, host.ssh),
    };
  });
  specs.sort((a, b) => (a.name < b.name ? -1 : 1));
  return { ...rest, ...resolve(parsed), sharedSsh: sshOf(ssh), hosts: specs, files, warnings };
}

const NO_SETTINGS = { kubelet: {}, kubeletArgs: {}, containerd: { config: {} }, sysctls: {}, modules: [], files: [] };

/** Without a host, those of a node that has none of its own. */
export function settingsOf({ nodeSettings }: Spec, host?: Pick<HostSpec, "name">): NodeSettings {
  return (host && nodeSettings.get(host.name)) ?? NO_SETTINGS;
}

export function namedVersion({ versionUnset, kubernetes }: Spec): string | undefined {
  return versionUnset ? undefined : kubernetes.version;
}

/** If the list names no version, fills in that of its cluster, backup or bundle. */
export function withVersion(spec: Spec, version: string | undefined): Spec {
  if (!spec.versionUnset || !isSupported(version)) return spec;
  return { ...spec, versionUnset: false, kubernetes: { ...spec.kubernetes, version } };
}

export function isControlPlane(host: HostSpec): boolean {
  return host.roles.includes("control-plane");
}

export function nodesOf(spec: Spec): HostSpec[] {
  return spec.hosts.filter((host) => isControlPlane(host) || host.roles.includes("worker"));
}

/** The hosts of a separate etcd. etcd is separate once a host that is not a control plane has the role. */
export function etcdHostsOf({ hosts, inherited }: Spec): HostSpec[] {
  const members = hosts.filter(({ roles }) => roles.includes("etcd"));
  return inherited || members.every(isControlPlane) ? [] : members;
}

export function describeHost({ name, address }: Pick<HostSpec, "name" | "address">): string {
  return `${name} (${address})`;
}
