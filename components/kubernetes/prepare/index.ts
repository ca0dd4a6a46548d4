import * as pulumi from "@pulumi/pulumi";
import pLimit, { type Limit } from "p-limit";
import { isControlPlane } from "../../../config/spec";
import type { NodePlan, Wanted } from "../../../plan/kubernetes/types";
import { hasWork } from "../../../plan/kubernetes/work";
import { declareScript } from "../../../ssh/script";
import { Leave } from "../../runtime/removal/leave";
import type { Teardown } from "../../runtime/removal/teardown";
import { Step } from "../../runtime/step";
import type { Run } from "../run";
import { type MarkInputs, markValues } from "../values";
import { prepareScript } from "./script";

export interface HostArgs {
  readonly wanted: Wanted & Pick<Run, "sendWith">;
  readonly node: NodePlan;
  /** Unset in a run that adopts a node. */
  readonly teardown?: Teardown;
  readonly after?: readonly pulumi.Resource[];
  readonly pace?: Limit;
}

const adoptScript = declareScript<MarkInputs>(__dirname, "adopt.sh");

/** Marks a host and installs what it lacks. Deleting this resets the host, if the cluster has removed it. */
export class Host extends pulumi.ComponentResource {
  readonly node: NodePlan;
  readonly prepared: Step;
  /** Why a worker could not be prepared in this run. A control plane's failure stops the run instead. */
  readonly failure: pulumi.Output<string | undefined>;
  readonly declareLeave: (teardown: Teardown, ...dependsOn: pulumi.Resource[]) => Leave;

  constructor(name: string, args: HostArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:Host", name, {}, opts);
    const { wanted, node, teardown, after = [], pace } = args;
    const { host } = node;
    const adopting = node.action === "adopt";
    const own = { parent: this, retainOnDelete: !!node.entry.retain };
    this.declareLeave = (teardown, ...dependsOn) =>
      new Leave(`${name}-leave`, teardown, "kubernetes", host, { ...own, dependsOn });
    // First, so that the state can undo whatever follows.
    const leave = teardown ? [this.declareLeave(teardown)] : [];
    this.prepared = new Step(
      `${name}-prepare`,
      {
        host,
        title: [adopting ? "adopt" : "prepare", host.name, wanted.spec.kubernetes.version],
        needed: hasWork(node),
        pace,
        sendWith: wanted.sendWith,
        script: () =>
          adopting
            ? adoptScript(markValues(wanted.identity, host))
            : prepareScript(wanted, node, node.rollingUpdate ? [] : node.following),
      },
      { parent: this, dependsOn: [...leave, ...after] },
    );
    this.node = node;
    this.failure = this.prepared.failure;
    this.registerOutputs();
  }
}

/** Few enough that Pulumi has a slot for `kubeadm init` while the workers still download. */
const PREPARED_AT_ONCE = 12;

/** The control planes come first. */
export function declareHosts(run: Run, teardown: Teardown | undefined, after: pulumi.Resource[]): Host[] {
  const { name, parent, plan } = run;
  const pace = pLimit(PREPARED_AT_ONCE);
  return plan.nodes
    .toSorted((a, b) => +isControlPlane(b.host) - +isControlPlane(a.host))
    .map((node) => new Host(`${name}-${node.host.name}`, { wanted: run, node, teardown, after, pace }, { parent }));
}
