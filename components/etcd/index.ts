import * as pulumi from "@pulumi/pulumi";
import type { EtcdHostPlan, Wanted } from "../../plan/kubernetes/types";
import { hasWork } from "../../plan/kubernetes/work";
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
  /** The member before it, since they join one at a time. */
  readonly after: readonly pulumi.Resource[];
}

/** A member of a Kubernetes cluster's separate etcd. Deleting this wipes it, if the other members have let it go. */
export class EtcdHost extends pulumi.ComponentResource {
  /** The command that later steps depend on. */
  readonly joined: Step;
  /** To be called once the cluster's roll call is declared. */
  readonly takeCharge: (teardown: Teardown) => void;

  constructor(
    name: string,
    { wanted, member, scripts, teardown, after }: EtcdHostArgs,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    super("muster:index:EtcdHost", name, {}, opts);
    const { host, action } = member;
    const declareLeave = (teardown: Teardown): Leave =>
      new Leave(
        `${name}-leave`,
        { host, part: "etcd", teardown },
        { parent: this, retainOnDelete: host.retain ?? wanted.spec.retain },
      );
    const leave = teardown ? [declareLeave(teardown)] : [];
    this.takeCharge = (late) => void (teardown ?? declareLeave(late));
    this.joined = new Step(
      `${name}-member`,
      { host, title: [action, "etcd", host.name], needed: hasWork(member), script: () => scripts.forHost(member) },
      { parent: this, dependsOn: [...leave, ...after] },
    );
    this.registerOutputs();
  }
}

/** `isUp` is what the control planes must wait for. Both are empty unless etcd is separate. */
export function declareEtcd(
  name: string,
  { after: before, ...args }: Omit<EtcdHostArgs, "member">,
  parent: pulumi.Resource,
): { members: EtcdHost[]; isUp: Step[] } {
  const { hosts, removed, wiped = [] } = args.scripts.plan;
  const primary = (hosts.find(({ action }) => action !== "hold") ?? hosts[0])?.host;
  if (!primary) return { members: [], isUp: [] };
  const members: EtcdHost[] = [];
  const after = (): pulumi.Resource[] =>
    members.length > 0 ? members.slice(-1).map(({ joined }) => joined) : [...before];
  for (const member of hosts) {
    members.push(new EtcdHost(`${name}-${member.host.name}-etcd`, { ...args, member, after: after() }, { parent }));
  }
  const needed = hosts.some(hasWork) || removed.length + wiped.length > 0;
  const rollCall = {
    host: primary,
    title: ["roll-call", "etcd"],
    needed,
    script: () => args.scripts.rollCall(primary),
  };
  return { members, isUp: [new Step(`${name}-etcd-roll-call`, rollCall, { parent, dependsOn: after() })] };
}
