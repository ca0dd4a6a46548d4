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
import type { Reset } from "../../../plan/membership/removal";
import type { Part } from "../../../plan/membership/types";
import type { Script, Target } from "../../../ssh/script";
import type { Contacts } from "../../../survey/roster";
import { whetherLeftOut } from "../left-out";
import { stashesOf } from "../stash";
import type { Context } from "../step";

/** What a destroy and a removal need to know of a Kubernetes cluster or a Swarm. */
export interface Members {
  /** One for each kind of mark. At `peers`, a host can ask who the members are. */
  readonly groups: readonly { part: Part; hosts: readonly HostSpec[]; contacts?: Contacts; peers: readonly string[] }[];
  /** The hosts that can read the roster, each with the address at which it asks. */
  readonly readers: ReadonlyMap<string, string>;
  readonly resets: readonly Reset[];
  /** Deletes the contacts of `resets` from the roster. */
  readonly forget: { readonly host: Target; readonly script: Script };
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
    /** The run that last added it to the list, as in its contact. */
    readonly listing?: string;
    readonly retain?: boolean;
    readonly readsRosterAt?: string;
  }[];
  readonly credentials: readonly SshCredentials[];
  /** For the hosts that only the roster knows. */
  readonly known: KnownCredentials;
}

function payloadOf({ spec, identity, runId }: Context, { groups, readers }: Members): TeardownPayload {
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
 * Resets every host when the whole cluster is deleted, and at no other time. A delete is not told why it runs, so
 * Pulumi's rules decide: `guard` must be deleted before `reset`, and its delete always fails. Pulumi skips that delete
 * only when this component is deleted too. A replaced component is deleted at the end of a run, too late for that.
 */
export class Teardown extends pulumi.ComponentResource {
  /** Its stdout has a `heldLine` for every host that this state has ever held. */
  readonly reset: local.Command;
  readonly leftOut: Promise<string | undefined>;
  /** Call it last. It declares what a destroy meets first: a check that the hosts can be reached, and the Protection. */
  readonly close: (last: readonly pulumi.Resource[], protect: boolean) => void;

  constructor(
    readonly context: Context,
    readonly members: Members,
    after: readonly pulumi.Resource[] = [],
  ) {
    const { parent } = context;
    const name = `${context.name}-teardown`;
    super("muster:index:Teardown", name, {}, { parent });
    const payload = JSON.stringify(payloadOf(context, members));
    const stdin = pulumi.secret(payload);
    const stashes = stashesOf(parent);
    // Otherwise a replaced resource could stay in the state, and be deleted by any later run.
    const own = { parent: this, deleteBeforeReplace: true };
    this.reset = new local.Command(
      `${name}-reset`,
      { interpreter: NODE, create: call("remember"), delete: call("reset"), stdin, logging: "stderr" },
      { ...own, dependsOn: [...stashes.map(({ resource }) => resource), ...after] },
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
    this.close = (last, protect) => {
      new local.Command(
        `${name}-reach`,
        { interpreter: NODE, delete: call("reach"), stdin, addPreviousOutputInEnv: false },
        { ...own, dependsOn: [guard, ...last] },
      );
      new Protection(context, protect);
    };
    this.leftOut = whetherLeftOut(`${name}-reset`, this.reset, payload);
    this.registerOutputs();
  }

  peersOf(part: Part): readonly string[] {
    return this.members.groups.find((group) => group.part === part)?.peers ?? [];
  }
}

/**
 * Refuses a destroy. With --skip-preview the engine spares only a protected resource and what that depends on, so this
 * depends on all that its parent has declared so far.
 */
class Protection extends pulumi.ComponentResource {
  constructor({ name, parent }: Context, protect: boolean) {
    super("muster:index:Protection", `${name}-protection`, {}, { parent, dependsOn: parent, protect });
    this.registerOutputs();
  }
}
