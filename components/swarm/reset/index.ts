/** What removals need to know of a Swarm. */
import { join } from "node:path";
import type { Plan } from "../../../plan/swarm";
import type { Layout } from "../../../survey/swarm/layout";
import type { RemovalArgs } from "../../runtime/removal/removal";
import type { TeardownArgs } from "../../runtime/removal/teardown";

export function swarmTeardown(wanted: TeardownArgs["wanted"], layout: Layout, { contacts }: Plan): TeardownArgs {
  return {
    wanted,
    groups: [{ part: "swarm", hosts: layout.hosts, contacts, peers: layout.etcdAddresses }],
    readers: new Map(layout.etcd.map((host) => [host.name, layout.etcdAddress(host)])),
  };
}

export function forgetInSwarm(layout: Layout, { manager }: Plan): RemovalArgs["forget"] {
  return (resets) => {
    const values = {
      NAMES: resets.map(({ name }) => name),
      ETCD: layout.etcdAddresses,
      TIMEOUT: layout.settings.timeouts.ready,
    };
    return { host: manager, script: { file: join(__dirname, "forget.sh"), deadline: 900, values } };
  };
}
