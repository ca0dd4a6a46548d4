import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import type { Part } from "../../../plan/membership/types";
import type { Target } from "../../../ssh/script";
import type { Teardown } from "./teardown";

/** What a stack's state holds for each host, and every later release must read. */
export interface LeavePayload {
  /** 1 is from a state with no `Teardown`, where a destroy has only this to reset the host, and so it asks nobody. */
  readonly format: 1 | 2;
  readonly host: Target;
  readonly clusterId: string;
  /** Which of the host's marks it concerns. */
  readonly part: Part;
  /** Where the host can ask whether its cluster has let it go. */
  readonly peers?: readonly string[];
}

export interface LeaveArgs extends Pick<LeavePayload, "host" | "part"> {
  readonly teardown: Teardown;
}

/**
 * When it is deleted, it resets a host that its cluster has let go. It ignores no change, so it still has the login of a
 * host whose line is gone. It is a local command because a remote one could never be deleted once its host is gone.
 */
export class Leave extends local.Command {
  constructor(name: string, { host, part, teardown }: LeaveArgs, opts: pulumi.CustomResourceOptions) {
    const payload: LeavePayload = {
      format: 2,
      part,
      clusterId: teardown.clusterId,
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
