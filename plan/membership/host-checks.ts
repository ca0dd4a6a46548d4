/** What every kind of member asks of its host and of its line. */
import type { HostSpec } from "../../config/spec";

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
    return `it joined at ${address}, and a member cannot change its address. ${IN_TWO_RUNS} at the new address.`;
  }
  return undefined;
}

export function* addressFaults({ internalAddress }: HostSpec, addresses: readonly string[]): Generator<string> {
  if (addresses.includes(internalAddress)) return;
  const own = addresses.filter((address) => !address.startsWith("127.")).join(", ");
  yield `no interface has the address ${internalAddress}. Set internalAddress to one of its own: ${own}.`;
}

/** `setting` is the one that moves the port, if any does. */
export function* portFaults(
  needed: readonly { readonly port: number; readonly setting?: string }[],
  listening: readonly number[] = [],
): Generator<string> {
  for (const { port, setting } of needed.filter(({ port }) => listening.includes(port))) {
    yield `another program listens on TCP port ${port}, which this host needs. Stop it ("ss -ltnp" names it)${setting ? `, or change ${setting}` : ""}.`;
  }
}

/** Certificates are renewed in their last 60 days. */
export function renewalIsDue(daysLeft = Infinity): boolean {
  return daysLeft < 60;
}
