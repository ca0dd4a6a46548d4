import type * as pulumi from "@pulumi/pulumi";
import { managerContainer } from "../../../plan/swarm/containers";
import { declareScript } from "../../../ssh/script";
import { type ContainerInputs, containerValues, DEADLINE, HostRole, type RoleArgs } from "../role";

const script = declareScript<ContainerInputs & { ADDRESS: string }>(__dirname, "manager.sh", DEADLINE);

/** A manager. Several of them elect a primary through etcd. */
export class SwarmManager extends HostRole {
  constructor(name: string, args: RoleArgs, opts?: pulumi.ComponentResourceOptions) {
    const { host, layout } = args;
    const values = { ...containerValues(args, managerContainer(layout, host)), ADDRESS: layout.managerAddress(host) };
    super(["SwarmManager", "swarm-manage"], name, args, script(values), opts);
  }
}
