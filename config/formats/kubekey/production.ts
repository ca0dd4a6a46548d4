/** What the second reading adds, for a KubeKey `Cluster` and for v4. */
import { type Tree, valueAt } from "../../text/tree";
import { gatesIn, KUBELET, setArguments, setConfiguration } from "../components";
import type { Draft } from "../draft";
import { Entry } from "../entry";
import { CONTAINERD, type NodeValue, nodeValuesIn } from "../pools";
import { CLUSTER, type EtcdFlag, setEtcdFlag, setHardening, setVirtualAddress, warnOfBackups } from "../production";
import { setValue } from "../values";

/** Finds a variable by its path. */
export type Lookup = (...path: string[]) => Entry;

/** As a `Cluster` spells them, and as v4 does under `etcd.env`. */
const ETCD: readonly (readonly [EtcdFlag, string, string])[] = [
  ["data-dir", "dataDir", "data_dir"],
  ["heartbeat-interval", "heartbeatInterval", "heartbeat_interval"],
  ["election-timeout", "electionTimeout", "election_timeout"],
  ["snapshot-count", "snapshotCount", "snapshot_count"],
  ["auto-compaction-retention", "autoCompactionRetention", "compaction_retention"],
  ["metrics", "metrics", "metrics"],
  ["quota-backend-bytes", "quotaBackendBytes", "quota_backend_bytes"],
  ["max-request-bytes", "maxRequestBytes", "max_request_bytes"],
  ["max-wals", "maxWals", "max_wals"],
  ["log-level", "logLevel", "log_level"],
];

const ifBgp = (mode: Entry): Entry | undefined => (mode.text()?.toUpperCase() === "BGP" ? mode : undefined);

export function carryProduction(draft: Draft, spec: Entry): void {
  const [kubernetes, endpoint, etcd] = [spec.like("kubernetes"), spec.like("controlPlaneEndpoint"), spec.like("etcd")];
  if (endpoint.like("internalLoadbalancer").value === "kube-vip") {
    setVirtualAddress(draft, endpoint.like("address"), endpoint.like("port"), ifBgp(endpoint.like("kubevip", "mode")));
  }
  draft.enable(["kubernetes", "audit"], kubernetes.like("audit", "enabled"));
  const [limit, path] = [kubernetes.like("podPidsLimit"), [...KUBELET, "podPidsLimit"]];
  // kubeletConfiguration wins.
  if (valueAt(draft.settings, path) === undefined) setValue(draft, path, limit, "number", 10000);
  else limit.take();
  setValue(draft, [...CONTAINERD, "root"], spec.like("registry", "containerdDataDir"), "text", "/var/lib/containerd");
  for (const [flag, key] of ETCD) setEtcdFlag(draft, flag, etcd.like(key));
  const backups = {
    backupDir: "/var/backups/kube_etcd",
    backupPeriod: "1440",
    keepBackupNumber: "5",
    backupScript: "/usr/local/bin/kube-scripts",
  };
  for (const [key, usual] of Object.entries(backups)) warnOfBackups(draft, etcd.like(key), usual);
}

export function carryProductionV4(draft: Draft, find: Lookup): void {
  const endpoint: Lookup = (...path) => find("kubernetes", "control_plane_endpoint", ...path);
  if (endpoint("type").value === "kube-vip") {
    endpoint("type").take();
    setVirtualAddress(draft, endpoint("kube_vip", "address"), endpoint("port"), ifBgp(endpoint("kube_vip", "mode")));
  }
  draft.enable(["kubernetes", "audit"], find("audit"));
  setHardening(draft, find("security_enhancement"));
  for (const [flag, , key] of ETCD) setEtcdFlag(draft, flag, find("etcd", "env", key));
  const backups = {
    backup_dir: "/var/lib/etcd-backup",
    keep_backup_number: "5",
    etcd_backup_script: "backup.sh",
    on_calendar: "*-*-* *:00/30:00",
  };
  for (const [key, usual] of Object.entries(backups)) warnOfBackups(draft, find("etcd", "backup", key), usual);
  const [registry, repository] = ["registry", "repository"].map((key) => find("dns", "coredns", "image", key)) as [
    Entry,
    Entry,
  ];
  if (registry.isBlank || repository.isBlank) return;
  const lacksRegistry = (merged: Tree): boolean => valueAt(merged, ["images", "registry"]) === undefined;
  draft.setIf(
    lacksRegistry,
    [...CLUSTER, "dns", "imageRepository"],
    `${registry.text()}/${repository.text()}`,
    registry.place,
  );
}

/** What one host, group or `Config` of v4 gives its nodes. */
export function nodeValuesV4(main: Draft, source: Entry): NodeValue[] {
  const draft = main.scratch();
  // A template is left unused, and so is named in a warning.
  const find: Lookup = (...path) => {
    const entry = source.get(...path);
    return typeof entry.value === "string" && entry.value.includes("{{") ? new Entry(undefined, entry.place) : entry;
  };
  const kubelet: Lookup = (key) => find("kubernetes", "kubelet", key ?? "");
  for (const [key, label] of find("kubernetes", "custom_labels").entries())
    draft.set(["labels", key], label.take() ?? "", label.place);
  for (const taint of find("kubernetes", "custom_taints").items()) draft.append(["taints"], taint.text(), taint.place);
  for (const key of ["max_pod", "max_pods"]) setValue(draft, [...KUBELET, "maxPods"], kubelet(key), "number");
  setValue(draft, [...KUBELET, "podPidsLimit"], kubelet("pod_pids_limit"), "number");
  setValue(draft, [...KUBELET, "containerLogMaxSize"], kubelet("container_log_max_size"), "text");
  setValue(draft, [...KUBELET, "containerLogMaxFiles"], kubelet("container_log_max_files"), "number");
  const gates = kubelet("feature_gates");
  for (const [name, isOn] of gatesIn(gates)) draft.set([...KUBELET, "featureGates", name], isOn, gates.place);
  setConfiguration(draft, KUBELET, kubelet("extra_config"));
  setArguments(draft, "kubelet", kubelet("extra_args"));
  setValue(draft, [...CONTAINERD, "root"], find("cri", "containerd", "data_root"), "text");
  const config = find("cri", "containerd", "config");
  if (!JSON.stringify(config.value ?? "").includes("{{")) setConfiguration(draft, CONTAINERD, config);
  return nodeValuesIn(draft);
}

const NODE_DEFAULTS = [
  "kubelet.maxPods=110",
  "kubelet.podPidsLimit=10000",
  "kubelet.containerLogMaxSize=5Mi",
  "kubelet.containerLogMaxFiles=3",
  "containerd.config.root=/var/lib/containerd",
];

/** Of two at one path it keeps the later, unless that is KubeKey's default. */
export function withoutDefaultsV4(values: readonly NodeValue[]): NodeValue[] {
  const winners = new Map(values.map((each) => [each.path.join("\0"), each]));
  return [...winners.values()].filter(
    ({ path, value }) => !NODE_DEFAULTS.includes(`${path.join(".")}=${String(value)}`),
  );
}
