import type * as pulumi from "@pulumi/pulumi";
import { joinContainer } from "../../../plan/swarm/containers";
import { declareScript } from "../../../ssh/script";
import { type ContainerInputs, containerValues, DEADLINE, HostRole, reportsOnly, type RoleArgs } from "../role";

const script = declareScript<ContainerInputs & { REPORT_ONLY: boolean }>(__dirname, "join.sh", DEADLINE);

/** Registers an engine in etcd, for the managers. Only the roll call knows whether that worked. */
export class SwarmJoin extends HostRole {
  constructor(name: string, args: RoleArgs, opts?: pulumi.ComponentResourceOptions) {
    const values = { ...containerValues(args, joinContainer(args.layout, args.host)), REPORT_ONLY: reportsOnly(args) };
    super(["SwarmJoin", "swarm-join"], name, args, script(values), opts);
  }
}
