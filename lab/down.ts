import fs from "node:fs";
import { requireLabCanRun } from "./foundation";
import { endGroup } from "./hosts/cgroups";
import { removeNetwork } from "./hosts/network";
import { stateDir } from "./settings";

/** Removes the lab with its hosts and its Pulumi state. The cache stays. */
export async function down(): Promise<void> {
  requireLabCanRun();
  // A host's mounts are in its own namespace, and go with its last process.
  await endGroup(".");
  await removeNetwork();
  await fs.promises.rm(stateDir(), { recursive: true, force: true });
}
