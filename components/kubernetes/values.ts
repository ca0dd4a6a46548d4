/** The inputs that several scripts share. */
import { contents } from "../../config/named-files";
import { LEFTOVERS } from "../../config/networks";
import type { NodeFile } from "../../config/production/node-files";
import { archOf } from "../../config/releases/arches";
import { type Download, downloadsOf, mirrorOf } from "../../config/releases/downloads";
import { releaseFor } from "../../config/releases/versions";
import { type HostSpec, isControlPlane, settingsOf, type Spec } from "../../config/spec";
import { etcdFiles, isStacked } from "../../plan/etcd/layout";
import { roleOf } from "../../plan/kubernetes/nodes/action";
import { type DigestKind, filesFor, kindOf } from "../../plan/kubernetes/nodes/own-settings";
import { siteServers } from "../../plan/kubernetes/nodes/site-servers";
import type { NodePlan, Plan, StaleMember, Wanted } from "../../plan/kubernetes/types";
import type { Identity } from "../../plan/membership/types";
import { initConfig } from "../../plan/render/kubeadm";
import { kubeletFlags, kubeletPatch, PATCHES_PATH } from "../../plan/render/kubelet";
import type { Optional } from "../../ssh/script";
import type { HostFacts } from "../../survey/host/facts";
import { valuesKey } from "../../survey/kubernetes/roster";
import { formatMark } from "../../survey/mark";

export type Files = readonly { path: string; text: string }[];

export function filesOf(texts: Readonly<Record<string, string>>): Files {
  return Object.entries(texts).map(([path, text]) => ({ path, text }));
}

/** For shell/listed-files.sh. */
export type ListedInputs = {
  LISTED: (Record<"path" | "kind" | "base64" | "mode" | "owner", string> & { readers: readonly string[] })[];
  KEPT: string[];
};

/** `generated` files come with the set-up. */
export function listedValues(
  spec: Spec,
  host: HostSpec,
  kinds: DigestKind[],
  generated: NodeFile[] = [],
): ListedInputs {
  return {
    LISTED: [...filesFor(spec, host, ...kinds), ...generated].map((file) => ({
      ...file,
      kind: kindOf(file),
      base64: contents(file.base64),
    })),
    KEPT: [...settingsOf(spec, host).files, ...generated].map(({ path }) => path),
  };
}

export type MarkInputs = Record<"CLUSTER_ID" | "NAME" | "MARK" | "ROLE" | "ADDRESS", string>;

export function markValues({ id, project, stack }: Identity, host: HostSpec, role: string = roleOf(host)): MarkInputs {
  const MARK = formatMark({ cluster: id, project, stack, name: host.name, role });
  return { CLUSTER_ID: id, NAME: host.name, MARK, ROLE: role, ADDRESS: host.internalAddress };
}

/** A piece of JSON for `record` in shell/roster.sh. Null deletes the key. */
export function rosterField(key: string, value: object | string | null): string {
  return `${JSON.stringify(key)}:${JSON.stringify(value && typeof value === "object" ? JSON.stringify(value) : value)}`;
}

/** The roster's edits to the values of settings: all, or only those for these digests. */
export function valueFields({ valueEdits }: Plan, only?: readonly string[]): string[] {
  return [...valueEdits].flatMap(([digest, values]) =>
    !only || only.includes(digest) ? [rosterField(valuesKey(digest), values)] : [],
  );
}

export type StaleInputs = { STALE: readonly StaleMember[]; SNAPSHOT: boolean };

/** For shell/nodes.sh. */
export type AwaitInputs = {
  ADDRESS: string;
  /** The nodes that must be in the cluster. */
  WANTED: { name: string; address: string }[];
  /** Those that must be Ready, and those among them whose API server must be too. */
  AWAITED: string[];
  API_SERVERS: string[];
  NO_NETWORK: boolean;
  READY_SECONDS: number;
};

export type DrainInputs = { READY_SECONDS: number; DRAIN_SECONDS: number; DRAIN_FLAG: string };

export function drainValues({ kubernetes: { version, timeouts } }: Spec): DrainInputs {
  return { READY_SECONDS: timeouts.ready, DRAIN_SECONDS: timeouts.drain, DRAIN_FLAG: releaseFor(version).drainFlag };
}

export type DownloadInputs = { DOWNLOADS: Download[]; SITE_SERVERS: string[] };

export function downloadValues(spec: Spec, facts: HostFacts | undefined, etcd?: string): DownloadInputs {
  return {
    DOWNLOADS: downloadsOf(spec, archOf(facts?.machine), mirrorOf(spec), etcd),
    SITE_SERVERS: siteServers(spec),
  };
}

export type KubeadmInputs = MarkInputs &
  ListedInputs &
  typeof LEFTOVERS & {
    /** For a control plane that has no keys for Secrets yet. */
    ENCRYPTION: Optional;
    KUBEADM_CONFIG: string;
    KUBELET_PATCH: Optional;
    PATCHES_PATH: string;
    KUBELET_FLAGS: string;
    OWN_ETCD: boolean;
    ETCD_FILES: Files;
  };

export function kubeadmValues(
  { spec, identity, etcdLogin, plan }: Omit<Wanted, "manifests"> & { readonly plan?: Pick<Plan, "encryption"> },
  { host, facts, rollingUpdate }: Pick<NodePlan, "host" | "facts" | "rollingUpdate">,
  config = isControlPlane(host) ? initConfig(spec, host, { facts }) : "",
): KubeadmInputs {
  return {
    ...markValues(identity, host),
    ...LEFTOVERS,
    // A join that starts over empties folders in which the set-up may have put files.
    ...listedValues(spec, host, rollingUpdate ? ["config"] : ["setup", "runtime", "config"]),
    // A member starts at the first phase. One that joins does so after the last.
    ENCRYPTION:
      isControlPlane(host) &&
      plan?.encryption?.keyId &&
      (plan.encryption.phases[0]?.get(host.name) ?? plan.encryption.final),
    KUBEADM_CONFIG: config,
    KUBELET_PATCH: kubeletPatch(spec, facts, host),
    PATCHES_PATH,
    KUBELET_FLAGS: kubeletFlags(spec, facts, host),
    OWN_ETCD: isControlPlane(host) && isStacked(spec),
    ETCD_FILES: isControlPlane(host) ? filesOf(etcdFiles(spec, etcdLogin)) : [],
  };
}
