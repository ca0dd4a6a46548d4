/** Where the list puts the data of a node's kubelet, containerd and etcd. */
import { describeHost, type HostSpec, isControlPlane, settingsOf, type Spec } from "../../../config/spec";
import { valueAt } from "../../../config/text/tree";
import { ADOPTED } from "../../../survey/kubernetes/roster";
import { isStacked } from "../../etcd/layout";
import { IN_TWO_RUNS } from "../../membership/host-checks";
import { ownersRoot } from "../../render/containerd";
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

const PROGRAMS = [
  ["kubelet", "kubeletArgs.root-dir"],
  ["containerd", "containerd.config.root"],
  ["etcd", "kubernetes.kubeadm.cluster.etcd.local.dataDir"],
] as const;

/** The program would start on an empty folder. For etcd, that is an empty cluster. */
export function* movedFolderRefusals(spec: Spec, nodes: readonly NodePlan[]): Generator<string> {
  for (const { host, facts, entry, action, rollingUpdate, setsUpInRollout } of nodes) {
    if (!facts?.folders || entry.setup === ADOPTED) continue;
    const listed = dataFolders(spec, host);
    const rewrites = rollingUpdate === "upgrade" || rollingUpdate === "reconfigure";
    const restarts = {
      kubelet: rewrites,
      containerd: setsUpInRollout || action === "finish",
      etcd: rewrites && isControlPlane(host) && isStacked(spec) && !spec.inherited,
    };
    for (const [program, setting] of PROGRAMS.filter(([name]) => restarts[name])) {
      const owners = program === "containerd" ? ownersRoot(facts.containerdConfig) : undefined;
      const [from, to] = [facts.folders[program], listed[program]].map((each) =>
        (each || owners || `/var/lib/${program}`).replace(/(?<=.)\/$/, ""),
      );
      if (from === to) continue;
      const remedy = program === "etcd" ? "Set it back, or restore a backup onto blank hosts" : IN_TWO_RUNS;
      yield `${describeHost(host)}: ${setting} would move its data from ${from} to ${to}, and Muster moves no data. ${remedy}.`;
    }
  }
}
