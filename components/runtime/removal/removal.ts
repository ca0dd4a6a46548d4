import * as pulumi from "@pulumi/pulumi";
import { knownCredentials, targetFrom } from "../../../plan/membership/contacts";
import { heldLine } from "../../../plan/membership/removal";
import type { Part } from "../../../plan/membership/types";
import type { Target } from "../../../ssh/script";
import { linesOf } from "../../../survey/host/facts";
import { LocalStep, type Step } from "../step";
import type { Members, Teardown } from "./teardown";

export type RemovalPayload = Members["forget"] & {
  readonly clusterId: string;
  readonly resets: readonly {
    readonly name: string;
    readonly address: string;
    readonly part: Part;
    readonly up: boolean;
    readonly peers: readonly string[];
    /** Unset if its credentials were deleted from the list with it. */
    readonly login?: Target;
    /** Whether a `Leave` has the login that it was last listed with. */
    readonly inState: boolean;
  }[];
};

function payloadOf(teardown: Teardown, held: readonly string[]): RemovalPayload {
  const { resets, forget } = teardown.members;
  const { spec, identity } = teardown.context;
  const known = knownCredentials(spec);
  const reachable = resets.flatMap(({ name, part, up, contact }) => {
    if (!contact) return [];
    // A host that keeps other roles is still listed.
    const listed = spec.hosts.find((host) => host.name === name && host.internalAddress === contact.internalAddress);
    const login = listed ? { name, address: listed.address, ssh: listed.ssh } : targetFrom(name, contact, known);
    const inState = held.includes(heldLine({ part, name, listing: contact.listing }));
    return [{ name, address: contact.address, part, up, peers: teardown.peersOf(part), login, inState }];
  });
  return { clusterId: identity.id, resets: reachable, ...forget };
}

/** Once the roll call has `passed`, resets the hosts that the plan removes, whether or not the state has them. */
export function declareRemoval(teardown: Teardown, rollCall: Step, passed: unknown): LocalStep {
  const { name, parent } = teardown.context;
  const payload = teardown.members.resets.some(({ contact }) => contact)
    ? pulumi.all([teardown.reset.stdout, passed]).apply(([held]) => payloadOf(teardown, linesOf(held)))
    : undefined;
  return new LocalStep(`${name}-removal`, "removal", payload, { parent, dependsOn: [rollCall] });
}
