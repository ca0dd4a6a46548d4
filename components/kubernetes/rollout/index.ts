import * as pulumi from "@pulumi/pulumi";
import { LocalStep } from "../../runtime/local-step";
import { type RolloutArgs, stagesOf } from "./stages";

/**
 * Gives the members their turns, and stops at the first failure. It is one local command, because a turn goes back and
 * forth between a node and a control plane, and a resource for each leg would triple the state.
 */
export class Rollout extends LocalStep {
  /** The lead's name, if it has a turn. */
  private readonly renewed?: string;

  constructor(name: string, args: RolloutArgs, opts: pulumi.CustomResourceOptions) {
    const owed = args.plan.nodes.filter(({ rollingUpdate }) => rollingUpdate !== undefined);
    super(name, "rollout", owed.length > 0 ? { stages: stagesOf(args) } : undefined, opts);
    this.renewed = owed.find(({ host }) => host === args.plan.primary)?.host.name;
  }

  /** The lead's admin.conf once this has run, since every turn of a control plane renews it. */
  adminConfAfter(before: string): pulumi.Output<string> {
    const { renewed } = this;
    if (!renewed || pulumi.runtime.isDryRun()) return pulumi.secret(before);
    return pulumi
      .secret(this.stdout)
      .apply((stdout) => (JSON.parse(stdout) as Record<string, string>)[renewed] ?? before);
  }
}
