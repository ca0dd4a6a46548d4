import * as pulumi from "@pulumi/pulumi";
import type { EtcdHostPlan, Wanted } from "../../plan/types";
import { hasWork } from "../../plan/work";
import { Leave } from "../leave";
import { Step } from "../step";
import type { EtcdScripts } from "./scripts";

export interface EtcdHostArgs {
  readonly wanted: Wanted;
  readonly member: EtcdHostPlan;
  readonly scripts: EtcdScripts;
  /** The member before it, since they join one at a time. */
  readonly after: readonly pulumi.Resource[];
}

/** A member of a Kubernetes cluster's separate etcd. Deleting this removes it from its host, with its data. */
export class EtcdHost extends pulumi.ComponentResource {
  /** The command that later steps depend on. */
  readonly joined: pulumi.Resource;

  constructor(name: string, { wanted, member, scripts, after }: EtcdHostArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:EtcdHost", name, {}, opts);
    const { host, action } = member;
    const leave = new Leave(
      `${name}-leave`,
      { host, clusterId: wanted.identity.id, part: "etcd" },
      { parent: this, retainOnDelete: host.retain ?? wanted.spec.retain },
    );
    this.joined = new Step(
      `${name}-member`,
      { host, title: [action, "etcd", host.name], needed: hasWork(member), script: () => scripts.forHost(member) },
      { parent: this, dependsOn: [leave, ...after] },
    );
    this.registerOutputs();
  }
}

/** Gives what the control planes must wait for, which is nothing unless etcd is separate. */
export function declareEtcd(
  name: string,
  wanted: Wanted,
  scripts: EtcdScripts,
  parent: pulumi.Resource,
  before: readonly pulumi.Resource[],
): pulumi.Resource[] {
  const { hosts, leavers } = scripts.plan;
  const lead = (hosts.find(({ action }) => action !== "hold") ?? hosts[0])?.host;
  if (!lead) return [];
  let after = [...before];
  for (const member of hosts) {
    after = [new EtcdHost(`${name}-${member.host.name}-etcd`, { wanted, member, scripts, after }, { parent }).joined];
  }
  const needed = hosts.some(hasWork) || leavers.length > 0;
  const args = { host: lead, title: ["roll-call", "etcd"], needed, script: () => scripts.rollCall(lead) };
  return [new Step(`${name}-etcd-roll-call`, args, { parent, dependsOn: after })];
}
