import type * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../config/errors";
import { describeHost, type Login } from "../../config/spec";
import { acceptCommand, type Hop, HostKeyError, withoutComment } from "../../ssh/host-key";
import { pinName } from "../../ssh/pin-name";
import { runPinned, type Runner } from "../../ssh/run";
import type { Target } from "../../ssh/script";
import { warn } from "./log";
import { stash } from "./stash";

/** Pins the key of each host and bastion at first contact, in a Stash of its own. */
export class HostKeys {
  /** By the name of the Stash, as are the next two. */
  private readonly pins = new Map<string, Promise<string>>();
  private readonly logins: readonly [string, Login][];
  /** A bastion's key that is given for one host holds for all. */
  private readonly given: ReadonlyMap<string, string>;
  private readonly changed: HostKeyError[] = [];

  constructor(
    private readonly prefix: string,
    hosts: readonly Target[],
    private readonly parent: pulumi.Resource,
  ) {
    this.logins = hosts.flatMap((host): [string, Login][] => {
      const own: [string, Login] = [pinName(this.prefix, host, "host"), host.ssh];
      return host.ssh.bastion ? [own, [pinName(this.prefix, host, "bastion"), host.ssh.bastion]] : [own];
    });
    this.given = new Map(
      this.logins.flatMap(([name, { hostKey }]) => (hostKey ? [[name, withoutComment(hostKey)]] : [])),
    );
    for (const [name, key] of this.given) this.pins.set(name, Promise.resolve(key));
  }

  /** Runs a script, on a machine whose key is the given or the pinned one. */
  readonly run: Runner = (target, script) =>
    runPinned(target, script, (...contact) => this.pin(...contact)).catch((error: unknown) => {
      if (error instanceof HostKeyError) this.changed.push(error);
      throw error;
    });

  /** A survey only holds back a member that it cannot log in to. A changed key stops the run, with any `other` refusals. */
  refuseChanged(other?: unknown): void {
    if (this.changed.length === 0) return;
    const changed = [...new Set(this.changed.map(({ message }) => message))];
    const rest = other instanceof MusterError ? other.problems : [];
    throw new MusterError([...changed, ...rest.filter((problem) => !changed.some((each) => problem.includes(each)))]);
  }

  /** Keeps the pins of the hosts that were not contacted, and sets every `ssh.hostKey`, which all later steps check. */
  async pinKeys(): Promise<void> {
    const given = [...this.given].map(([name, key]) => this.stash(name, key, { replaceOnChanges: ["input"] }));
    const fill = async ([name, login]: [string, Login]): Promise<void> => {
      const hostKey = login.hostKey ?? (await this.firstKey(name, ""));
      // In one form and place whether given or pinned, since a Leave holds these settings as text.
      delete login.hostKey;
      if (hostKey) login.hostKey = withoutComment(hostKey);
    };
    await Promise.all([...given, ...this.logins.map(fill)]);
  }

  /** A Stash keeps its first value, so that of a host that was listed before it was ever contacted stays empty. */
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

  private stash(name: string, input: string, opts: pulumi.CustomResourceOptions): Promise<string> {
    // Protection would forbid the replacement by which a new key is accepted.
    return stash(name, input, { ...opts, parent: this.parent, protect: false });
  }
}
