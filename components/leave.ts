import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import type { Target } from "../ssh/script";

export interface LeaveArgs {
  readonly host: Target;
  readonly clusterId: string;
  /** Which of the host's marks it concerns. */
  readonly part: "kubernetes" | "etcd" | "swarm";
}

/** What a stack's state holds for each host, and every later release must read. */
export interface LeaveOrder extends LeaveArgs {
  readonly format: 1;
}

/**
 * Resets a host when it is deleted, and does nothing else. It is a local command because a remote one could never be
 * deleted once its host is gone. It ignores no change, so it always holds the current credentials.
 */
export class Leave extends local.Command {
  constructor(name: string, { host, clusterId, part }: LeaveArgs, opts: pulumi.CustomResourceOptions) {
    const order: LeaveOrder = {
      format: 1,
      part,
      clusterId,
      host: { name: host.name, address: host.address, ssh: host.ssh },
    };
    super(
      name,
      {
        // Found by the package's name from the project's folder, so the state holds no path of one machine.
        interpreter: ["node", "-e"],
        delete: "require('pulumi-muster/leave')",
        stdin: pulumi.secret(JSON.stringify(order)),
        addPreviousOutputInEnv: false,
      },
      opts,
    );
  }
}
