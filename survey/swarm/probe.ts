/** One host's part in a Swarm, as probe.sh reports it. */
import type { HostSpec } from "../../config/spec";
import { declareScript, type Facts, type Optional, type Script } from "../../ssh/script";
import { endsOf } from "../certificates";
import { entriesUnder, linesOf } from "../host/facts";
import { type Mark, parseMark } from "../mark";
import { type EtcdView, type ManagerView, parseEtcd, parseManager } from "./answers";
import { addressOf, type Layout } from "./layout";

export type Part = "etcd" | "join" | "manager";

export const CONTAINER_NAMES = {
  etcd: "muster-swarm-etcd",
  join: "muster-swarm-join",
  manager: "muster-swarm-manager",
} as const;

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
  readonly runningNames: readonly string[];
  readonly containers: readonly Container[];
  /** How a connection ended, by ADDRESS:PORT: "open", "refused", "rejected" or "silent". */
  readonly links: Readonly<Record<string, string | undefined>>;
  readonly certificateEnds: readonly Date[];
  /** When the certificate that is served at each ADDRESS:PORT expires. Only a manager asks. */
  readonly servedUntil: Readonly<Record<string, Date | undefined>>;
  readonly etcd: readonly EtcdView[];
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
  const containers = linesOf(facts.containers).flatMap((line) => parseContainer(JSON.parse(line) as Inspected, facts));
  // Docker holds a published port even if nothing listens inside the container.
  const isOnlyPublished = (port: number): boolean =>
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
    listening: portsAt(host.internalAddress, linesOf(facts.listening)).filter((port) => !isOnlyPublished(port)),
    docker: (facts.docker ?? "absent") as Probe["docker"],
    engineId: facts.engineId,
    minApi: facts.minApi,
    engineDigest: facts.engineDigest ?? "",
    ownerListeners: linesOf(facts.ownerListeners),
    ownerTls: !!facts.ownerTls,
    runningNames: linesOf(facts.running),
    containers,
    links: Object.fromEntries(entriesUnder("link:", facts)),
    certificateEnds: endsOf(facts.certificates),
    servedUntil: Object.fromEntries(
      entriesUnder("expires:", facts)
        .map(([address, end]) => [address, new Date(end)] as const)
        .filter(([, end]) => !isNaN(end.getTime())),
    ),
    etcd: entriesUnder("members:", facts).map(([address]) =>
      parseEtcd(address, (query) => facts[`${query}:${address}`]),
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

interface Inspected extends Pick<Container, "name" | "status" | "exitCode"> {
  image: string;
  path: string;
  args: string[] | null;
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
