import { mirrorOf } from "../../config/releases/bundle";
import { archOf, downloadsOf } from "../../config/releases/downloads";
import { type HostSpec, isControlPlane, type Spec } from "../../config/spec";
import { etcdFiles, isStacked } from "../../plan/etcd/layout";
import { kubeletFlags } from "../../plan/render/kubeadm";
import { roleOf } from "../../plan/kubernetes/nodes/action";
import { siteServers } from "../../plan/kubernetes/nodes/site-servers";
import type { Identity, RemovedNode, NodePlan, Wanted } from "../../plan/kubernetes/types";
import { kubeletPatch, PATCHES_PATH } from "../../plan/kubernetes/nodes/waivers";
import type { Values } from "../../ssh/script";
import type { HostFacts } from "../../survey/host/facts";

/** The values that shell/mark.sh and survey/kubernetes/node.sh read. */
export function markValues({ id, project, stack }: Identity, host: HostSpec): Values {
  return {
    CLUSTER_ID: id,
    PROJECT: project,
    STACK: stack,
    NAME: host.name,
    ROLE: roleOf(host),
    ADDRESS: host.internalAddress,
  };
}

/** A piece of JSON for `record` in shell/roster.sh. Null deletes the key. */
export function rosterField(key: string, value: object | string | null): string {
  return `${JSON.stringify(key)}:${JSON.stringify(value && typeof value === "object" ? JSON.stringify(value) : value)}`;
}

/** The values that shell/download.sh reads. */
export function downloadValues(spec: Spec, facts: HostFacts | undefined, etcd?: string): Values {
  const downloads = downloadsOf(spec, archOf(facts?.machine), mirrorOf(spec), etcd);
  return {
    DOWNLOADS: downloads.flatMap(({ name, version, url, checksumUrl }) => [name, version, url, checksumUrl]),
    SITE_SERVERS: siteServers(spec),
  };
}

/** The values that shell/kubeadm.sh reads, but for KUBEADM_CONFIG. */
export function kubeadmValues(
  { spec, etcdLogin }: Pick<Wanted, "spec" | "etcdLogin">,
  { host, facts }: Pick<NodePlan, "host" | "facts">,
): Values {
  return {
    KUBELET_PATCH: kubeletPatch(spec, facts),
    PATCHES_PATH,
    KUBELET_FLAGS: kubeletFlags(spec),
    OWN_ETCD: isControlPlane(host) && isStacked(spec),
    ETCD_FILES: isControlPlane(host) ? etcdFiles(spec, etcdLogin) : [],
  };
}

/** The arguments of `drop_node` in shell/roster.sh, as one line. */
export function nodeToDrop({ name, address, hasEtcd }: Omit<RemovedNode, "up">): string {
  return `${name} ${address} ${hasEtcd ? "etcd" : "-"}`;
}
