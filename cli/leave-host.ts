/** The delete of a `Leave` resource: resets the host that standard input names. */
import { join } from "node:path";
import { json } from "node:stream/consumers";
import type { LeaveOrder } from "../components/leave";
import { MusterError } from "../config/errors";
import { describeHost } from "../config/spec";
import { UnreachableError } from "../ssh/dial";
import { HostKeyError } from "../ssh/host-key";
import { run } from "../ssh/run";

const SCRIPTS = { kubernetes: "reset.sh", etcd: "etcd/reset.sh", swarm: "swarm/reset.sh" };

async function leave({ format, part, clusterId, host }: LeaveOrder): Promise<string> {
  const who = describeHost(host);
  if (format !== 1) throw new MusterError(`${who}: was declared by a newer Muster. Upgrade Muster.`);
  const file = join(__dirname, "../components", SCRIPTS[part]);
  try {
    const { stranger } = await run(host, { file, values: { CLUSTER_ID: clusterId, NAME: host.name }, deadline: 900 });
    return stranger ? `warning: ${who}: left alone, since ${stranger}.` : `${who}: is clean.`;
  } catch (error) {
    if (error instanceof UnreachableError) return `warning: ${who}: is unreachable, so it was not wiped.`;
    if (error instanceof HostKeyError && error.hop === "host") {
      return `warning: ${who}: left alone, since its host key has changed. It was reinstalled, or another machine has its address.`;
    }
    if (!(error instanceof MusterError)) throw error;
    throw new MusterError(
      `${error.message}\nIt was not reset. It is reached with the ssh settings of the last pulumi up that listed it: if those changed, list it again, run pulumi up, and then remove it.`,
    );
  }
}

json(process.stdin)
  .then((order) => leave(order as LeaveOrder))
  .then(console.log, (error: unknown) => {
    console.error(error instanceof MusterError ? error.message : error);
    process.exitCode = 1;
  });
