/** One host's part in a Swarm, as probe.sh reports it. */
import type { HostSpec } from "../../config/spec";
import { declareScript, type Facts, type Optional, type Script } from "../../ssh/script";
import { endsOf } from "../certificates";
import { linesOf } from "../host/facts";
import { type Mark, parseMark } from "../mark";
import { type EtcdView, type ManagerView, parseEtcd, parseManager } from "./answers";
import { addressOf, type Layout } from "./layout";

export type Part = "etcd" | "join" | "manager";

export const CONTAINER_NAMES = {
  etcd: "muster-swarm-etcd",
  join: "muster-swarm-join",
  manager: "muster-swarm-manager",
} as const;

/** A container that runs a part of a Swarm. */
export interface Container {
  readonly name: string;
  readonly part: Part;
  readonly isMusters: boolean;
  readonly args: readonly string[];
  /** Docker's word, such as "running", "restarting" or "exited". */
  readonly status: string;
  readonly exitCode: number;
  readonly lastLog?: string;
  readonly hostNetwork: boolean;
  readonly publishedPorts: readonly number[];
}

export interface Probe {
  readonly mark?: Mark;
  readonly has: Readonly<Record<"curl" | "dockerSource" | "systemd" | "etcdData", boolean>>;
  /** The host's own IPv4 addresses. */
  readonly addresses: readonly string[];
  /** The ports on which something listens at the listed address. */
  readonly listening: readonly number[];
  readonly docker: "absent" | "stopped" | "running";
  readonly engineId?: string;
  readonly minApi?: string;
  /** Of the settings that Muster last gave the engine. */
  readonly engineDigest: string;
  readonly ownerListeners: readonly string[];
  readonly ownerTls: boolean;
  /** The names of all running containers. */
  readonly running: readonly string[];
  readonly containers: readonly Container[];
  /** How a connection ended, by ADDRESS:PORT: "open", "refused", "rejected" or "silent". */
  readonly links: Readonly<Record<string, string | undefined>>;
  /** When each of Muster's certificates on this host ends. */
  readonly certificateEnds: readonly Date[];
  /** When the certificate ends that this manager is shown, by ADDRESS:PORT. */
  readonly servedUntil: Readonly<Record<string, Date | undefined>>;
  readonly etcd: readonly EtcdView[];
  /** What the manager on this host says, if it answers. */
  readonly manager?: ManagerView;
}

type SwarmFact =
  | ("mark" | "engineDigest" | "etcdData" | "curl" | "dockerSource" | "certificates" | "systemd" | "listening")
  | ("addresses" | "ownerListeners" | "ownerTls" | "docker" | "engineId" | "minApi" | "running" | "containers" | "info")
  | `${"log" | "members" | "registered" | "roster" | "contacts" | "expires" | "link"}:${string}`;

const script = declareScript<
  { NODES_KEY: string; LINKS: string[]; ETCD: string[]; ASK_ETCD: boolean; MANAGER: Optional; ENGINES: string[] },
  SwarmFact
>(__dirname, "probe.sh", 90);

export function probeScript(layout: Layout, host: HostSpec): Script<SwarmFact> {
  const isManager = layout.managers.includes(host);
  return script({
    NODES_KEY: layout.nodesKey,
    LINKS: layout.linksFrom(host).map(addressOf),
    ETCD: layout.etcdAddresses,
    ASK_ETCD: isManager || layout.etcd.includes(host),
    MANAGER: isManager && layout.managerAddress(host),
    ENGINES: isManager ? layout.nodes.map((node) => layout.engineAddress(node)) : [],
  });
}

export function parseProbe(host: HostSpec, facts: Facts<SwarmFact>): Probe {
  const named = (prefix: string): string[] =>
    Object.keys(facts).flatMap((name) => (name.startsWith(prefix) ? [name.slice(prefix.length)] : []));
  const containers = linesOf(facts.containers).flatMap((line) => parseContainer(JSON.parse(line) as Inspected, facts));
  // Docker holds a published port even if nothing listens inside the container.
  const isHollow = (port: number): boolean =>
    facts[`link:${host.internalAddress}:${port}`] === "refused" &&
    containers.some(({ status, publishedPorts }) => status === "running" && publishedPorts.includes(port));
  return {
    mark: facts.mark === undefined ? undefined : parseMark(facts.mark),
    has: {
      curl: !!facts.curl,
      dockerSource: !!facts.dockerSource,
      systemd: !!facts.systemd,
      etcdData: !!facts.etcdData,
    },
    addresses: linesOf(facts.addresses),
    listening: portsAt(host.internalAddress, linesOf(facts.listening)).filter((port) => !isHollow(port)),
    docker: (facts.docker ?? "absent") as Probe["docker"],
    engineId: facts.engineId,
    minApi: facts.minApi,
    engineDigest: facts.engineDigest ?? "",
    ownerListeners: linesOf(facts.ownerListeners),
    ownerTls: !!facts.ownerTls,
    running: linesOf(facts.running),
    containers,
    links: Object.fromEntries(named("link:").map((address) => [address, facts[`link:${address}`]])),
    certificateEnds: endsOf(facts.certificates),
    servedUntil: Object.fromEntries(
      named("expires:")
        .map((address) => [address, new Date(facts[`expires:${address}`] ?? "")] as const)
        .filter(([, end]) => !isNaN(end.getTime())),
    ),
    etcd: named("members:").map((address) =>
      parseEtcd(address, {
        members: facts[`members:${address}`],
        registered: facts[`registered:${address}`],
        roster: facts[`roster:${address}`],
        contacts: facts[`contacts:${address}`],
      }),
    ),
    manager: parseManager(facts.info),
  };
}

/** /proc/net/tcp spells a socket as HEX:PORT, with the address's bytes reversed on the processors that Docker runs on. */
function portsAt(address: string, sockets: readonly string[]): number[] {
  const hex = Buffer.from(address.split(".").map(Number).reverse()).toString("hex");
  const reaches = new RegExp(`^(0+|(0{16}ffff0000)?${hex}):`, "i");
  return sockets.filter((socket) => reaches.test(socket)).map((socket) => parseInt(socket.slice(-4), 16));
}

interface Inspected {
  name: string;
  image: string;
  path: string;
  args: string[] | null;
  status: string;
  exitCode: number;
  network: string;
  ports: Record<string, { HostPort: string }[] | null> | null;
}

function parseContainer(
  { image, path, status, exitCode, network, ...inspected }: Inspected,
  facts: Facts<SwarmFact>,
): Container[] {
  const name = inspected.name.slice(1);
  const args = inspected.args ?? [];
  const is = (program: string): boolean => new RegExp(`(^|/)${program}(:|@|$)`, "m").test(`${image}\n${path}`);
  const partOf = (): Part | undefined => {
    if (is("swarm") && args.some((arg) => arg === "join" || arg === "j")) return "join";
    if (is("swarm") && args.some((arg) => arg === "manage" || arg === "m")) return "manager";
    return is("etcd") && !name.startsWith("k8s_") ? "etcd" : undefined;
  };
  const own = (Object.keys(CONTAINER_NAMES) as Part[]).find((part) => CONTAINER_NAMES[part] === name);
  const part = own ?? partOf();
  if (!part) return [];
  const publishedPorts = Object.values(inspected.ports ?? {}).flatMap((all) => (all ?? []).map((to) => +to.HostPort));
  const lastLog = facts[`log:${name}`];
  const hostNetwork = network === "host";
  return [{ name, part, isMusters: !!own, args, status, exitCode, lastLog, hostNetwork, publishedPorts }];
}
