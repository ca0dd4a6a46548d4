import fs from "node:fs";
import path from "node:path";
import { MusterError } from "../../config/errors";
import type { Forward, Machine } from "../layout";
import { type Argv, eventually, runDetached, tailOf } from "../processes";
import { hostDir, type LabHost } from "../records";
import { ensureService, stopService } from "../services";
import { GATEWAY, kernelName, keyPath, REGISTRY } from "../settings";
import { endGroup, giveWay, hierarchies, inGroup, isInGroup, kill } from "./cgroups";
import { linkOf, listens, unplug } from "./network";
import { slimmed } from "./slim-boot";

/** The capabilities that would reach past a host to the machine: reboot, clock, modules, raw I/O, kernel log. */
const BOUNDS = "-sys_boot,-sys_time,-sys_module,-sys_rawio,-syslog";
const NAMESPACES = ["--mount", "--uts", "--ipc", "--net", "--pid", "--cgroup"];
const BOOT_SECONDS = 120;

function groupOf({ address }: Machine): string {
  return linkOf(address);
}

/** The PID, on the machine, of the host's process 1, if the host is on. */
function initOf(host: Machine): number | undefined {
  const file = hostDir(host.name, "pid");
  const pid = fs.existsSync(file) ? Number(fs.readFileSync(file, "utf8")) : 0;
  return isInGroup(pid, groupOf(host)) && fs.existsSync(`/proc/${pid}/root`) ? pid : undefined;
}

function boot(host: LabHost): void {
  const script = path.join(__dirname, "../machine/boot.sh");
  const mounts = hierarchies().map(({ mountPoint, type, options }) => `${mountPoint} ${type} ${options}`);
  runDetached(
    inGroup(groupOf(host), ["unshare", ...NAMESPACES, "--kill-child", ...slimmed(host), "bash", script]),
    hostDir(host.name, "boot.log"),
    {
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
    },
  );
  if (host.givesWay) giveWay(groupOf(host), host.slim);
}

async function awaitSshd(host: LabHost): Promise<void> {
  const log = hostDir(host.name, "boot.log");
  const died = (): boolean => fs.existsSync(hostDir(host.name, "pid")) && initOf(host) === undefined;
  const ready = (): boolean => {
    const pid = initOf(host);
    // Until systemd removes /run/nologin, sshd lets in only root.
    return pid !== undefined && listens(pid, host.port) && !fs.existsSync(`/proc/${pid}/root/run/nologin`);
  };
  await eventually(BOOT_SECONDS, () => ready() || died());
  if (ready()) return;
  const cause = died() ? "it stopped while booting" : `sshd did not start within ${BOOT_SECONDS} s`;
  throw new MusterError(
    `${host.name}: ${cause}.\n${tailOf(log)}\nSee ${log}. \`muster lab wipe ${host.name}\` gives it a fresh disk.`,
  );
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
  await unplug(host.address);
  const init = initOf(host);
  if (init !== undefined) kill(init);
  await Promise.all([endGroup(groupOf(host)), stopForwards(host.forwards)]);
  fs.rmSync(hostDir(host.name, "pid"), { force: true });
}

/** The command line that runs `argv` on a host as root, with the host's own limits, and not through sshd. */
export function onHost(host: Machine, argv: Argv): Argv {
  const init = initOf(host);
  if (init === undefined) throw new MusterError(`${host.name}: it is off. Run \`muster lab on ${host.name}\`.`);
  const enter: Argv = ["nsenter", `--target=${init}`, ...NAMESPACES, "--root", "--wd"];
  const confine = ["/usr/bin/setpriv", "--bounding-set", BOUNDS, "--inh-caps", "-all"];
  const login = ["/usr/bin/env", "-i", "-C", "/root", "HOME=/root", "USER=root", `TERM=${process.env.TERM ?? "dumb"}`];
  const search = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
  return inGroup(groupOf(host), [...enter, ...confine, ...login, search, ...argv]);
}
