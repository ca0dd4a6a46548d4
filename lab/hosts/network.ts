import fs from "node:fs";
import path from "node:path";
import { type Argv, run } from "../processes";
import { GATEWAY, kernelName } from "../settings";

function namespaceFile(): string {
  return `/run/netns/${kernelName()}`;
}

export async function ensureNetwork(): Promise<void> {
  await run(["sh", path.join(__dirname, "../machine/network.sh")], { NETNS: kernelName(), GATEWAY });
}

export async function removeNetwork(): Promise<void> {
  if (fs.existsSync(namespaceFile())) await run(["ip", "netns", "delete", kernelName()]);
}

/** The command line that runs `argv` on the lab's network. */
export function onNetwork(argv: Argv): Argv {
  return ["nsenter", `--net=${namespaceFile()}`, "--", ...argv];
}

/** The name of the bridge's port for the host at an address. */
export function linkOf(address: string): string {
  return `host${address.split(".")[3]}`;
}

/** The kernel would drop the link with the host's namespace, but only some time later. */
export async function unplug(address: string): Promise<void> {
  await run(["ip", "-n", kernelName(), "link", "delete", linkOf(address)]).catch(() => "it was gone already");
}

/** Whether anything listens on a TCP port, in the network namespace of a process. It makes no connection. */
export function listens(pid: number, port: number): boolean {
  const listener = new RegExp(`:${port.toString(16).padStart(4, "0")} 0+:0000 0A `, "i");
  try {
    return ["tcp", "tcp6"].some((table) => listener.test(fs.readFileSync(`/proc/${pid}/net/${table}`, "utf8")));
  } catch {
    return false;
  }
}
