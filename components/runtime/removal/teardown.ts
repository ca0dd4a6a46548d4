import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import type { HostSpec } from "../../../config/spec";
import { digest } from "../../../plan/digest";
import {
  credentialsOf,
  type KnownCredentials,
  knownCredentials,
  routeOf,
  type SshCredentials,
} from "../../../plan/membership/contacts";
import type { Owner, Part } from "../../../plan/membership/types";
import type { Contacts } from "../../../survey/roster";
import { type Watched, whetherLeftOut } from "../left-out";
import { stashesOf } from "../stash";

/** The hosts that carry one kind of mark. */
export interface TeardownGroup {
  readonly part: Part;
  readonly hosts: readonly HostSpec[];
  readonly contacts?: Contacts;
  /** Where a host can ask who the members are. */
  readonly peers: readonly string[];
}

export interface TeardownArgs {
  readonly wanted: Owner;
  readonly groups: readonly TeardownGroup[];
  /** The hosts that can read the roster, each with the address at which it asks. */
  readonly readers: ReadonlyMap<string, string>;
  readonly after?: readonly pulumi.Resource[];
}

/** What a stack's state holds for each cluster, and every later release must read. */
export interface TeardownPayload {
  readonly format: 1;
  readonly clusterId: string;
  readonly hosts: readonly {
    readonly name: string;
    readonly part: Part;
    readonly route: ReturnType<typeof routeOf>;
    /** An index into `credentials`, since most hosts have the same. */
    readonly credentials: number;
    /** As its contact has it. */
    readonly listing?: string;
    readonly retain?: boolean;
    readonly readsRosterAt?: string;
  }[];
  readonly credentials: readonly SshCredentials[];
  /** For the hosts that only the roster knows. */
  readonly known: KnownCredentials;
}

function payloadOf({ wanted: { spec, identity, runId }, groups, readers }: TeardownArgs): TeardownPayload {
  const credentials = new Map<string, SshCredentials>();
  const indexOf = (each: SshCredentials): number =>
    [...credentials.set(digest(each), each).keys()].indexOf(digest(each));
  const hosts = groups.flatMap(({ part, hosts, contacts }) =>
    hosts.map((host) => ({
      name: host.name,
      part,
      route: routeOf(host),
      credentials: indexOf(credentialsOf(host.ssh)),
      listing: contacts?.has(host.name) ? contacts.get(host.name)?.listing : runId,
      retain: (host.retain ?? spec.retain) || undefined,
      readsRosterAt: part === "etcd" ? undefined : readers.get(host.name),
    })),
  );
  return {
    format: 1,
    clusterId: identity.id,
    hosts,
    credentials: [...credentials.values()],
    known: knownCredentials(spec),
  };
}

const NODE = ["node", "-e"];
const call = (verb: string): string => `require('pulumi-muster/teardown').${verb}()`;

/**
 * Resets every host when the whole cluster is deleted, and at no other time. A delete is not told why it runs, so the
 * engine's own rules decide: `reset` cannot go before `guard`, whose delete always fails, and the engine skips that
 * delete only when this component goes too. A replaced component goes at the end of a run, too late for that.
 */
export class Teardown extends pulumi.ComponentResource implements Watched {
  readonly clusterId: string;
  /** Its stdout has a `heldLine` for every host that this state has ever held. */
  readonly reset: local.Command;
  readonly leftOut: Promise<string | undefined>;
  readonly peersOf: (part: Part) => readonly string[];
  /** To be called with the last steps. It declares what a destroy meets first, and that checks the way to the hosts. */
  readonly close: (last: readonly pulumi.Resource[]) => void;

  constructor(name: string, args: TeardownArgs, { parent }: { readonly parent: pulumi.Resource }) {
    super("muster:index:Teardown", name, {}, { parent });
    const payload = JSON.stringify(payloadOf(args));
    const stdin = pulumi.secret(payload);
    const stashes = stashesOf(parent);
    // With the usual order of a replacement, the old resource could wait in the state, and be deleted by any later run.
    const own = { parent: this, deleteBeforeReplace: true };
    this.reset = new local.Command(
      `${name}-reset`,
      { interpreter: NODE, create: call("remember"), delete: call("reset"), stdin, logging: "stderr" },
      { ...own, dependsOn: [...stashes.map(({ resource }) => resource), ...(args.after ?? [])] },
    );
    // Before the engine replaces a resource, it deletes those that have it among their triggers. Not `replaceWith`,
    // which `pulumi stack rename` empties.
    const guarded = [
      this.reset,
      ...stashes.filter(({ irreplaceable }) => irreplaceable).map(({ resource }) => resource),
    ];
    const triggers = [pulumi.all(guarded.map(({ urn }) => urn)).apply(() => "fixed")];
    const guard = new local.Command(
      `${name}-guard`,
      { interpreter: NODE, delete: call("refuse"), triggers, addPreviousOutputInEnv: false },
      { ...own, deletedWith: this },
    );
    this.close = (last) =>
      void new local.Command(
        `${name}-reach`,
        { interpreter: NODE, delete: call("reach"), stdin, addPreviousOutputInEnv: false },
        { ...own, dependsOn: [guard, ...last] },
      );
    this.clusterId = args.wanted.identity.id;
    this.peersOf = (part) => args.groups.find((group) => group.part === part)?.peers ?? [];
    this.leftOut = whetherLeftOut(`${name}-reset`, this.reset, payload);
    this.registerOutputs();
  }
}
