import fs from "node:fs";
import path from "node:path";
import { dump } from "js-yaml";
import { MusterError } from "../config/errors";
import { whyLabCannotRun } from "./can-run";
import { endGroup, ensureLabCgroup } from "./hosts/cgroups";
import { ensureNetwork, removeNetwork } from "./hosts/network";
import { requirePrograms } from "./prerequisites";
import { run } from "./processes";
import { keyPath, stateDir } from "./settings";
import { SITE_DEFAULTS } from "./site-defaults";

export function requireLabCanRun(): void {
  const why = whyLabCannotRun();
  if (why) throw new MusterError(`The lab cannot run here: ${why}.`);
}

/** Makes what a lab has even with no host: its folder, key, site defaults, cgroup and network. */
export async function ensureFoundation(): Promise<void> {
  await requirePrograms(["ip", "ssh-keygen"]);
  // Private, because hosts' disks hold set-uid programs.
  fs.mkdirSync(path.dirname(keyPath()), { recursive: true, mode: 0o700 });
  if (!fs.existsSync(keyPath())) {
    await run(["ssh-keygen", "-q", "-t", "rsa", "-b", "2048", "-N", "", "-C", "muster-lab", "-f", keyPath()]);
  }
  // Renamed into place, since another command may be reading it.
  fs.writeFileSync(stateDir(`defaults.${process.pid}`), dump(SITE_DEFAULTS));
  fs.renameSync(stateDir(`defaults.${process.pid}`), stateDir("defaults.yaml"));
  await ensureLabCgroup();
  await ensureNetwork();
}

/** Removes the lab with its hosts and its Pulumi state. The cache stays. */
export async function down(): Promise<void> {
  requireLabCanRun();
  // A host's mounts are in its own namespace, and go with its last process.
  await endGroup(".");
  await removeNetwork();
  await fs.promises.rm(stateDir(), { recursive: true, force: true });
}
