/** The checks of a host that nodes, a separate etcd and the Swarm share. */
import { describeHost, type HostSpec, type Spec } from "../../config/spec";
import type { HostFacts } from "../../survey/host/facts";
import type { Findings, Verdict } from "./types";

/** Adds the verdict's refusal or warning to the findings. Undefined for a refusal. */
export function actionOf<Action>(verdict: Verdict<Action>, { refusals, warnings }: Findings): Action | undefined {
  if (verdict.refusal !== undefined) refusals.push(verdict.refusal);
  else if (verdict.warning) warnings.push(verdict.warning);
  return verdict.action;
}

export function aboutHost(host: HostSpec, faults: Iterable<string>): string[] {
  return [...faults].map((fault) => `${describeHost(host)}: ${fault}`);
}

export const isUnjoined = ({ mark }: HostFacts): boolean => (mark?.join ?? "none") === "none";

export const IN_TWO_RUNS = "Delete its line, run pulumi up, and then add it back";

/** A member is known to the others by its name and its address. */
export function identityFault(
  host: HostSpec,
  { name, address }: { readonly name?: string; readonly address?: string },
): string | undefined {
  if (name !== undefined && name !== host.name) {
    return `it joined as ${name}, and a member cannot change its name. ${IN_TWO_RUNS} under the new name.`;
  }
  if (address !== undefined && address !== host.internalAddress) {
    return `it joined at ${address}, and a member cannot change its address. If it still has that one, set internalAddress to it. Otherwise: ${IN_TWO_RUNS} at the new address.`;
  }
  return undefined;
}

export function* addressFaults({ internalAddress }: HostSpec, addresses: readonly string[]): Generator<string> {
  if (addresses.includes(internalAddress)) return;
  const own = addresses.filter((address) => !address.startsWith("127.")).join(", ");
  yield `no interface has the address ${internalAddress}. Set internalAddress to one of its own: ${own}.`;
}

export function* portFaults(
  needed: readonly { readonly port: number; readonly setting?: string }[],
  listening: readonly number[],
): Generator<string> {
  for (const { port, setting } of needed.filter(({ port }) => listening.includes(port))) {
    yield `another program listens on TCP port ${port}, which this host needs. Stop it ("ss -ltnp" names it)${setting ? `, or change ${setting}` : ""}.`;
  }
}

export const firewallOptIn = (whose: string): string =>
  `set system.openFirewall: true and Muster opens ${whose} ports in it`;

export function* firewallFaults({ firewalld, ufw }: HostFacts, { system }: Spec, whose: string): Generator<string> {
  if (system.openFirewall) return;
  if (firewalld) yield `firewalld is running. Stop and disable it, or ${firewallOptIn(whose)}.`;
  if (ufw) yield `ufw is on. Run "ufw disable", or ${firewallOptIn(whose)}.`;
}

export function renewalIsDue(daysLeft = Infinity): boolean {
  return daysLeft < 60;
}
