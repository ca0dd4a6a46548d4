import * as pulumi from "@pulumi/pulumi";
import type { EtcdHostPlan, Wanted } from "../../plan/kubernetes/types";
import { hasWork } from "../../plan/kubernetes/work";
import type { Run } from "../kubernetes/run";
import { Leave } from "../runtime/removal/leave";
import type { Teardown } from "../runtime/removal/teardown";
import { Step } from "../runtime/step";
import type { EtcdScripts } from "./scripts";

export interface EtcdHostArgs {
  readonly wanted: Wanted;
  readonly member: EtcdHostPlan;
  readonly scripts: EtcdScripts;
  /** Unset in a run that adopts a node. */
  readonly teardown?: Teardown;
  readonly after: readonly pulumi.Resource[];
}

/** A member of a Kubernetes cluster's separate etcd. Deleting this wipes it, if the other members have removed it. */
export class EtcdHost extends pulumi.ComponentResource {
  readonly joined: Step;
  readonly declareLeave: (teardown: Teardown) => Leave;

  constructor(name: string, args: EtcdHostArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:EtcdHost", name, {}, opts);
    const { wanted, member, scripts, teardown, after } = args;
    const { host, action } = member;
    const own = { parent: this, retainOnDelete: host.retain ?? wanted.spec.retain };
    this.declareLeave = (teardown) => new Leave(`${name}-leave`, teardown, "etcd", host, own);
    const leave = teardown ? [this.declareLeave(teardown)] : [];
    this.joined = new Step(
      `${name}-member`,
      { host, title: [action, "etcd", host.name], needed: hasWork(member), script: () => scripts.forHost(member) },
      { parent: this, dependsOn: [...leave, ...after] },
    );
    this.registerOutputs();
  }
}

/** The members join one at a time, and the control planes wait for `isUp`. Both are empty unless etcd is separate. */
export function declareEtcd(
  run: Run,
  scripts: EtcdScripts,
  teardown: Teardown | undefined,
  after: pulumi.Resource[],
): { members: EtcdHost[]; isUp: Step[] } {
  const { name, parent } = run;
  const { hosts, removed, wiped = [] } = scripts.plan;
  const host = (hosts.find(({ action }) => action !== "hold") ?? hosts[0])?.host;
  if (!host) return { members: [], isUp: [] };
  const members = hosts.map((member) => {
    const args = { wanted: run, member, scripts, teardown, after };
    const declared = new EtcdHost(`${name}-${member.host.name}-etcd`, args, { parent });
    after = [declared.joined];
    return declared;
  });
  const needed = hosts.some(hasWork) || removed.length + wiped.length > 0;
  const rollCall = { host, title: ["roll-call", "etcd"], needed, script: () => scripts.rollCall(host) };
  return { members, isUp: [new Step(`${name}-etcd-roll-call`, rollCall, { parent, dependsOn: after })] };
}
