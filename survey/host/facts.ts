import ipaddr from "ipaddr.js";
import type { Facts } from "../../ssh/script";
import { parseProviders, type Provider } from "../kubernetes/encryption";
import { type Mark, parseMark } from "../mark";

/** What probe-host.sh reports, and the scripts that source it. */
export type HostFact =
  | ("mark" | "machine" | "kernel" | "os-release" | "cpus" | "memory-mib" | "product-uuid" | "machine-id" | "free-mib")
  | ("opt-free-mib" | "missing-modules" | "missing-tools" | "addresses" | "routes" | "listening" | "traits")
  | ("mounts" | "name-servers" | "cni-files" | "kubelet-commands")
  | ("containerd" | "runc" | "containerd-config" | "waited" | "time");

/** What probe-production.sh reports. */
export type ProductionFact = "encryption" | "encryption-flag" | "virtual-address" | "services" | "folders";

/** The yes-or-no facts, each with the word that `traits` in probe-host.sh prints for it. */
const TRAITS = {
  hasSystemd: "systemd",
  hasPackageManager: "packages",
  hasKubeletConf: "kubelet-conf",
  hasEtcdData: "etcd-data",
  /** etcd's folder is the top of a file system. */
  hasEtcdLostFound: "etcd-lost-found",
  /** It has routes that `routes` lacks, since those are only the main table's. */
  hasRoutingTables: "routing-tables",
  cgroupV1: "cgroup-v1",
  cgroupV2: "cgroup-v2",
  selinuxEnforcing: "selinux",
  firewalld: "firewalld",
  /** Stopped, but enabled. */
  firewalldAtBoot: "firewalld-at-boot",
  ufw: "ufw",
  /** /opt is mounted noexec or read-only. */
  optUnfit: "opt-unfit",
  /** Muster installed these, and not the host's owner. */
  mustersContainerd: "musters-containerd",
  mustersRunc: "musters-runc",
  /** The config that Muster wrote for containerd has use_local_image_pull. */
  pullsLocally: "pulls-locally",
};
type Traits = Readonly<Record<keyof typeof TRAITS, boolean>>;

/** A folder that Muster or the cluster writes, and the file system that it is or will be on. */
export interface Mount {
  readonly folder: string;
  readonly freeMiB: number;
  readonly options: readonly string[];
  readonly point: string;
}

export interface HostFacts extends Traits {
  readonly mark?: Mark;
  /** As `uname -m` prints it. */
  readonly machine: string;
  readonly kernel?: string;
  /** ID and VERSION_ID of /etc/os-release. */
  readonly system: { readonly id: string; readonly version: string };
  readonly cpus: number;
  readonly memoryMiB: number;
  readonly machineId: string;
  readonly productUuid?: string;
  readonly listening: readonly number[];
  /** In /var/lib. */
  readonly freeMiB: number;
  readonly optFreeMiB: number;
  readonly mounts: readonly Mount[];
  /** The resolv.conf that the kubelet takes by default. */
  readonly resolver?: { readonly file: string; readonly servers: readonly string[] };
  /** The names in /etc/cni/net.d. */
  readonly cniFiles: readonly string[];
  /** The paths of the kubelet's drop-ins that have an ExecStart. */
  readonly kubeletCommands: readonly string[];
  /** Kernel modules that a node needs, and that are neither loaded nor on the disk. */
  readonly missingModules: readonly string[];
  /** Commands that a node needs from distribution packages. */
  readonly missingTools: readonly string[];
  readonly addresses: readonly string[];
  readonly routes: readonly { readonly range: string; readonly device: string }[];
  /** Seconds ahead of the operator's clock. */
  readonly clockOffset: number;
  /** Such as "1.6.20", if containerd is installed as a service. */
  readonly containerdVersion?: string;
  readonly runcVersion?: string;
  /** The owner's own config.toml, without Muster's changes. */
  readonly containerdConfig?: string;
  /** Why this control plane's API server gave no answer. */
  readonly apiFault?: string;
  /** This control plane's keys for Secrets, and the file that its API server takes keys from. */
  readonly encryption?: readonly Provider[];
  readonly encryptionFlag?: string;
  /** Whether its keepalived has the listed address, or something else answers there. */
  readonly virtualAddress?: "own" | "taken";
  /** Where a member's programs have their data. The first two are empty unless they were named. */
  readonly folders?: Readonly<Record<"kubelet" | "containerd" | "etcd", string>>;
  /** Those of Muster's own units for a control plane that run. */
  readonly services: readonly string[];
  /** Of the files that the control planes' flags name. */
  readonly missingPaths: readonly string[];
  /** Whether a `pulumi up` that has this host as its primary is at work. */
  readonly runInProgress: boolean;
}

