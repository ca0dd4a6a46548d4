import * as pulumi from "@pulumi/pulumi";
import type { EtcdPlan } from "../../../plan/swarm";
import { etcdContainer } from "../../../plan/swarm/containers";
import { Step } from "../../runtime/step";
import { containerScript, type RoleArgs } from "../role";

export interface EtcdMemberArgs extends RoleArgs {
  readonly etcd: EtcdPlan;
}

/** One member of the Swarm's etcd, with its data on the host. Members must be declared to run in turn. */
export class EtcdMember extends pulumi.ComponentResource {
  readonly step: Step;

  constructor(name: string, args: EtcdMemberArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:swarm:EtcdMember", name, {}, opts);
    const { host, layout, needed, etcd } = args;
    const script = containerScript("etcd/etcd-member.sh", args, etcdContainer(layout, host), {
      MEMBER: etcd.names.get(host.name),
      FOUNDER: etcd.founder === host,
      ADDRESS: layout.etcdAddress(host),
      PEER_URL: layout.peerUrl(host),
      ETCD: etcd.addresses,
      PEERS: layout.etcd.map((member) => layout.peerUrl(member)),
    });
    this.step = new Step(
      name,
      { host, needed, title: ["run-etcd", host.name], script },
      { parent: this, dependsOn: [...args.after] },
    );
    this.registerOutputs();
  }
}
