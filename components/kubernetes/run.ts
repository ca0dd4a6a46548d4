import type * as pulumi from "@pulumi/pulumi";
import type { Plan, Wanted } from "../../plan/kubernetes/types";
import { type Context, Step, type StepArgs } from "../runtime/step";

export interface Run extends Context, Wanted {
  readonly plan: Plan;
}

/** A step that concerns the whole cluster, and so runs on the primary control plane. */
export function onPrimary(
  { name, parent, plan }: Run,
  step: string,
  args: Omit<StepArgs, "host" | "title"> & { title?: string[] },
  dependsOn: pulumi.Resource[],
  protect?: boolean,
): Step {
  return new Step(`${name}-${step}`, { host: plan.primary, title: [step], ...args }, { parent, dependsOn, protect });
}
