import * as pulumi from "@pulumi/pulumi";
import { LocalStep } from "../../runtime/step";
import type { Run } from "../run";
import { stagesOf } from "./calls";

/**
 * The rolling update, which stops at the first failure. It is one local command, because a node's update goes back and
 * forth between that node and a control plane, and a resource for each call would triple the state.
 */
export function declareRollout(run: Run, dependsOn: pulumi.Resource[]): LocalStep {
  const stages = stagesOf(run);
  const payload = stages.some(({ jobs }) => jobs.length > 0) ? { stages } : undefined;
  return new LocalStep(`${run.name}-rollout`, "rollout", payload, { parent: run.parent, dependsOn });
}

/** The primary's admin.conf after the rollout, since every update of a control plane renews it. */
export function adminConfAfter({ plan }: Run, rollout: LocalStep, before: string): pulumi.Output<string> {
  const renewed = plan.nodes.some(({ host, rollingUpdate }) => host === plan.primary && rollingUpdate);
  if (!renewed || pulumi.runtime.isDryRun()) return pulumi.secret(before);
  return pulumi
    .secret(rollout.stdout)
    .apply((stdout) => (JSON.parse(stdout) as Record<string, string>)[plan.primary.name] ?? before);
}
