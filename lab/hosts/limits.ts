import fs from "node:fs";
import os from "node:os";
import { MusterError } from "../../config/errors";
import { SHARE } from "./cgroups";
import { MIB_PER_VM } from "./vm";

/** What each host takes of a machine-wide limit, once it runs a kubelet and a few pods. */
const PER_HOST = {
  "fs.inotify.max_user_instances": 16,
  "fs.inotify.max_user_watches": 1000,
  "kernel.pid_max": 400,
  "kernel.keys.root_maxkeys": 50,
};
const MIB_PER_HOST = 128;
const MIB_FOR_CONTROL_PLANE = 1024;

function readSysctl(key: string): number {
  const file = `/proc/sys/${key.replaceAll(".", "/")}`;
  return fs.existsSync(file) ? Number(fs.readFileSync(file, "utf8")) : Infinity;
}

/** The lab never raises a limit itself: that is for the machine's owner to decide. */
export function checkLimits(hosts: number, { vms = 0, sysctl = readSysctl, memoryBytes = os.totalmem() } = {}): void {
  const problems = Object.entries(PER_HOST).flatMap(([key, each]) => {
    // One share more, for the machine itself.
    const needed = each * (hosts + 1);
    if (sysctl(key) >= needed) return [];
    return [`${key} is ${sysctl(key)}, and ${hosts} hosts need ${needed}. Run: sysctl -w ${key}=${needed}`];
  });
  const allowed = Math.floor((memoryBytes * SHARE) / 2 ** 20);
  const needed = MIB_FOR_CONTROL_PLANE + MIB_PER_HOST * hosts + MIB_PER_VM * vms;
  if (allowed < needed) {
    problems.push(`The lab may use ${allowed} MiB of memory, and ${hosts} hosts need ${needed}. List fewer hosts.`);
  }
  if (problems.length > 0) throw new MusterError(problems);
}
