/** What removals need to know of a Swarm. */
import type { Plan } from "../../../plan/swarm/types";
import { namesOf } from "../../../plan/words";
import { declareScript } from "../../../ssh/script";
import type { Layout } from "../../../survey/swarm/layout";
import type { RemovalArgs, ResetFact, ResetInputs } from "../../runtime/removal/removal";
import type { TeardownArgs } from "../../runtime/removal/teardown";

export function swarmTeardown(wanted: TeardownArgs["wanted"], layout: Layout, { contacts }: Plan): TeardownArgs {
  return {
    wanted,
    groups: [{ part: "swarm", hosts: layout.hosts, contacts, peers: layout.etcdAddresses }],
    readers: new Map(layout.etcd.map((host) => [host.name, layout.etcdAddress(host)])),
  };
}

const forgetScript = declareScript<{ NAMES: string[]; ETCD: string[]; TIMEOUT: number }>(__dirname, "forget.sh");

export function forgetInSwarm({ etcdAddresses: ETCD, settings }: Layout, { manager }: Plan): RemovalArgs["forget"] {
  return (resets) => ({
    host: manager,
    script: forgetScript({ NAMES: namesOf(resets), ETCD, TIMEOUT: settings.timeouts.ready }),
  });
}

export const resetSwarmScript = declareScript<ResetInputs, ResetFact>(__dirname, "reset.sh");
