/** Probes a classic Swarm over SSH, and changes nothing. */
import pLimit from "p-limit";
import { asMusterError, type MusterError } from "../../config/errors";
import type { HostSpec } from "../../config/spec";
import type { Runner } from "../../ssh/run";
import { daysUntil, earliest } from "../certificates";
import type { Contacts } from "../roster";
import type { EtcdView, NodeView } from "./answers";
import type { Layout } from "./layout";
import { parseProbe, type Probe, probeScript } from "./probe";
import type { Roster } from "./records";

const LOGINS_AT_ONCE = 8;

export class Survey {
  /** Both maps are by host name. A host that is in neither was not probed. */
  constructor(
    readonly layout: Layout,
    readonly probes = new Map<string, Probe>(),
    readonly failures = new Map<string, MusterError>(),
    readonly time = Date.now(),
  ) {}

  async probe(hosts: readonly HostSpec[], run: Runner): Promise<this> {
    const limit = pLimit(LOGINS_AT_ONCE);
    const probeOne = async (host: HostSpec): Promise<void> => {
      try {
        this.probes.set(host.name, parseProbe(host, await run(host, probeScript(this.layout, host))));
      } catch (error) {
        this.failures.set(host.name, asMusterError(error));
      }
    };
    const unprobed = hosts.filter(({ name }) => !this.probes.has(name) && !this.failures.has(name));
    await Promise.all(unprobed.map((host) => limit(probeOne, host)));
    return this;
  }

  seen(hosts: readonly HostSpec[] = this.layout.hosts): { host: HostSpec; probe: Probe }[] {
    return hosts.flatMap((host) => {
      const probe = this.probes.get(host.name);
      return probe ? [{ host, probe }] : [];
    });
  }

  /** Every answer of every etcd member, from whichever host asked. */
  get etcdViews(): EtcdView[] {
    return this.seen().flatMap(({ probe }) => probe.etcd);
  }

  /** The answer of a member that has a quorum, else of one that at least knows the others. */
  get etcd(): EtcdView | undefined {
    const views = this.etcdViews;
    const healthy = views.filter(({ state }) => state === "healthy");
    return (
      healthy.find(({ roster }) => roster.size > 0) ?? healthy[0] ?? views.find(({ state }) => state === "no-quorum")
    );
  }

  get roster(): Roster {
    return this.etcd?.roster ?? new Map();
  }

  get contacts(): Contacts {
    return this.etcd?.contacts ?? new Map();
  }

  /** What each manager that answers says of this node. It is matched by its exact address. */
  listings(node: HostSpec): { manager: HostSpec; listing?: NodeView }[] {
    const address = this.layout.engineAddress(node);
    return this.seen(this.layout.managers).flatMap(({ host, probe }) =>
      probe.manager ? [{ manager: host, listing: probe.manager.nodes.find((each) => each.address === address) }] : [],
    );
  }

  /** A manager takes minutes to notice a loss, so the node must also be registered and have its port open. */
  isHealthyNode(node: HostSpec): boolean {
    const address = this.layout.engineAddress(node);
    const listings = this.listings(node);
    return (
      listings.length > 0 &&
      !!this.etcd?.registered.includes(address) &&
      listings.every(
        ({ manager, listing }) =>
          listing?.status === "Healthy" && this.probes.get(manager.name)?.links[address] === "open",
      )
    );
  }

  /** The earliest expiry among the certificates that a host keeps or serves. */
  certificatesEnd(host: HostSpec): Date | undefined {
    const addresses = [this.layout.engineAddress(host), this.layout.managerAddress(host)];
    const served = this.seen(this.layout.managers).flatMap(({ probe }) =>
      addresses.flatMap((address) => probe.servedUntil[address] ?? []),
    );
    return earliest([...served, ...(this.probes.get(host.name)?.certificateEnds ?? [])]);
  }

  certificateDays(host: HostSpec): number | undefined {
    return daysUntil(this.certificatesEnd(host), this.time);
  }

  isHealthyMember(host: HostSpec): boolean {
    const address = this.layout.etcdAddress(host);
    return this.etcdViews.some((view) => view.address === address && view.state === "healthy");
  }

  /** A primary that has restarted or died is still named until its claim expires, so the named one must agree. */
  hasPrimary(manager: HostSpec): boolean {
    const { isPrimary, primary } = this.probes.get(manager.name)?.manager ?? {};
    if (isPrimary || !primary) return !!isPrimary;
    const named = this.layout.managers.find((host) => this.layout.managerAddress(host) === primary);
    // One that is not listed under that address, or could not be logged in to, cannot be asked.
    const probe = named && this.probes.get(named.name);
    return probe
      ? !!probe.manager?.isPrimary
      : [undefined, "open"].includes(this.probes.get(manager.name)?.links[primary]);
  }

  isHealthy(host: HostSpec): boolean {
    const { nodes, managers, etcd } = this.layout;
    return (
      (!nodes.includes(host) || this.isHealthyNode(host)) &&
      (!managers.includes(host) || this.hasPrimary(host)) &&
      (!etcd.includes(host) || this.isHealthyMember(host))
    );
  }
}
