import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import type { Part } from "../../../plan/membership/types";
import type { Target } from "../../../ssh/script";
import type { Teardown } from "./teardown";

/** What a stack's state holds for each host, and every later release must read. */
export interface LeavePayload {
  /** 1 is from a state with no `Teardown`. There a destroy relies on this, so it resets without asking the cluster. */
  readonly format: 1 | 2;
  readonly host: Target;
  readonly clusterId: string;
  /** Which of the host's marks it concerns. */
  readonly part: Part;
  /** Where the host can ask whether its cluster has removed it. */
  readonly peers?: readonly string[];
}

/**
 * Deleting it resets a host that its cluster has removed. It ignores no change, so it has the latest login of a host
 * that is no longer listed. It is a local command because a remote one could never be deleted once its host is gone.
 */
export class Leave extends local.Command {
  constructor(name: string, teardown: Teardown, part: Part, host: Target, opts: pulumi.CustomResourceOptions) {
    const payload: LeavePayload = {
      format: 2,
      part,
      clusterId: teardown.context.identity.id,
      host: { name: host.name, address: host.address, ssh: host.ssh },
      peers: teardown.peersOf(part),
    };
    super(
      name,
      {
        // Found by the package's name from the project's folder, so the state holds no path of one machine.
        interpreter: ["node", "-e"],
        delete: "require('pulumi-muster/leave')",
        stdin: pulumi.secret(JSON.stringify(payload)),
        addPreviousOutputInEnv: false,
      },
      pulumi.mergeOptions(opts, { dependsOn: [teardown.reset], deletedWith: teardown.reset }),
    );
  }
}
