import * as pulumi from "@pulumi/pulumi";
import { managerContainer } from "../../../plan/swarm/containers";
import { Step } from "../../runtime/step";
import { containerScript, type RoleArgs } from "../role";

/** A manager, which serves Docker's API for the whole Swarm. Several of them elect a primary through etcd. */
export class SwarmManager extends pulumi.ComponentResource {
  readonly step: Step;

  constructor(name: string, args: RoleArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:swarm:SwarmManager", name, {}, opts);
    const { host, layout, needed } = args;
    const script = containerScript("manager/manager.sh", args, managerContainer(layout, host), {
      ADDRESS: layout.managerAddress(host),
    });
    this.step = new Step(
      name,
      { host, needed, title: ["swarm-manage", host.name], script },
      { parent: this, dependsOn: [...args.after] },
    );
    this.registerOutputs();
  }
}
