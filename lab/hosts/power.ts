import fs from "node:fs";
import path from "node:path";
import { MusterError } from "../../config/errors";
import type { Forward, Machine } from "../layout";
import { type Argv, eventually, run, runDetached, tailOf } from "../processes";
import { hostDir, type LabHost } from "../records";
import { ensureService, stopService } from "../services";
import { CHECKOUT, GATEWAY, kernelName, keyPath, labName, REGISTRY } from "../settings";
import { endGroup, giveWay, hierarchies, inGroup, isInGroup, kill } from "./cgroups";
import { linkOf, listens, unplug } from "./network";
import { slimmed } from "./slim-boot";
import { onVm, vmCommand } from "./vm";

/** The capabilities that would reach past a host to the machine: reboot, clock, modules, raw I/O, kernel log. */
const BOUNDS = "-sys_boot,-sys_time,-sys_module,-sys_rawio,-syslog";
const NAMESPACES = ["--mount", "--uts", "--ipc", "--net", "--pid", "--cgroup"];
const BOOT_SECONDS = 120;
const VM_BOOT_SECONDS = 600;

function groupOf({ address }: Machine): string {
  return linkOf(address);
}

/** The PID, on the machine, of the host's process 1 or its QEMU, if the host is on. */
function initOf(host: Machine): number | undefined {
  const file = hostDir(host.name, "pid");
  const pid = fs.existsSync(file) ? Number(fs.readFileSync(file, "utf8")) : 0;
  return isInGroup(pid, groupOf(host)) && fs.existsSync(`/proc/${pid}/root`) ? pid : undefined;
}

function rebootSign({ name }: Machine): string {
  return hostDir(name, "disk/upper/.rebooting");
}

function bootCommand(host: LabHost): Argv {
  if (host.vm) return inGroup(groupOf(host), vmCommand(host));
  const script = (name: string): string => path.join(__dirname, "../machine", name);
  const own: Argv = ["unshare", ...NAMESPACES, "--kill-child", ...slimmed(host), "bash", script("boot.sh")];
  // In a group of its own, since a boot ends all that is left in the host's.
  return inGroup("reboots", ["sh", script("watch-reboot.sh"), ...inGroup(groupOf(host), own)]);
}

function boot(host: LabHost): void {
  const mounts = hierarchies().map(({ mountPoint, type, options }) => `${mountPoint} ${type} ${options}`);
  runDetached(bootCommand(host), hostDir(host.name, "boot.log"), {
    NAME: host.name,
    DIR: hostDir(host.name),
    LAYERS: host.layers.join(":"),
    ADDRESS: host.address,
    LINK: linkOf(host.address),
    NETNS: kernelName(),
    SSH_USER: host.user,
    SSH_PORT: String(host.port),
    PUBLIC_KEY: `${keyPath()}.pub`,
    CGROUP_MOUNTS: mounts.join("\n"),
    GATEWAY,
    REGISTRY,
    BOUNDS,
    REBOOT_SIGN: rebootSign(host),
    NODE: process.execPath,
    MUSTER: path.join(CHECKOUT, "cli/muster.js"),
    MUSTER_LAB: labName(),
  });
  // An emulated worker needs all the time that it can get.
  if (host.givesWay && !host.vm) giveWay(groupOf(host), host.slim);
}

/** The ID of the host's present boot, once anyone can log in. Until systemd removes /run/nologin, only root can. */
async function bootOf(host: LabHost): Promise<string | undefined> {
  const pid = initOf(host);
  if (pid === undefined || !(host.vm || listens(pid, host.port))) return undefined;
  const ask = "test ! -e /run/nologin && cat /proc/sys/kernel/random/boot_id";
  return run(onHost(host, ["sh", "-c", ask])).catch(() => undefined);
}

/** Waits for a boot other than the `former`. */
async function awaitSshd(host: LabHost, former?: string): Promise<void> {
  const log = hostDir(host.name, "boot.log");
  const seconds = (host.vm ? VM_BOOT_SECONDS : BOOT_SECONDS) * (former ? 2 : 1);
  const died = (): boolean => !former && fs.existsSync(hostDir(host.name, "pid")) && initOf(host) === undefined;
  const ready = async (): Promise<boolean> => ![undefined, former].includes(await bootOf(host));
  if ((await eventually(seconds, async () => died() || (await ready()))) && !died()) return;
  const cause = died() ? "it stopped while booting" : `sshd did not start within ${seconds} s`;
  throw new MusterError(
    `${host.name}: ${cause}.\n${tailOf(log)}\nSee ${log}. \`muster lab wipe ${host.name}\` gives it a fresh disk.`,
  );
}

/** Has the host shut down cleanly and boot again, as `reboot` on it does. */
export async function restart(host: LabHost): Promise<void> {
  const former = await run(onHost(host, ["cat", "/proc/sys/kernel/random/boot_id"]));
  await run(onHost(host, ["systemd-run", "--quiet", "--on-active=1", "--timer-property=AccuracySec=1", "reboot"]));
  await awaitSshd(host, former);
}

function serviceOf({ address, port }: Forward): string {
  return `forward-${address}-${port}`;
}

export async function stopForwards(forwards: readonly Forward[]): Promise<void> {
  await Promise.all(forwards.map((forward) => stopService(serviceOf(forward))));
}

/** Resolves once sshd listens. A host that is on already is left running. */
export async function powerOn(host: LabHost): Promise<void> {
  if (initOf(host) === undefined) {
    // A host that shut itself down leaves its cgroup behind.
    await powerOff(host);
    boot(host);
    await awaitSshd(host);
  }
  for (const forward of host.forwards) {
    await ensureService(serviceOf(forward), forward.port, [
      "socat",
      `TCP4-LISTEN:${forward.port},bind=${forward.address},fork,reuseaddr,nodelay,backlog=128`,
      `TCP4:${host.address}:${forward.to},nodelay`,
    ]);
  }
}

/** Cuts the power: no process of the host gets to shut down cleanly. */
export async function powerOff(host: Machine): Promise<void> {
  fs.rmSync(rebootSign(host), { force: true });
  await unplug(host.address);
  const init = initOf(host);
  if (init !== undefined) kill(init);
  await Promise.all([endGroup(groupOf(host)), stopForwards(host.forwards)]);
  fs.rmSync(hostDir(host.name, "pid"), { force: true });
}

/** The command line that runs `argv` on a host as root, with the host's own limits. */
export function onHost(host: LabHost, argv: Argv): Argv {
  const init = initOf(host);
  if (init === undefined) throw new MusterError(`${host.name}: it is off. Run \`muster lab on ${host.name}\`.`);
  if (host.vm) return onVm(host, argv);
  const enter: Argv = ["nsenter", `--target=${init}`, ...NAMESPACES, "--root", "--wd"];
  const confine = ["/usr/bin/setpriv", "--bounding-set", BOUNDS, "--inh-caps", "-all"];
  const login = ["/usr/bin/env", "-i", "-C", "/root", "HOME=/root", "USER=root", `TERM=${process.env.TERM ?? "dumb"}`];
  const search = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
  return inGroup(groupOf(host), [...enter, ...confine, ...login, search, ...argv]);
}
