/**
 * Checks that involve more than one setting. They read the raw input and skip what is malformed, so that their errors
 * are reported together with the schema's.
 */
import { isIPv4 } from "node:net";
import { isHostAddress, isLoopback, isRange, overlap, prefixOf } from "../addresses";
import { type RawHost, rawHosts } from "../layer";
import { type Tree, treeOf, valueAt } from "../text/tree";
import { applicationChecks } from "./application-checks";
import { type Role, schema } from "./index";
import { hostNameFault } from "./names";
import { productionChecks } from "./production-checks";
import { type Fault, schedulingFaults } from "./scheduling-checks";

type Hosts = readonly RawHost[];

const has = ({ roles }: RawHost, ...wanted: readonly Role[]): boolean => wanted.some((role) => roles.includes(role));
const internalOf = (host: Tree): unknown => host.internalAddress ?? host.address;
const internalKey = (host: Tree): string => (host.internalAddress ? "internalAddress" : "address");

export function* crossChecks(settings: Tree): Generator<Fault> {
  const hosts = rawHosts(settings);
  for (const host of hosts) yield* hostFaults(host, !!valueAt(settings, ["ssh", "config"]));
  yield* duplicates(hosts, valueAt(settings, ["ssh", "port"]));
  yield* productionChecks(settings);
  yield* applicationChecks(settings);
  yield* swarmFaults(treeOf(settings.swarm), hosts);
  if (settings.hosts !== undefined && hosts.length === 0) {
    yield { path: ["hosts"], message: "lists no host. Add one; to remove them all, run pulumi destroy." };
  }
  if (!hosts.some((host) => has(host, "control-plane", "worker", "etcd"))) return;
  if (!hosts.some((host) => has(host, "control-plane"))) {
    yield { path: ["hosts"], message: `has no control plane. Give a host the role "control-plane".` };
  }
  const nodes = hosts.filter((host) => has(host, "control-plane", "worker"));
  yield* etcdFaults(treeOf(settings.kubernetes), hosts);
  yield* rangeFaults(treeOf(settings.kubernetes), nodes);
}

// Keys are checked here because the schema would skip the value of a bad key, and so hide its faults.
function* hostFaults({ name, host }: RawHost, hasAliases: boolean): Generator<Fault> {
  const nameFault = hostNameFault(name);
  if (nameFault) yield { path: ["hosts", name], message: nameFault, ownRule: true };
  yield* schedulingFaults(host, ["hosts", name]);
  const internal = internalOf(host);
  if (typeof internal !== "string" || !isHostAddress(internal)) return;
  if (isLoopback(internal) || (host.internalAddress === undefined && !isIPv4(internal))) {
    yield {
      path: ["hosts", name, internalKey(host)],
      ownRule: true,
      message: `${internal} cannot be the host's address in the cluster. Set internalAddress to the IPv4 address at which the other hosts reach it${hasAliases ? ", or give it such a HostName in your SSH config" : ""}.`,
    };
  }
}

function* duplicates(hosts: Hosts, sharedPort: unknown): Generator<Fault> {
  const owners = new Map<string, string>();
  for (const { name, host } of hosts) {
    if (typeof host.address !== "string" || !isHostAddress(host.address)) continue;
    const port = valueAt(host, ["ssh", "port"]) ?? sharedPort ?? 22;
    const claims = [
      { what: String(internalOf(host)), path: ["hosts", name, internalKey(host)] },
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
  for (const { name } of hosts.filter((host) => has(host, "etcd") && !has(host, "control-plane"))) {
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
  const [pods, services] = [rangeAt("podsCidr"), rangeAt("servicesCidr")];
  if (pods && services && overlap(pods, services)) {
    const message = `${pods} overlaps the service range ${services}. Choose ranges that are apart.`;
    yield { path: ["kubernetes", "podsCidr"], message };
  }
  const ownMask = JSON.stringify(kubernetes.kubeadm ?? {}).includes("node-cidr-mask-size");
  if (pods && !ownMask && prefixOf(pods) <= 24 && 2 ** (24 - prefixOf(pods)) < nodes.length) {
    const message = `${pods} is too small to give each of ${nodes.length} nodes a /24. Choose a wider range.`;
    yield { path: ["kubernetes", "podsCidr"], message };
  }
  for (const [key, range] of Object.entries({ podsCidr: pods, servicesCidr: services })) {
    const isInside = (address: string): boolean => range !== undefined && isIPv4(address) && overlap(range, address);
    const inside = nodes.find(({ host }) => isInside(String(internalOf(host))));
    if (!inside) continue;
    const message = `${range} contains the address of ${inside.name}. Choose a range that the hosts' network does not use.`;
    yield { path: ["kubernetes", key], message };
  }
}

function* swarmFaults(swarm: Tree, hosts: Hosts): Generator<Fault> {
  const count = (role: Role): number => hosts.filter((host) => has(host, role)).length;
  const roles = ["swarm-etcd", "swarm-manager", "swarm-node"] as const;
  const missing = roles.filter((role) => count(role) === 0);
  if (missing.length === roles.length) return;
  for (const role of missing) {
    yield { path: ["hosts"], message: `has a Swarm with no ${role}. Give a host the role "${role}".` };
  }
  if (![0, 1, 3].includes(count("swarm-etcd"))) {
    const message = `has ${count("swarm-etcd")} hosts with the role "swarm-etcd". Give it to one host, or to three.`;
    yield { path: ["hosts"], message };
  }
  for (const host of hosts) yield* portClashes(swarm, host);
}

const SWARM_PORTS = [
  { role: "swarm-node", path: ["enginePort"] },
  { role: "swarm-manager", path: ["managerPort"] },
  { role: "swarm-etcd", path: ["etcd", "clientPort"] },
  { role: "swarm-etcd", path: ["etcd", "peerPort"] },
  { role: "swarm-etcd", path: ["etcd", "legacyPort"] },
] as const;

const KUBERNETES_PORTS = [
  { roles: ["control-plane", "etcd"], ports: [2379, 2380, 2381], owner: "Kubernetes's own etcd" },
  { roles: ["control-plane"], ports: [6443], owner: "Kubernetes's API server" },
  { roles: ["control-plane", "worker"], ports: [10250], owner: "the kubelet" },
] as const;

function* portClashes(swarm: Tree, host: RawHost): Generator<Fault> {
  const defaults = schema.shape.swarm.parse({});
  const owners = new Map<string, string>();
  for (const { ports, owner } of KUBERNETES_PORTS.filter(({ roles }) => has(host, ...roles))) {
    for (const port of ports) owners.set(String(port), owner);
  }
  for (const { path } of SWARM_PORTS.filter(({ role }) => has(host, role))) {
    const port = String(valueAt(swarm, path) ?? valueAt(defaults, path));
    const owner = owners.get(port);
    if (owner) {
      const message = `on ${host.name}, port ${port} also belongs to ${owner}. Choose another port, or move the role to another host.`;
      yield { path: ["swarm", ...path], message };
    }
    owners.set(port, `swarm.${path.join(".")}`);
  }
}
