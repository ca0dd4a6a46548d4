/** A read-only look at a classic Swarm, over SSH. */
import pLimit from "p-limit";
import { MusterError } from "../../config/errors";
import type { HostSpec } from "../../config/spec";
import type { Runner } from "../../ssh/run";
import type { Contacts } from "../contacts";
import type { EtcdView, NodeView } from "./answers";
import type { Layout } from "./layout";
import { type Look, lookScript, parseLook } from "./probe";
import type { Roster } from "./records";

const LOGINS_AT_ONCE = 8;

export class Survey {
  /** By host name. A host that is in neither map was not visited. */
  readonly looks = new Map<string, Look>();
  readonly failures = new Map<string, MusterError>();

  constructor(readonly layout: Layout) {}

  /** Logs in to those of the hosts that have not been visited yet. */
  async visit(hosts: readonly HostSpec[], run: Runner): Promise<this> {
    const inTurn = pLimit(LOGINS_AT_ONCE);
    const visitOne = async (host: HostSpec): Promise<void> => {
      try {
        this.looks.set(host.name, parseLook(host, await run(host, lookScript(this.layout, host))));
      } catch (error) {
        if (!(error instanceof MusterError)) throw error;
        this.failures.set(host.name, error);
      }
    };
    const left = hosts.filter(({ name }) => !this.looks.has(name) && !this.failures.has(name));
    await Promise.all(left.map((host) => inTurn(visitOne, host)));
    return this;
  }

  /** Those of the hosts that answered, each with what it reported. */
  seen(hosts: readonly HostSpec[] = this.layout.hosts): { host: HostSpec; look: Look }[] {
    return hosts.flatMap((host) => {
      const look = this.looks.get(host.name);
      return look ? [{ host, look }] : [];
    });
  }

  /** Every answer of every etcd member, from whichever host asked. */
  get etcdViews(): EtcdView[] {
    return this.seen().flatMap(({ look }) => look.etcd);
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
    return this.seen(this.layout.managers).flatMap(({ host, look }) =>
      look.manager ? [{ manager: host, listing: look.manager.nodes.find((each) => each.address === address) }] : [],
    );
  }

  /** A manager takes minutes to notice a loss, so its word counts only with a registration and an open port. */
  isHealthyNode(node: HostSpec): boolean {
    const address = this.layout.engineAddress(node);
    const listings = this.listings(node);
    return (
      listings.length > 0 &&
      !!this.etcd?.registered.includes(address) &&
      listings.every(
        ({ manager, listing }) =>
          listing?.status === "Healthy" && this.looks.get(manager.name)?.links[address] === "open",
      )
    );
  }

  /** The earliest end among the certificates that a host keeps or serves. Undefined if none was seen. */
  certificatesEnd(host: HostSpec): Date | undefined {
    const addresses = [this.layout.engineAddress(host), this.layout.managerAddress(host)];
    const served = this.seen(this.layout.managers).flatMap(({ look }) =>
      addresses.flatMap((address) => look.servedUntil[address] ?? []),
    );
    const ends = [...served, ...(this.looks.get(host.name)?.certificateEnds ?? [])];
    return ends.sort((a, b) => a.getTime() - b.getTime())[0];
  }

  isHealthyMember(host: HostSpec): boolean {
    const address = this.layout.etcdAddress(host);
    return this.etcdViews.some((view) => view.address === address && view.state === "healthy");
  }

  /** In every role that it has. */
  isHealthy(host: HostSpec): boolean {
    const { nodes, managers, etcd } = this.layout;
    return (
      (!nodes.includes(host) || this.isHealthyNode(host)) &&
      (!managers.includes(host) || !!this.looks.get(host.name)?.manager?.hasPrimary) &&
      (!etcd.includes(host) || this.isHealthyMember(host))
    );
  }
}
