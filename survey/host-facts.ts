import ipaddr from "ipaddr.js";
import type { Facts } from "../ssh/script";
import { type Mark, parseMark } from "./mark";

export interface HostFacts {
  readonly mark?: Mark;
  /** As `uname -m` prints it. */
  readonly machine: string;
  readonly machineId: string;
  readonly freeMiB: number;
  readonly addresses: readonly string[];
  readonly routes: readonly { readonly range: string; readonly device: string }[];
  /** Seconds ahead of the operator's clock. */
  readonly clockOffset: number;
  readonly hasSystemd: boolean;
  readonly hasPackageManager: boolean;
  readonly hasKubeletConf: boolean;
  readonly hasEtcdData: boolean;
  readonly selinuxEnforcing: boolean;
  /** Such as "1.6.20", if containerd is installed as a service. */
  readonly containerdVersion?: string;
  /** The owner's own config.toml, without Muster's changes. */
  readonly containerdConfig?: string;
  /** Why this control plane's API server gave no answer. */
  readonly apiFault?: string;
}

export function linesOf(text = ""): string[] {
  return text.split("\n").filter(Boolean);
}

export function parseHostFacts(facts: Facts, now: number): HostFacts {
  const traits = linesOf(facts.traits);
  return {
    mark: facts.mark ? parseMark(facts.mark) : undefined,
    machine: facts.machine ?? "",
    machineId: facts["machine-id"] ?? "",
    freeMiB: Number(facts["free-mib"]),
    addresses: linesOf(facts.addresses),
    routes: linesOf(facts.routes).map(parseRoute),
    clockOffset: Number(facts.time) - Math.round(now / 1000),
    hasSystemd: traits.includes("systemd"),
    hasPackageManager: traits.includes("packages"),
    hasKubeletConf: traits.includes("kubelet-conf"),
    hasEtcdData: traits.includes("etcd-data"),
    selinuxEnforcing: traits.includes("selinux"),
    containerdVersion: /\sv?(\d+\.\d+\.\d+)/.exec(facts.containerd ?? "")?.[1],
    containerdConfig: facts["containerd-config"],
    apiFault: facts["api-fault"],
  };
}

/** A line of /proc/net/route, whose addresses are little-endian hexadecimal. */
function parseRoute(line: string): HostFacts["routes"][number] {
  const columns = line.split(/\s+/);
  const addressIn = (column: number): ipaddr.IPv4 =>
    new ipaddr.IPv4([...Buffer.from(columns[column] ?? "", "hex")].reverse());
  return { range: `${addressIn(1).toString()}/${addressIn(7).prefixLengthFromSubnetMask()}`, device: columns[0] ?? "" };
}
