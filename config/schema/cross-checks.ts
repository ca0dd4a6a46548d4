/**
 * Faults that lie between settings. They are sought in the raw input, passing over what is malformed, so that they are
 * reported together with the schema's.
 */
import { isIPv4 } from "node:net";
import { isHostAddress, isLoopback, isRange, overlap, prefixOf } from "../addresses";
import { hostNameFault, labelKeyFault, parseTaint, taintId } from "./names";
import { schema } from "./index";
import { swarmFaults } from "./swarm";
import { listOf, type Path, type Tree, treeOf, valueAt } from "../text/tree";

export interface Fault {
  readonly path: Path;
  readonly message: string;
  /** Muster's own demand, which the tool that a foreign file was written for does not make. */
  readonly ownRule?: boolean;
}

type Hosts = readonly (readonly [string, Tree])[];

const has = (host: Tree, role: string): boolean => listOf(host.roles).includes(role);
const isNode = (host: Tree): boolean => has(host, "control-plane") || has(host, "worker");
const internalOf = (host: Tree): unknown => host.internalAddress ?? host.address;
const internalPath = (name: string, host: Tree): Path => [
  "hosts",
  name,
  host.internalAddress ? "internalAddress" : "address",
];

export function* crossChecks(settings: Tree): Generator<Fault> {
  const hosts = Object.entries(treeOf(settings.hosts)).map(([name, host]) => [name, treeOf(host)] as const);
  for (const [name, host] of hosts) yield* hostFaults(name, host);
  yield* duplicates(hosts, valueAt(settings, ["ssh", "port"]));
  yield* swarmFaults(settings);
  if (settings.hosts !== undefined && hosts.length === 0) {
    yield { path: ["hosts"], message: "lists no host. Add one; to remove them all, run pulumi destroy." };
  }
  if (!hosts.some(([, host]) => isNode(host) || has(host, "etcd"))) return;
  if (!hosts.some(([, host]) => has(host, "control-plane"))) {
    yield { path: ["hosts"], message: `has no control plane. Give a host the role "control-plane".` };
  }
  yield* etcdFaults(treeOf(settings.kubernetes), hosts);
  yield* rangeFaults(
    treeOf(settings.kubernetes),
    hosts.filter(([, host]) => isNode(host)),
  );
}

// Keys are checked here because the schema would skip the value of a bad key, and so hide its faults.
function* hostFaults(name: string, host: Tree): Generator<Fault> {
  const nameFault = hostNameFault(name);
  if (nameFault) yield { path: ["hosts", name], message: nameFault, ownRule: true };
  for (const key of Object.keys(treeOf(host.labels))) {
    const message = labelKeyFault(key);
    if (message) yield { path: ["hosts", name, "labels", key], message, ownRule: true };
  }
  const ids = new Set<string>();
  for (const [index, taint] of listOf(host.taints).entries()) {
    if (typeof taint !== "string") continue;
    const id = taintId(parseTaint(taint));
    const message = `repeats the key and effect ${id}. Keep one.`;
    if (ids.has(id)) yield { path: ["hosts", name, "taints", index], message };
    ids.add(id);
  }
  const internal = internalOf(host);
  if (typeof internal !== "string" || !isHostAddress(internal)) return;
  if (isLoopback(internal) || (host.internalAddress === undefined && !isIPv4(internal))) {
    yield {
      path: internalPath(name, host),
      ownRule: true,
      message: `${internal} cannot be the host's address in the cluster. Set internalAddress to the IPv4 address at which the other hosts reach it.`,
    };
  }
}

function* duplicates(hosts: Hosts, sharedPort: unknown): Generator<Fault> {
  const owners = new Map<string, string>();
  for (const [name, host] of hosts) {
    if (typeof host.address !== "string" || !isHostAddress(host.address)) continue;
    const port = valueAt(host, ["ssh", "port"]) ?? sharedPort ?? 22;
    const claims = [
      { what: String(internalOf(host)), path: internalPath(name, host) },
      { what: `${host.address} port ${String(port)}`, path: ["hosts", name, "address"] },
    ];
    const taken = claims.find(({ what }) => owners.has(what));
    if (taken) {
      const message = `duplicate address: ${taken.what} of ${name} also belongs to ${owners.get(taken.what)}. Give each host its own.`;
      yield { path: taken.path, message };
    } else {
      for (const { what } of claims) owners.set(what, name);
    }
  }
}

function* etcdFaults(kubernetes: Tree, hosts: Hosts): Generator<Fault> {
  const path = ["kubernetes", "etcd"];
  const files = ["caPath", "certPath", "keyPath"].filter((key) => treeOf(kubernetes.etcd)[key] !== undefined);
  if (files.length % 3 !== 0) yield { path, message: "needs caPath, certPath and keyPath together. Give all three." };
  if (!kubernetes.etcd && !valueAt(kubernetes, ["kubeadm", "cluster", "etcd", "external"])) return;
  for (const [name] of hosts.filter(([, host]) => has(host, "etcd") && !has(host, "control-plane"))) {
    const message = "has the role etcd, but the settings name an external etcd. Drop one of the two.";
    yield { path: ["hosts", name, "roles"], message, ownRule: true };
  }
}

function* rangeFaults(kubernetes: Tree, nodes: Hosts): Generator<Fault> {
  const defaults = schema.shape.kubernetes.parse({});
  const rangeAt = (key: "podsCidr" | "servicesCidr"): string | undefined => {
    const value = String(kubernetes[key] ?? defaults[key]);
    return isRange(value) ? value : undefined;
  };
  const ranges = { podsCidr: rangeAt("podsCidr"), servicesCidr: rangeAt("servicesCidr") };
  const { podsCidr: pods, servicesCidr: services } = ranges;
  if (pods && services && overlap(pods, services)) {
    const message = `${pods} overlaps the service range ${services}. Choose ranges that are apart.`;
    yield { path: ["kubernetes", "podsCidr"], message };
  }
  const ownMask = JSON.stringify(kubernetes.kubeadm ?? {}).includes("node-cidr-mask-size");
  if (pods && !ownMask && prefixOf(pods) <= 24 && 2 ** (24 - prefixOf(pods)) < nodes.length) {
    const message = `${pods} is too small to give each of ${nodes.length} nodes a /24. Choose a wider range.`;
    yield { path: ["kubernetes", "podsCidr"], message };
  }
  for (const [key, range] of Object.entries(ranges)) {
    const inside = nodes.find(
      ([, host]) => range && isIPv4(String(internalOf(host))) && overlap(range, String(internalOf(host))),
    );
    if (!inside) continue;
    const message = `${range} contains the address of ${inside[0]}. Choose a range that the hosts' network does not use.`;
    yield { path: ["kubernetes", key], message };
  }
}
