/** Where the list puts the data of a node's kubelet, containerd and etcd. */
import { describeHost, type HostSpec, isControlPlane, settingsOf, type Spec } from "../../../config/spec";
import { valueAt } from "../../../config/text/tree";
import { isStacked } from "../../etcd/layout";
import { IN_TWO_RUNS } from "../../membership/host-checks";
import type { NodePlan } from "../types";

/** Each is unset if the program keeps its default. */
export function dataFolders(spec: Spec, host: HostSpec): Partial<Record<"kubelet" | "containerd" | "etcd", string>> {
  const own = settingsOf(spec, host);
  const { kubeletArgs, kubeadm } = spec.kubernetes;
  const folder = (value: unknown): string | undefined =>
    typeof value === "string" && value.startsWith("/") ? value.replace(/(?<=.)\/$/, "") : undefined;
  const runsEtcd = isControlPlane(host) && isStacked(spec) && !spec.inherited;
  return {
    kubelet: folder(own.kubeletArgs["root-dir"] ?? kubeletArgs["root-dir"]),
    containerd: folder(own.containerd.config.root ?? spec.containerd.config.root),
    etcd: folder(runsEtcd && valueAt(kubeadm.cluster, ["etcd", "local", "dataDir"])),
  };
}

const DEFAULTS: readonly [RegExp, string][] = [
  [/(^|\.)kubeletArgs\.root-dir$/, "/var/lib/kubelet"],
  [/(^|\.)containerd\.config\.root$/, "/var/lib/containerd"],
  [/\.etcd\.local\.dataDir$/, "/var/lib/etcd"],
];

/** The program would start on an empty folder. For etcd, that is an empty cluster. */
export function* movedFolderRefusals(nodes: readonly NodePlan[]): Generator<string> {
  for (const { host, changes = [] } of nodes) {
    for (const { path, from, to } of changes) {
      const [, usual] = DEFAULTS.find(([pattern]) => pattern.test(path)) ?? [];
      if (!usual || (from ?? usual) === (to ?? usual)) continue;
      const remedy = path.endsWith("dataDir") ? "Set it back, or restore a backup onto blank hosts" : IN_TWO_RUNS;
      yield `${describeHost(host)}: ${path} would move its data from ${from ?? usual}, and Muster moves no data. ${remedy}.`;
    }
  }
}
