import type * as pulumi from "@pulumi/pulumi";
import type { Plan, Wanted } from "../../plan/kubernetes/types";
import type { Runner } from "../../ssh/run";
import { Step, type StepArgs } from "../runtime/step";

export interface KubernetesContext {
  /** The Cluster's. It opens the name of every resource. */
  readonly name: string;
  readonly parent: pulumi.Resource;
  readonly wanted: Wanted;
  readonly run: Runner;
}

/** What every step is given. */
export interface Run extends KubernetesContext {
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
