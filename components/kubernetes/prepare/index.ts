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
  readonly wanted: Wanted;
  readonly node: NodePlan;
  /** Unset in a run that adopts a node. */
  readonly teardown?: Teardown;
  /** The commands that must be done before this host is prepared. */
  readonly after?: readonly pulumi.Resource[];
  /** Shared by the hosts of which only so many may be prepared together. */
  readonly pace?: Limit;
}

const adoptScript = declareScript<MarkInputs>(__dirname, "adopt.sh");

/** Marks a host and installs what it lacks. Deleting this resets the host, if the cluster has let it go. */
export class Host extends pulumi.ComponentResource {
  readonly node: NodePlan;
  /** The command that later steps on this host depend on. */
  readonly prepared: Step;
  /** Why a worker could not be prepared in this run. A control plane's failure stops the run instead. */
  readonly failure: pulumi.Output<string | undefined>;
  /** To be called with the roll call, once that is declared. */
  readonly takeCharge: (teardown: Teardown, rollCall: pulumi.Resource) => void;

  constructor(name: string, args: HostArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:Host", name, {}, opts);
    const { wanted, node, teardown, after = [], pace } = args;
    const { host } = node;
    const adopting = node.action === "adopt";
    const declareLeave = (teardown: Teardown, ...dependsOn: pulumi.Resource[]): Leave =>
      new Leave(
        `${name}-leave`,
        { host, part: "kubernetes", teardown },
        { parent: this, dependsOn, retainOnDelete: !!node.entry.retain },
      );
    // First, so that the state can undo whatever follows. But a node that was running before is this stack's to reset
    // only once its adoption has succeeded.
    const leave = teardown ? [declareLeave(teardown)] : [];
    this.takeCharge = (late, rollCall) => void (leave.length === 0 && declareLeave(late, rollCall));
    const prepare = new Step(
      `${name}-prepare`,
      {
        host,
        title: [adopting ? "adopt" : "prepare", host.name, wanted.spec.kubernetes.version],
        needed: hasWork(node),
        pace,
        script: () =>
          adopting
            ? adoptScript(markValues(wanted.identity, host))
            : prepareScript(wanted, node, node.rollingUpdate ? [] : node.following),
      },
      { parent: this, dependsOn: [...leave, ...after] },
    );
    this.node = node;
    this.prepared = prepare;
    this.failure = prepare.failure;
    this.registerOutputs();
  }
}

/** Few enough that `kubeadm init` finds the engine free, and overlaps the workers' downloads. */
const PREPARED_AT_ONCE = 12;

/** The control planes come first. */
export function declareHosts({ name, parent, wanted, plan }: Run, args: Pick<HostArgs, "teardown" | "after">): Host[] {
  const pace = pLimit(PREPARED_AT_ONCE);
  return plan.nodes
    .toSorted((a, b) => +isControlPlane(b.host) - +isControlPlane(a.host))
    .map((node) => new Host(`${name}-${node.host.name}`, { ...args, wanted, node, pace }, { parent }));
}
