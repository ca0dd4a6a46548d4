import ipaddr from "ipaddr.js";
import type { Facts } from "../../ssh/script";
import { type Mark, parseMark } from "../mark";

/** What probe-host.sh reports, and the scripts that source it. */
export type HostFact =
  | ("mark" | "machine" | "kernel" | "os-release" | "cpus" | "memory-mib" | "product-uuid" | "machine-id" | "free-mib")
  | ("opt-free-mib" | "missing-modules" | "missing-tools" | "addresses" | "routes" | "listening" | "traits")
  | ("containerd" | "runc" | "containerd-config" | "waited" | "time");

export interface HostFacts {
  readonly mark?: Mark;
  /** As `uname -m` prints it. */
  readonly machine: string;
  readonly kernel?: string;
  /** ID and VERSION_ID of /etc/os-release. */
  readonly system?: { readonly id: string; readonly version: string };
  readonly cpus?: number;
  readonly memoryMiB?: number;
  readonly machineId: string;
  readonly productUuid?: string;
  /** From a working control plane: the product_uuid of each node, by name. */
  readonly nodeUuids?: ReadonlyMap<string, string | undefined>;
  /** The TCP ports on which something listens. */
  readonly listening?: readonly number[];
  /** In /var/lib. */
  readonly freeMiB: number;
  readonly optFreeMiB?: number;
  /** Whether /opt is mounted noexec or read-only. */
  readonly optUnfit?: boolean;
  /** Kernel modules that a node needs, and that are neither loaded nor on the disk. */
  readonly missingModules?: readonly string[];
  /** Commands that a node needs, and that come from distribution packages. */
  readonly missingTools?: readonly string[];
  readonly addresses: readonly string[];
  readonly routes: readonly { readonly range: string; readonly device: string }[];
  /** Seconds ahead of the operator's clock. */
  readonly clockOffset: number;
  readonly hasSystemd: boolean;
  readonly hasPackageManager: boolean;
  readonly hasKubeletConf: boolean;
  readonly cgroupV1?: boolean;
  readonly cgroupV2?: boolean;
  readonly hasEtcdData: boolean;
  readonly selinuxEnforcing: boolean;
  readonly firewalld?: boolean;
  /** Stopped, but enabled. */
  readonly firewalldAtBoot?: boolean;
  /** Such as "1.6.20", if containerd is installed as a service. */
  readonly containerdVersion?: string;
  readonly runcVersion?: string;
  /** Whether Muster installed these, and not the host's owner. */
  readonly mustersContainerd?: boolean;
  readonly mustersRunc?: boolean;
  /** Whether the config that Muster wrote for containerd has use_local_image_pull. */
  readonly pullsLocally?: boolean;
  /** The owner's own config.toml, without Muster's changes. */
  readonly containerdConfig?: string;
  /** Why this control plane's API server gave no answer. */
  readonly apiFault?: string;
}

export function linesOf(text = ""): string[] {
  return text.split("\n").filter(Boolean);
}

/** From what a program prints for --version. */
export function versionIn(text = ""): string | undefined {
  return /\sv?(\d+\.\d+\.\d+)/.exec(text)?.[1];
}

export function parseHostFacts(facts: Facts<HostFact | "nodes" | "api-fault">, now: number): HostFacts {
  const traits = linesOf(facts.traits);
  const release = (key: string): string =>
    new RegExp(`^${key}=["']?([\\w.-]*)`, "m").exec(facts["os-release"] ?? "")?.[1] ?? "";
  return {
    mark: facts.mark ? parseMark(facts.mark) : undefined,
    machine: facts.machine ?? "",
    machineId: facts["machine-id"] ?? "",
    kernel: facts.kernel,
    system: { id: release("ID"), version: release("VERSION_ID") },
    cpus: Number(facts.cpus ?? 0),
    memoryMiB: Number(facts["memory-mib"] ?? 0),
    productUuid: facts["product-uuid"]?.toLowerCase(),
    nodeUuids: facts.nodes ? parseNodeUuids(facts.nodes) : undefined,
    listening: linesOf(facts.listening).map((port) => parseInt(port, 16)),
    freeMiB: Number(facts["free-mib"]),
    optFreeMiB: Number(facts["opt-free-mib"] ?? Infinity),
    optUnfit: traits.includes("opt-unfit"),
    missingModules: linesOf(facts["missing-modules"]),
    missingTools: linesOf(facts["missing-tools"]),
    addresses: linesOf(facts.addresses),
    routes: linesOf(facts.routes).map(parseRoute),
    clockOffset: Number(facts.time) - Math.round(now / 1000),
    hasSystemd: traits.includes("systemd"),
    hasPackageManager: traits.includes("packages"),
    hasKubeletConf: traits.includes("kubelet-conf"),
    cgroupV1: traits.includes("cgroup-v1"),
    cgroupV2: traits.includes("cgroup-v2"),
    hasEtcdData: traits.includes("etcd-data"),
    selinuxEnforcing: traits.includes("selinux"),
    firewalld: traits.includes("firewalld"),
    firewalldAtBoot: traits.includes("firewalld-at-boot"),
    containerdVersion: versionIn(facts.containerd),
    runcVersion: versionIn(facts.runc),
    mustersContainerd: traits.includes("musters-containerd"),
    pullsLocally: traits.includes("pulls-locally"),
    mustersRunc: traits.includes("musters-runc"),
    containerdConfig: facts["containerd-config"],
    apiFault: facts["api-fault"],
  };
}

function parseNodeUuids(nodes: string): HostFacts["nodeUuids"] {
  type Node = { metadata: { name: string }; status?: { nodeInfo?: { systemUUID?: string } } };
  const { items } = JSON.parse(nodes) as { items: Node[] };
  return new Map(items.map(({ metadata, status }) => [metadata.name, status?.nodeInfo?.systemUUID?.toLowerCase()]));
}

/** A line of /proc/net/route, whose addresses are little-endian hexadecimal. */
function parseRoute(line: string): HostFacts["routes"][number] {
  const columns = line.split(/\s+/);
  const addressIn = (column: number): ipaddr.IPv4 =>
    new ipaddr.IPv4([...Buffer.from(columns[column] ?? "", "hex")].reverse());
  return { range: `${addressIn(1).toString()}/${addressIn(7).prefixLengthFromSubnetMask()}`, device: columns[0] ?? "" };
}
