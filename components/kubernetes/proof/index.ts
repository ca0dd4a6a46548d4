import * as pulumi from "@pulumi/pulumi";
import { type Proof, proofOf } from "../../../plan/kubernetes/proof";
import { LocalStep } from "../../runtime/step";
import type { Node } from "../join";
import type { Run } from "../run";

type Failures = Record<string, string>;

export interface TrafficProof {
  readonly step: LocalStep;
  /** By name, the nodes that failed to join or to carry traffic. */
  readonly failures: pulumi.Output<Failures>;
}

/**
 * It comes before the roll call, so that a node becomes a member, and the one that it replaces is removed, only once it
 * carries traffic. Like a worker's join, it leaves the failing to the roll call.
 */
export function declareProof({ name, parent, spec, plan }: Run, nodes: readonly Node[]): TrafficProof {
  const due = plan.nodes.filter(({ proves }) => proves).map(({ host }) => host);
  const failedJoins = pulumi
    .all(nodes.map(({ failure }) => failure))
    .apply((all): Failures =>
      Object.fromEntries(nodes.flatMap(({ hostName }, i) => (all[i] ? [[hostName, all[i]]] : []))),
    );
  const payloadWithout = (failed: Failures): Proof => {
    const hasJoined = (host: { name: string }): boolean => !Object.hasOwn(failed, host.name);
    const working = plan.nodes.filter(({ host, action }) => action !== "hold" && hasJoined(host));
    const given = { purpose: "up", primary: plan.primary, nodes: due.filter(hasJoined) } as const;
    return proofOf(spec, { ...given, working: working.map(({ host }) => host.name) });
  };
  const payload = due.length > 0 ? failedJoins.apply(payloadWithout) : undefined;
  const step = new LocalStep(`${name}-proof`, "proof", payload, {
    parent,
    dependsOn: nodes.map(({ joined }) => joined),
  });
  if (!payload) return { step, failures: failedJoins };
  const failures = pulumi
    .all([failedJoins, step.stdout])
    .apply(([failed, stdout]) => ({ ...(JSON.parse(stdout || "{}") as Failures), ...failed }));
  return { step, failures };
}
