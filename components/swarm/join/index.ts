import * as pulumi from "@pulumi/pulumi";
import { joinContainer } from "../../../plan/swarm/containers";
import { Step } from "../../runtime/step";
import { containerScript, reportsOnly, type RoleArgs } from "../role";

/** Keeps an engine's address in etcd, where the managers find it. Only the roll call knows whether that worked. */
export class SwarmJoin extends pulumi.ComponentResource {
  readonly step: Step;

  constructor(name: string, args: RoleArgs, opts?: pulumi.ComponentResourceOptions) {
    super("muster:swarm:SwarmJoin", name, {}, opts);
    const { host, layout, needed } = args;
    const script = containerScript("join/join.sh", args, joinContainer(layout, host), {
      REPORT_ONLY: reportsOnly(args),
    });
    this.step = new Step(
      name,
      { host, needed, title: ["swarm-join", host.name], script },
      { parent: this, dependsOn: [...args.after] },
    );
    this.registerOutputs();
  }
}
