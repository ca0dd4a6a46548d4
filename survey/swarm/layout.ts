/** Who does what in the Swarm, and at which addresses. All of it follows from the list. */
import type { Role } from "../../config/schema";
import type { SwarmSettings } from "../../config/schema/swarm";
import type { HostSpec, Spec } from "../../config/spec";

export interface Link {
  readonly to: HostSpec;
  readonly port: number;
}

export class Layout {
  readonly settings: SwarmSettings;
  readonly hosts: readonly HostSpec[];
  readonly etcd: readonly HostSpec[];
  readonly managers: readonly HostSpec[];
  readonly nodes: readonly HostSpec[];

  constructor(readonly spec: Spec) {
    const having = (role: Role): HostSpec[] => spec.hosts.filter((host) => host.roles.includes(role));
    this.settings = spec.swarm;
    this.hosts = spec.hosts.filter((host) => swarmRoles(host).length > 0);
    this.etcd = having("swarm-etcd");
    this.managers = having("swarm-manager");
    this.nodes = having("swarm-node");
  }

  /** The hosts that answer for the whole Swarm. */
  get core(): HostSpec[] {
    return this.hosts.filter((host) => this.etcd.includes(host) || this.managers.includes(host));
  }

  engineAddress(host: HostSpec): string {
    return `${host.internalAddress}:${this.settings.enginePort}`;
  }

  managerAddress(host: HostSpec): string {
    return `${host.internalAddress}:${this.settings.managerPort}`;
  }

  etcdAddress(host: HostSpec): string {
    return `${host.internalAddress}:${this.settings.etcd.clientPort}`;
  }

  url(host: HostSpec, port: number): string {
    return `${this.settings.tls ? "https" : "http"}://${host.internalAddress}:${port}`;
  }

  peerUrl(host: HostSpec): string {
    return this.url(host, this.settings.etcd.peerPort);
  }

  get etcdAddresses(): string[] {
    return this.etcd.map((host) => this.etcdAddress(host));
  }

  get discoveryUrl(): string {
    return `etcd://${this.etcdAddresses.join(",")}${this.settings.discoveryPath}`;
  }

  /** The etcd folder in which `swarm join` registers engines. */
  get nodesKey(): string {
    return `${this.settings.discoveryPath}/docker/swarm/nodes`;
  }

  linksFrom(host: HostSpec): Link[] {
    const { enginePort, managerPort, etcd } = this.settings;
    const all = (hosts: readonly HostSpec[], port: number): Link[] => hosts.map((to) => ({ to, port }));
    const peers = this.etcd.includes(host) ? this.etcd.filter((member) => member !== host) : [];
    return [
      ...all(this.etcd, etcd.clientPort),
      ...all(peers, etcd.peerPort),
      ...(this.managers.includes(host) ? [...all(this.nodes, enginePort), ...all(this.managers, managerPort)] : []),
    ];
  }
}

export function swarmRoles(host: HostSpec): Role[] {
  return [...new Set(host.roles)].filter((role) => role.startsWith("swarm-")).sort();
}

export function addressOf({ to, port }: Link): string {
  return `${to.internalAddress}:${port}`;
}
