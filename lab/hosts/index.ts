import fs from "node:fs";
import { ensureFoundation, requireLabCanRun } from "../foundation";
import type { Argv } from "../processes";
import { hostDir, hostNamed, type LabHost, saveHost } from "../records";
import { onHost, powerOff, powerOn } from "./power";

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
export async function on(name: string): Promise<void> {
  const host = find(name);
  saveHost({ ...host, switchedOff: false });
  await ensureFoundation();
  await powerOn(host);
}

/** Boots a host from a fresh disk of the kind that it first had. Its SSH host keys stay. */
export async function wipe(name: string): Promise<void> {
  await off(name);
  await fs.promises.rm(hostDir(name, "disk"), { recursive: true, force: true });
  await on(name);
}

/** The command line of `lab ssh`. As with ssh, the words make one shell command, and none gives a login shell. */
export function sshCommand(name: string, words: readonly string[]): Argv {
  return onHost(find(name), words.length > 0 ? ["bash", "-c", words.join(" ")] : ["bash", "--login"]);
}
