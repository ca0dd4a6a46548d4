import type { HostSpec } from "../config/spec";
import type { Facts, Target } from "../ssh/script";

/** Answers a survey as blank hosts that are fit for any role would, and logs in nowhere. */
export async function blankHosts(host: Target): Promise<Facts> {
  const forSwarm = { systemd: "yes", dockerSource: "yes" };
  const own = { "machine-id": host.name, addresses: (host as Partial<HostSpec>).internalAddress };
  const time = String(Math.round(Date.now() / 1000));
  return { ...own, ...forSwarm, time, machine: "x86_64", "free-mib": "Infinity", traits: "systemd\npackages" };
}
