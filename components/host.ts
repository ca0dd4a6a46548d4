import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { hasWork } from "../plan";
import type { NodePlan, Wanted } from "../plan/types";
import { Leave } from "./leave";
import { prepareScript } from "./prepare";
import { Step } from "./step";
import { markValues } from "./values";

export interface HostArgs {
  readonly wanted: Wanted;
  readonly node: NodePlan;
}

/** Marks a host and installs what it lacks. Deleting this resets the host. */
export class Host extends pulumi.ComponentResource {
  readonly node: NodePlan;
  /** The command that later steps on this host depend on. */
  readonly prepared: pulumi.Resource;
  /** Why a worker could not be prepared in this run. A control plane's failure stops the run instead. */
  readonly failure: pulumi.Output<string | undefined>;

  constructor(name: string, { wanted, node }: HostArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:Host", name, {}, opts);
    const { host } = node;
    // First, so that the state can undo whatever follows.
    const leave = new Leave(
      `${name}-leave`,
      { host, clusterId: wanted.identity.id, part: "kubernetes" },
      { parent: this, retainOnDelete: !!node.entry.retain },
    );
    const adopting = node.action === "adopt";
    const adoptScript = { file: join(__dirname, "adopt.sh"), deadline: 900, values: markValues(wanted.identity, host) };
    const prepare = new Step(
      `${name}-prepare`,
      {
        host,
        title: [adopting ? "adopt" : "prepare", host.name, wanted.spec.kubernetes.version],
        needed: hasWork(node),
        script: () => (adopting ? adoptScript : prepareScript(wanted, node)),
      },
      { parent: this, dependsOn: [leave] },
    );
    this.node = node;
    this.prepared = prepare;
    this.failure = prepare.failure;
    this.registerOutputs();
  }
}
