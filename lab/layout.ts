import { MusterError } from "../config/errors";
import { isControlPlane, type Spec } from "../config/spec";
import { GATEWAY, SUBNET } from "./settings";

/** A port on the loopback of the lab's namespace that leads to a port of a host. */
export interface Forward {
  readonly address: string;
  readonly port: number;
  readonly to: number;
}

/** What a list says about one lab host. */
export interface Machine {
  readonly name: string;
  readonly address: string;
  readonly user: string;
  readonly port: number;
  readonly forwards: readonly Forward[];
}

const API_PORT = 6443;

function forwardsFor(address: string, port: number, to: number): Forward[] {
  if (address === "localhost") return [{ address: "127.0.0.1", port, to }];
  return /^127(\.\d+){3}$/.test(address) ? [{ address, port, to }] : [];
}

function addressProblem({ name, address }: Machine): string[] {
  const octet = address.startsWith(`${SUBNET}.`) ? Number(address.slice(SUBNET.length + 1)) : NaN;
  if (octet >= 2 && octet <= 254) return [];
  const cause = address === GATEWAY ? "is the lab's own address" : `is not a host address of ${SUBNET}.0/24`;
  return [`${name}: ${address} ${cause}. Give it an internalAddress from ${SUBNET}.2 to ${SUBNET}.254.`];
}

function conflicts(machine: Machine, other: Machine): string[] {
  const login = ({ user, address, port }: Machine): string => `${user}@${address}:${port}`;
  if (machine.name === other.name) {
    if (login(machine) === login(other)) return [];
    return [
      `${machine.name}: the lab has it as ${login(other)}, not ${login(machine)}. ` +
        "Use another name, or start again with `muster lab down`.",
    ];
  }
  const claims = ({ address, forwards }: Machine): string[] => [
    address,
    ...forwards.map((forward) => `${forward.address}:${forward.port}`),
  ];
  return claims(machine)
    .filter((claim) => claims(other).includes(claim))
    .map(
      (claim) =>
        `${machine.name}: ${claim} belongs to ${other.name}. Use another, or start again with \`muster lab down\`.`,
    );
}

/** The machines that a list asks for. Refuses any that conflict with each other or with existing ones. */
export function layOut(spec: Spec, existing: readonly Machine[]): Machine[] {
  const [apiAddress = "", apiPort = API_PORT] = spec.kubernetes?.apiAddress?.split(":") ?? [];
  const firstControlPlane = spec.hosts.find(isControlPlane);
  const machines = spec.hosts.map((host) => ({
    name: host.name,
    address: host.internalAddress,
    user: host.ssh.user,
    port: host.ssh.port,
    forwards: [
      ...forwardsFor(host.address, host.ssh.port, host.ssh.port),
      ...(host === firstControlPlane ? forwardsFor(apiAddress, Number(apiPort), API_PORT) : []),
    ],
  }));
  // A host that is listed again gives up the forwards that it had.
  const kept = existing.map((old) => (machines.some(({ name }) => name === old.name) ? { ...old, forwards: [] } : old));
  const problems = machines.flatMap((machine, index) => [
    ...addressProblem(machine),
    ...[...kept, ...machines.slice(0, index)].flatMap((other) => conflicts(machine, other)),
  ]);
  if (problems.length > 0) throw new MusterError([...new Set(problems)]);
  return machines;
}
