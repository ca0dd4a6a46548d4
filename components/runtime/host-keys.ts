import type * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../config/errors";
import { isFromKnownHosts } from "../../config/openssh/known-hosts";
import { describeHost, type Login } from "../../config/spec";
import { acceptCommand, type Hop, HostKeyError, withoutComment } from "../../ssh/host-key";
import { pinName } from "../../ssh/pin-name";
import { type Runner, runPinned } from "../../ssh/run";
import type { Target } from "../../ssh/script";
import { inBulk } from "./in-bulk";
import { warn } from "./log";
import { stash } from "./stash";

/** Pins the key of each host and bastion at first contact, in a Stash of its own. */
export class HostKeys {
  /** This and `given` are keyed by the name of the Stash. */
  private readonly pins = new Map<string, Promise<string>>();
  /** A bastion's key that is given for one host holds for all. */
  private readonly given = new Map<string, string>();
  private readonly changed: HostKeyError[] = [];

  constructor(
    private readonly prefix: string,
    hosts: readonly Target[],
    private readonly parent: pulumi.Resource,
  ) {
    for (const host of hosts) this.accept(host, (key) => !isFromKnownHosts(key));
  }

  /** Runs a script, on a machine whose key is the given or the pinned one. */
  readonly run: Runner = async (target, script) => {
    try {
      const facts = await runPinned(target, script, (...args) => this.pin(...args));
      // known_hosts may be out of date, so its key replaces a pin only once the machine has shown it.
      this.accept(target, (key, name) => isFromKnownHosts(key) && !this.pins.has(name));
      return facts;
    } catch (error) {
      if (error instanceof HostKeyError) this.changed.push(error);
      throw error;
    }
  };

  /** Stops the run if a key has changed, which the survey takes for a member that is down. It adds any `other` refusals. */
  refuseChanged(other?: unknown): void {
    if (this.changed.length === 0) return;
    const changed = [...new Set(this.changed.map(({ message }) => message))];
    const rest = other instanceof MusterError ? other.problems : [];
    throw new MusterError([...changed, ...rest.filter((problem) => !changed.some((each) => problem.includes(each)))]);
  }

  /** The hosts with their `ssh.hostKey` set, which all later steps check. It keeps the pins of those that were not contacted. */
  async withKeys<Host extends Target>(hosts: readonly Host[]): Promise<Host[]> {
    const given = [...this.given].map(([name, key]) => this.stash(name, key, { replaceOnChanges: ["input"] }));
    const keyed = async <Each extends Login>(host: Host, hop: Hop, { hostKey, ...login }: Each): Promise<Each> => {
      const isListed = hostKey && !isFromKnownHosts(hostKey);
      const key = isListed
        ? hostKey
        : await this.firstKey(pinName(this.prefix, host, hop), withoutComment(hostKey ?? ""));
      // In one form and place whether given or pinned, since a Leave holds these settings as text.
      return { ...login, ...(key && { hostKey: withoutComment(key) }) } as Each;
    };
    const pinned = hosts.map(async (host) => {
      const { bastion } = host.ssh;
      const hop = bastion && { bastion: await keyed(host, "bastion", bastion) };
      return { ...host, ssh: await keyed(host, "host", { ...host.ssh, ...hop }) };
    });
    return (await Promise.all([Promise.all(pinned), ...given]))[0];
  }

  private accept(host: Target, which: (key: string, name: string) => boolean): void {
    for (const [hop, key] of [
      ["host", host.ssh.hostKey],
      ["bastion", host.ssh.bastion?.hostKey],
    ] as const) {
      const name = pinName(this.prefix, host, hop);
      if (!key || !which(key, name)) continue;
      this.given.set(name, withoutComment(key));
      this.pins.set(name, Promise.resolve(withoutComment(key)));
    }
  }

  /** A Stash keeps its first value, so the pin stays empty for a host that was listed before it could be contacted. */
  private async pin(target: Target, hop: Hop, seen: string): Promise<string> {
    const name = pinName(this.prefix, target, hop);
    const pinned = await this.firstKey(name, seen);
    if (pinned) return pinned;
    this.pins.set(name, Promise.resolve(seen));
    const warning = `${describeHost(target)}: no key is pinned for this ${hop}. Pin the one it shows with:`;
    warn(`${warning}\n    ${acceptCommand(target, hop, seen)}`, this.parent);
    return seen;
  }

  private firstKey(name: string, seen: string): Promise<string> {
    const pin = this.pins.get(name) ?? this.stash(name, seen, { ignoreChanges: ["input"] });
    this.pins.set(name, pin);
    return pin;
  }

  private async stash(name: string, input: string, opts: pulumi.CustomResourceOptions): Promise<string> {
    // The state keeps the stack trace of each declaration, which is long in the middle of a login.
    await Promise.resolve();
    // Protection would forbid the replacement by which a new key is accepted.
    return inBulk(() => stash(name, input, { ...opts, parent: this.parent, protect: false }));
  }
}
