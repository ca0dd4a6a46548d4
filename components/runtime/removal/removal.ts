import * as pulumi from "@pulumi/pulumi";
import type { Spec } from "../../../config/spec";
import { knownCredentials, targetFrom } from "../../../plan/membership/contacts";
import { heldLine, type Reset } from "../../../plan/membership/removal";
import type { Part } from "../../../plan/membership/types";
import type { Script, Target } from "../../../ssh/script";
import { linesOf } from "../../../survey/host/facts";
import { LocalStep } from "../local-step";
import type { Teardown } from "./teardown";

/** What a reset.sh takes. components/shell/let-go.sh explains RESET_IF. */
export type ResetInputs = {
  CLUSTER_ID: string;
  NAME: string;
  PEERS: readonly string[];
  RESET_IF: "destroying" | "not-retained" | "not-member" | "removed" | "never";
};
export type ResetFact = "stranger" | "cluster-says";

export interface RemovalArgs {
  readonly spec: Spec;
  readonly resets: readonly Reset[];
  readonly teardown: Teardown;
  /** Resolves once the roll call has passed. */
  readonly passed: pulumi.Input<unknown>;
  /** The host and the script that delete these contacts from the roster. */
  readonly forget: (resets: readonly Reset[]) => { readonly host: Target; readonly script: Script };
}

export interface RemovalPayload extends ReturnType<RemovalArgs["forget"]> {
  readonly clusterId: string;
  readonly resets: readonly {
    readonly name: string;
    readonly address: string;
    readonly part: Part;
    readonly up: boolean;
    readonly peers: readonly string[];
    /** Unset if its credentials went with its line. */
    readonly login?: Target;
    /** Whether a `Leave` has the login that it was last listed with. */
    readonly inState: boolean;
  }[];
}

function payloadOf({ spec, resets, teardown, forget }: RemovalArgs, held: readonly string[]): RemovalPayload {
  const known = knownCredentials(spec);
  const reachable = resets.flatMap(({ name, part, up, contact }) => {
    if (!contact) return [];
    // A host that keeps other roles is still listed.
    const listed = spec.hosts.find((host) => host.name === name && host.internalAddress === contact.internalAddress);
    const login = listed ? { name, address: listed.address, ssh: listed.ssh } : targetFrom(name, contact, known);
    const inState = held.includes(heldLine({ part, name, listing: contact.listing }));
    return [{ name, address: contact.address, part, up, peers: teardown.peersOf(part), login, inState }];
  });
  return { clusterId: teardown.clusterId, resets: reachable, ...forget(resets) };
}

/** Resets the hosts that the plan removes, whether or not the state still has them. */
export class Removal extends LocalStep {
  constructor(name: string, args: RemovalArgs, opts: pulumi.CustomResourceOptions) {
    const payload = args.resets.some(({ contact }) => contact)
      ? pulumi.all([args.teardown.reset.stdout, args.passed]).apply(([held]) => payloadOf(args, linesOf(held)))
      : undefined;
    super(name, "removal", payload, opts);
  }
}
