import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { MusterError } from "../../config/errors";
import { type Argv, eventually } from "../processes";
import { kernelName, stateDir } from "../settings";
import { type Hierarchy, parseHierarchies } from "./hierarchies";

// Every process of the lab is in a named group under the lab's own cgroup. That is how the lab knows what it may end.

/** The part of the machine's memory and process IDs that the lab as a whole may take. */
export const SHARE = 0.75;
/** What a kubelet needs under cgroup v2. */
const V2_CONTROLLERS = ["cpu", "cpuset", "memory", "pids"];

function read(...parts: string[]): string {
  try {
    return fs.readFileSync(path.join(...parts), "utf8").trim();
  } catch {
    // A cgroup may go at any moment, and each version lacks the other's files.
    return "";
  }
}

function writeIfPresent(folder: string, file: string, value: string | number): void {
  if (fs.existsSync(path.join(folder, file))) fs.writeFileSync(path.join(folder, file), String(value));
}

export function hierarchies(): Hierarchy[] {
  return parseHierarchies(read("/proc/self/mountinfo"), read("/proc/self/cgroup"));
}

/** The lab's folder in each hierarchy. Recorded, because later commands may come from other cgroups. */
function labFolders(): string[] {
  return read(stateDir("cgroups")).split("\n").filter(Boolean);
}

function foldersOf(group: string): string[] {
  return labFolders().map((folder) => path.join(folder, group));
}

function makeFolder(folder: string): void {
  if (fs.existsSync(folder)) return;
  fs.mkdirSync(folder, { recursive: true });
  // Under v1 a new cpuset is empty, and takes no process.
  for (const file of ["cpuset.cpus", "cpuset.mems"]) {
    const inherited = read(folder, "..", file);
    if (inherited) writeIfPresent(folder, file, inherited);
  }
}

function delegate(folder: string, controllers: readonly string[]): void {
  fs.writeFileSync(path.join(folder, "cgroup.subtree_control"), controllers.map((name) => `+${name}`).join(" "));
}

/** Under v2 a cgroup that holds processes cannot give controllers to children, so this is the nearest that can. */
function v2Parent({ own, mountPoint }: Hierarchy): string {
  for (let folder = own; folder.startsWith(mountPoint); folder = path.dirname(folder)) {
    const given = read(folder, "cgroup.subtree_control").split(" ");
    if (V2_CONTROLLERS.every((name) => given.includes(name))) return folder;
  }
  try {
    delegate(mountPoint, V2_CONTROLLERS);
    return mountPoint;
  } catch {
    throw new MusterError(
      `${mountPoint}: cannot enable the controllers ${V2_CONTROLLERS.join(", ")}, which hosts need. ` +
        "In a container, first move its processes to a child cgroup.",
    );
  }
}

export async function ensureLabCgroup(): Promise<void> {
  if (labFolders().length > 0 && labFolders().every((folder) => fs.existsSync(folder))) return;
  await endGroup(".");
  const all = hierarchies();
  const pureV2 = all.every(({ type }) => type === "cgroup2");
  const folders = all.map((hierarchy) => path.join(pureV2 ? v2Parent(hierarchy) : hierarchy.own, kernelName()));
  fs.writeFileSync(stateDir("cgroups"), folders.join("\n"));
  for (const folder of folders) {
    makeFolder(folder);
    if (pureV2) delegate(folder, read(folder, "cgroup.controllers").split(" "));
    for (const file of ["memory.max", "memory.limit_in_bytes"]) {
      writeIfPresent(folder, file, Math.floor(os.totalmem() * SHARE));
    }
    writeIfPresent(folder, "pids.max", Math.floor(Number(read("/proc/sys/kernel/pid_max")) * SHARE));
  }
}

/** The command line that runs `argv` in a group, which is made if need be. */
export function inGroup(group: string, argv: Argv): Argv {
  const folders = foldersOf(group).map((folder) => {
    makeFolder(folder);
    // Where a host's systemd has made children, only a leaf may take a process.
    return fs.existsSync(path.join(folder, "init.scope")) ? path.join(folder, "init.scope") : folder;
  });
  return ["sh", path.join(__dirname, "../machine/join-cgroups.sh"), ...folders, "--", ...argv];
}

/** Under load, the group gets a sixteenth of another's CPU time, or with `wholly` almost none. */
export function giveWay(group: string, wholly = false): void {
  for (const folder of foldersOf(group)) {
    // An idle group takes no weight.
    if (read(folder, "cpu.idle") === "1") continue;
    writeIfPresent(folder, "cpu.shares", 64);
    writeIfPresent(folder, "cpu.weight", 6);
    if (wholly) writeIfPresent(folder, "cpu.idle", 1);
  }
}

/** A folder and all below it, deepest first. */
function treeOf(folder: string): string[] {
  try {
    const children = fs.readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
    return [...children.flatMap(({ name }) => treeOf(path.join(folder, name))), folder];
  } catch {
    return [];
  }
}

export function processesOf(group: string): number[] {
  // Each process is in every hierarchy, so any one will do.
  const folder = foldersOf(group).find((each) => fs.existsSync(each));
  const listed = (folder ? treeOf(folder) : []).flatMap((each) => read(each, "cgroup.procs").split("\n"));
  return listed.map(Number).filter((pid) => pid > 0);
}

export function isInGroup(pid: number, group: string): boolean {
  return read(`/proc/${pid}/cgroup`)
    .split("\n")
    .some((line) => `${line}/`.includes(`/${kernelName()}/${group}/`));
}

export function kill(pid: number): void {
  try {
    process.kill(pid, "SIGKILL");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
  }
}

/** Kills a group's processes and removes it. "." is the whole lab. */
export async function endGroup(group: string): Promise<void> {
  const gone = await eventually(60, () => {
    processesOf(group).forEach(kill);
    // Under v1 a frozen process does not die, and runc freezes a container while it sets its limits.
    for (const folder of foldersOf(group).flatMap(treeOf))
      if (/^FR/.test(read(folder, "freezer.state"))) writeIfPresent(folder, "freezer.state", "THAWED");
    try {
      for (const folder of foldersOf(group).flatMap(treeOf)) fs.rmdirSync(folder);
      return true;
    } catch {
      return false;
    }
  });
  if (!gone) {
    throw new MusterError(
      `${foldersOf(group)[0]}: still in use a minute after its processes were killed ` +
        `(left: ${processesOf(group).join(", ") || "none"}). Look for a hung disk, then rerun.`,
    );
  }
}