export type HostProbe = { facts: HostFacts; fault?: undefined } | { facts?: undefined; fault: string };

/** Of a Kubernetes list in JSON. */
export function itemsOf<Item>(list = "{}"): Item[] {
  return (JSON.parse(list) as { items?: Item[] }).items ?? [];
}

/** The entries whose keys start with the prefix, with that cut off. */
export function entriesUnder(prefix: string, record: Facts): [string, string][] {
  return Object.entries(record).flatMap(([key, value = ""]) =>
    key.startsWith(prefix) ? [[key.slice(prefix.length), value]] : [],
  );
}

export function linesOf(text = ""): string[] {
  return text.split("\n").filter(Boolean);
}

function versionIn(text = ""): string | undefined {
  return /\sv?(\d+\.\d+\.\d+)/.exec(text)?.[1];
}

export function parseHostFacts(
  facts: Facts<HostFact | ProductionFact | "api-fault" | "missing-paths" | "run-in-progress">,
  now: number,
): HostFacts {
  const traits = Object.entries(TRAITS).map(([key, word]) => [key, linesOf(facts.traits).includes(word)]);
  const release = (key: string): string =>
    new RegExp(`^${key}=["']?([\\w.-]*)`, "m").exec(facts["os-release"] ?? "")?.[1] ?? "";
  const [kubelet = "", containerd = "", etcd] = facts.folders?.split("\n") ?? [];
  const [file, ...servers] = linesOf(facts["name-servers"]);
  return {
    ...(Object.fromEntries(traits) as Traits),
    mark: facts.mark ? parseMark(facts.mark) : undefined,
    machine: facts.machine ?? "",
    machineId: facts["machine-id"] ?? "",
    kernel: facts.kernel,
    system: { id: release("ID"), version: release("VERSION_ID") },
    cpus: Number(facts.cpus ?? 0),
    memoryMiB: Number(facts["memory-mib"] ?? 0),
    productUuid: facts["product-uuid"]?.toLowerCase(),
    listening: linesOf(facts.listening).map((port) => parseInt(port, 16)),
    freeMiB: Number(facts["free-mib"]),
    optFreeMiB: Number(facts["opt-free-mib"] ?? Infinity),
    mounts: linesOf(facts.mounts).flatMap(parseMount),
    resolver: file === undefined ? undefined : { file, servers },
    cniFiles: linesOf(facts["cni-files"]),
    kubeletCommands: linesOf(facts["kubelet-commands"]),
    missingModules: linesOf(facts["missing-modules"]),
    missingTools: linesOf(facts["missing-tools"]),
    addresses: linesOf(facts.addresses),
    routes: linesOf(facts.routes).map(parseRoute),
    clockOffset: Number(facts.time) - Math.round(now / 1000),
    containerdVersion: versionIn(facts.containerd),
    runcVersion: versionIn(facts.runc),
    containerdConfig: facts["containerd-config"],
    apiFault: facts["api-fault"],
    encryption: facts.encryption ? parseProviders(facts.encryption) : undefined,
    encryptionFlag: facts["encryption-flag"],
    virtualAddress: (["own", "taken"] as const).find((word) => word === facts["virtual-address"]),
    folders: etcd ? { kubelet, containerd, etcd } : undefined,
    services: linesOf(facts.services),
    missingPaths: linesOf(facts["missing-paths"]),
    runInProgress: "run-in-progress" in facts,
  };
}

function parseMount(line: string): Mount[] {
  const [folder = "", bytes, options = "", point] = line.split(" ");
  return point
    ? [{ folder, freeMiB: Math.floor(Number(bytes || Infinity) / 2 ** 20), options: options.split(","), point }]
    : [];
}

/** A line of /proc/net/route, whose addresses are little-endian hexadecimal. */
function parseRoute(line: string): HostFacts["routes"][number] {
  const columns = line.split(/\s+/);
  const addressIn = (column: number): ipaddr.IPv4 =>
    new ipaddr.IPv4([...Buffer.from(columns[column] ?? "", "hex")].reverse());
  return { range: `${addressIn(1).toString()}/${addressIn(7).prefixLengthFromSubnetMask()}`, device: columns[0] ?? "" };
}
