import * as pulumi from "@pulumi/pulumi";
import { LocalStep } from "../../runtime/local-step";
import type { Run } from "../run";
import { stagesOf } from "./calls";

/**
 * The rolling update, which stops at the first failure. It is one local command, because a node's update goes back and
 * forth between that node and a control plane, and a resource for each call would triple the state.
 */
export class Rollout extends LocalStep {
  /** The primary's name, if it is updated. */
  private readonly renewed?: string;

  constructor(run: Run, dependsOn: pulumi.Resource[]) {
    const owed = run.plan.nodes.filter(({ rollingUpdate }) => rollingUpdate !== undefined);
    super(`${run.name}-rollout`, "rollout", owed.length > 0 ? { stages: stagesOf(run) } : undefined, {
      parent: run.parent,
      dependsOn,
    });
    this.renewed = owed.find(({ host }) => host === run.plan.primary)?.host.name;
  }

  /** The primary's admin.conf once this has run, since every update of a control plane renews it. */
  adminConfAfter(before: string): pulumi.Output<string> {
    const { renewed } = this;
    if (!renewed || pulumi.runtime.isDryRun()) return pulumi.secret(before);
    return pulumi
      .secret(this.stdout)
      .apply((stdout) => (JSON.parse(stdout) as Record<string, string>)[renewed] ?? before);
  }
}
