import fs from "node:fs";
import { MusterError } from "../../config/errors";
import { ensureFoundation, requireLabCanRun } from "../foundation";
import type { Argv } from "../processes";
import { hostDir, hostNamed, type LabHost, saveHost } from "../records";
import { onHost, powerOff, powerOn, restart } from "./power";

function find(name: string): LabHost {
  requireLabCanRun();
  return hostNamed(name);
}

/** Cuts a host's power. Its disk stays. */
export async function off(name: string): Promise<void> {
  const host = find(name);
  saveHost({ ...host, switchedOff: true });
  await powerOff(host);
}

/** Boots a host, and resolves once its sshd listens. */
export async function on(name: string, given: Pick<LabHost, "kernelArgs"> = {}): Promise<void> {
  const found = find(name);
  if (given.kernelArgs !== undefined && !(found.vm && found.switchedOff)) {
    const remedy = found.vm ? `Run \`muster lab off ${name}\` first` : "Boot one with `muster lab up --vm`";
    throw new MusterError(`${name}: --kernel-args is for a virtual machine that is off. ${remedy}.`);
  }
  const host = { ...found, ...given, switchedOff: false };
  saveHost(host);
  await ensureFoundation();
  await powerOn(host);
}

/** Reboots a host cleanly, and resolves once its sshd listens again. */
export async function reboot(name: string): Promise<void> {
  await restart(find(name));
}

/** Boots a host from a fresh disk of the kind that it first had. Its SSH host keys stay. */
export async function wipe(name: string): Promise<void> {
  await off(name);
  await fs.promises.rm(hostDir(name, "disk"), { recursive: true, force: true });
  await on(name, find(name).vm ? { kernelArgs: "" } : {});
}

/** The command line of `lab ssh`. As with ssh, the words make one shell command, and none gives a login shell. */
export function sshCommand(name: string, words: readonly string[]): Argv {
  return onHost(find(name), words.length > 0 ? ["bash", "-c", words.join(" ")] : ["bash", "--login"]);
}
