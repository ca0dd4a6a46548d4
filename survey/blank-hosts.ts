import type { HostSpec } from "../config/spec";
import type { Facts, Target } from "../ssh/script";

/** A runner that logs in nowhere, and reports every host as blank and fit for any role. */
export async function blankHosts(host: Target): Promise<Facts> {
  const forSwarm = { systemd: "yes", dockerSource: "yes" };
  const own = { "machine-id": host.name, addresses: (host as Partial<HostSpec>).internalAddress };
  const time = String(Math.round(Date.now() / 1000));
  return { ...own, ...forSwarm, time, machine: "x86_64", "free-mib": "Infinity", traits: "systemd\npackages" };
}
