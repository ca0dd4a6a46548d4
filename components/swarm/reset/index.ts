import { namesOf } from "../../../plan/words";
import { declareScript } from "../../../ssh/script";
import type { Members } from "../../runtime/removal/teardown";
import type { SwarmRun } from "../role";

const forgetScript = declareScript<{ NAMES: string[]; ETCD: string[]; TIMEOUT: number }>(__dirname, "forget.sh");

export function swarmMembers({ layout, plan }: SwarmRun): Members {
  const { hosts, etcdAddresses: ETCD, settings } = layout;
  const script = forgetScript({ NAMES: namesOf(plan.resets), ETCD, TIMEOUT: settings.timeouts.ready });
  return {
    groups: [{ part: "swarm", hosts, contacts: plan.contacts, peers: ETCD }],
    readers: new Map(layout.etcd.map((host) => [host.name, layout.etcdAddress(host)])),
    resets: plan.resets,
    forget: { host: plan.manager, script },
  };
}
