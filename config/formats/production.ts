/** The production settings that KubeKey and Kubespray share, under other names. */
import { rawHosts } from "../layer";
import { type Path, valueAt } from "../text/tree";
import type { Draft } from "./draft";
import type { Entry } from "./entry";
import { valueOf } from "./values";

export const CLUSTER: Path = ["kubernetes", "kubeadm", "cluster"];

/** keepalived holds kube-vip's address, for clients. Nodes keep their own proxies, so it is not the endpoint. */
export function setVirtualAddress(draft: Draft, address: Entry, port?: Entry, bgp?: Entry): void {
  const text = address.text();
  if (text === undefined) return draft.warn(address.place, "is not set, so kube-vip gives no floating address.");
  if (bgp) {
    return draft.warn(
      bgp.place,
      `is not honoured. Muster speaks no BGP, so no host holds ${text}. Use ARP, or a load balancer.`,
    );
  }
  draft.set(["kubernetes", "virtualAddress"], text, address.place);
  if (String(valueAt(draft.settings, ["kubernetes", "endpoint"])).startsWith(`${text}:`)) {
    draft.delete(["kubernetes", "endpoint"]);
  }
  if (port && (port.text() ?? "6443") !== "6443")
    draft.warn(port.place, "is not honoured. The floating address has the API on 6443.");
}

/** In Muster, hardening turns on audit and encryption. In the other tools, each has a switch of its own. */
export function setHardening(draft: Draft, entry: Entry): void {
  if (!entry.flag()) return;
  draft.set(["kubernetes", "hardening"], "cis", entry.place);
  for (const key of ["audit", "encryptSecrets"]) {
    if (valueAt(draft.settings, ["kubernetes", key]) === undefined) draft.set(["kubernetes", key], false, entry.place);
  }
}

/** etcd's flags, and `data-dir`, with the default that both tools have. */
const ETCD_DEFAULTS = {
  "data-dir": "/var/lib/etcd",
  "heartbeat-interval": "250",
  "election-timeout": "5000",
  "snapshot-count": "10000",
  "auto-compaction-retention": "8",
  metrics: "basic",
  "quota-backend-bytes": "2147483648",
  "max-request-bytes": "1572864",
  "max-wals": "5",
  "log-level": "info",
};

export type EtcdFlag = keyof typeof ETCD_DEFAULTS;

export function setEtcdFlag(draft: Draft, flag: EtcdFlag, entry: Entry, usual: string = ETCD_DEFAULTS[flag]): void {
  const value = valueOf(draft, entry, "text");
  if (value === undefined || value === usual || valueAt(draft.settings, ["kubernetes", "etcd"])) return;
  if (rawHosts(draft.settings).some(({ roles }) => roles.includes("etcd") && !roles.includes("control-plane"))) {
    return draft.warn(
      entry.place,
      "is not honoured where etcd has hosts of its own. They use /var/lib/etcd, and Muster's flags.",
    );
  }
  const path = flag === "data-dir" ? ["dataDir"] : ["extraArgs", flag];
  draft.set([...CLUSTER, "etcd", "local", ...path], value, entry.place);
}

/** The other tools keep snapshots on the hosts, which says nothing of a bucket or a key. */
export function warnOfBackups(draft: Draft, entry: Entry, usual: string): void {
  if (entry.isBlank || String(entry.take()) === usual) return;
  draft.warn(entry.place, "is not honoured, since Muster's backups go to a bucket. Set backups in the stack's config.");
}
