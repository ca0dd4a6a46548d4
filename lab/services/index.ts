import fs from "node:fs";
import { MusterError } from "../../config/errors";
import { requireLabCanRun } from "../foundation";
import { endGroup, inGroup, processesOf } from "../hosts/cgroups";
import { listens, onNetwork } from "../hosts/network";
import { type Argv, eventually, runDetached, tailOf } from "../processes";
import { stateDir } from "../settings";

/** Starts a server on the lab's network unless it runs already, and waits until it listens. */
export async function ensureService(name: string, port: number, argv: Argv): Promise<void> {
  const group = `service-${name}`;
  const log = stateDir("logs", `${name}.log`);
  if (processesOf(group).length > 0) return;
  fs.mkdirSync(stateDir("logs"), { recursive: true });
  runDetached(inGroup(group, onNetwork(argv)), log);
  // Until it has entered the lab's namespace, a process would show the machine's own listeners.
  const ready = (pid: number): boolean => !isStarting(pid) && listens(pid, port);
  if (!(await eventually(60, () => processesOf(group).some(ready)))) {
    await stopService(name);
    throw new MusterError(`The lab's ${name} did not start on port ${port}:\n${tailOf(log)}\nSee ${log}, then rerun.`);
  }
}

function isStarting(pid: number): boolean {
  try {
    return fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("nsenter\0");
  } catch {
    return true;
  }
}

export async function offline(): Promise<void> {
  requireLabCanRun();
  await Promise.all(["mirror", "registry"].map(stopService));
}

export function stopService(name: string): Promise<void> {
  return endGroup(`service-${name}`);
}
