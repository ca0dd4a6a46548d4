import { randomUUID } from "node:crypto";
import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import type { Values } from "../ssh/script";
import { type RolloutArgs, stagesOf } from "./rollout-stages";

/** JSON drops what is undefined, but a script needs each of its variables set. */
function keepEmptyValues(key: string, value: unknown): unknown {
  if (key !== "values") return value;
  return Object.fromEntries(Object.entries(value as Values).map(([name, each]) => [name, each ?? ""]));
}

/**
 * Gives the members their turns, and stops at the first failure. It is one local command, because a turn goes back and
 * forth between a node and a control plane, and a resource for each leg would triple the state.
 */
export class Rollout extends local.Command {
  /** The lead's name, if it has a turn. */
  private readonly renewed?: string;

  constructor(name: string, args: RolloutArgs, opts: pulumi.CustomResourceOptions) {
    const owed = args.plan.nodes.filter(({ turn }) => turn !== undefined);
    super(
      name,
      {
        interpreter: ["node", "-e"],
        create: owed.length > 0 ? "require('pulumi-muster/rollout')" : "0",
        stdin: pulumi.secret(
          owed.length > 0 ? JSON.stringify({ run: randomUUID(), stages: stagesOf(args) }, keepEmptyValues) : "",
        ),
        logging: "stderr",
        addPreviousOutputInEnv: false,
      },
      { ...opts, ignoreChanges: owed.length > 0 ? [] : ["create", "stdin"], additionalSecretOutputs: ["stdout"] },
    );
    this.renewed = owed.find(({ host }) => host === args.plan.lead)?.host.name;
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
