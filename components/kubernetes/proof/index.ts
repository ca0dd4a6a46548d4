import * as pulumi from "@pulumi/pulumi";
import { describeHost } from "../../../config/spec";
import { type Proof, proofOf } from "../../../plan/kubernetes/proof";
import { namesOf } from "../../../plan/words";
import { inform, warn } from "../../runtime/log";
import { haveSucceeded } from "../../runtime/outcome";
import { LocalStep } from "../../runtime/step";
import type { Node } from "../join";
import type { Run } from "../run";
import { progressOf, proveForUp } from "./prove";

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
  const due = plan.provesLate ? [] : plan.nodes.filter(({ proves }) => proves).map(({ host }) => host);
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

/** The proof of a plan with `provesLate`, once `after` is applied. The pod check then fails the run, or records the nodes. */
export async function proveLate(
  { parent, spec, plan, run }: Run,
  after: readonly pulumi.CustomResource[],
): Promise<Failures> {
  if (!plan.provesLate || pulumi.runtime.isDryRun()) return {};
  const nodes = plan.nodes.filter(({ proves }) => proves).map(({ host }) => host);
  if (!(await haveSucceeded(after))) {
    const unchecked =
      "its pod traffic was not checked, since this run leaves listed objects out. Run pulumi up without --target.";
    return Object.fromEntries(nodes.map((host) => [host.name, `${describeHost(host)}: ${unchecked}`]));
  }
  const working = namesOf(plan.nodes.filter(({ action }) => action !== "hold"));
  const proof = proofOf(spec, { purpose: "up", primary: plan.primary, nodes, working });
  inform(progressOf(proof), parent);
  return proveForUp(proof, run, (warning) => warn(warning, parent));
}
