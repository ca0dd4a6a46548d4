/** The roster keeps three digests for each node. A node gets a changed setting only because one of them then differs. */
import { contents } from "../../../config/named-files";
import { bundleOf } from "../../../config/releases/downloads";
import type { Parsed } from "../../../config/schema";
import { type HostSpec, isControlPlane, type Spec } from "../../../config/spec";
import { valueAt } from "../../../config/text/tree";
import type { RosterEntry } from "../../../survey/kubernetes/roster";
import { nodeImages } from "../../bundle";
import { digest, orderings } from "../../digest";
import { externalEtcd } from "../../etcd/layout";
import { proxyBackends } from "../endpoint";
import { type DigestKind, filesFor, ownSettings } from "./own-settings";
import { optionalRules } from "./ports";

/** Raise this when a change to prepare.sh must reach the hosts of existing clusters. */
const SETUP_REVISION = 1;

type Under<Top extends string, Section> = `${Top}.${keyof Section & string}`;
type Setting =
  | Exclude<keyof Parsed, "kubernetes" | "system" | "images" | "downloads">
  | Under<"kubernetes", Omit<Parsed["kubernetes"], "kubeadm">>
  | Under<"host", Parsed["hosts"][string]>
  | Under<"kubernetes.kubeadm", Parsed["kubernetes"]["kubeadm"]>
  | { [Top in "system" | "images" | "downloads"]: Under<Top, Parsed[Top]> }["system" | "images" | "downloads"];

/** The settings that the three digest functions name. */
type Digested =
  | ("bundle" | "registries" | "containerd" | `system.${"openFirewall" | "permissiveSelinux"}`)
  | `kubernetes.${"kubeletArgs" | "certificateNames" | "etcd" | "kubeadm.kubelet" | "kubeadm.cluster"}`
  // Through `ownSettings`, or as the flags that config/production/ makes of them.
  | (
      | "pools"
      | "files"
      | "backups"
      | `kubernetes.${"virtualAddress" | "encryptSecrets" | "audit" | "oidc" | "hardening"}`
    )
  | `host.${"pool" | "kubelet" | "kubeletArgs" | "containerd" | "sysctls" | "modules" | "files"}`;

/** The settings that cannot change (see `fixedSettings`), are applied in another way, or only steer a run. */
type NotDigested =
  | ("hosts" | "ssh" | "swarm" | "adopt" | "protect" | "retain" | "allowMassRemoval" | "downloads.mirror")
  | "inventoryReading"
  | `host.${"address" | "internalAddress" | "roles" | "labels" | "taints" | "ssh" | "retain" | "maintenance"}`
  | `images.${"registry" | "kubernetes"}`
  | `system.${"allowSharedUuid" | "allowCgroupV1" | "repair" | "reboot" | "packageLockTimeout"}`
  | `kubernetes.${"version" | "network" | "podsCidr" | "servicesCidr" | "dnsDomain" | "endpoint" | "apiAddress"}`
  | `kubernetes.${"flannel" | "calico" | "cilium" | "charts" | "addons"}`
  | `kubernetes.${"manifests" | "allowDataLoss" | "maxUnavailable" | "checks" | "timeouts"}`
  | `kubernetes.kubeadm.${"kubeProxy" | "ignorePreflightErrors"}`;

type Kind = "setup" | "runtime" | "config" | "control-plane config";

/** Every other setting, with its digest. The compiler refuses a new setting until it is here or in NotDigested. */
export const DIGEST_OF: {
  [Path in Exclude<Setting, Digested | NotDigested>]: Path extends `host.${string}`
    ? Exclude<Kind, "setup" | "runtime">
    : Kind;
} = {};

/** A setting counts only once it is set, so a new release changes no stored digest. */
export function others(spec: Spec, kind: Kind, host?: HostSpec): unknown[] {
  const entries = Object.entries<Kind>(DIGEST_OF).flatMap(([path, each]) => {
    const value = valueAt({ ...spec, host }, path.split("."));
    return each === kind && value !== undefined ? [[path, value]] : [];
  });
  return entries.length > 0 ? [Object.fromEntries(entries)] : [];
}

/** Covers what disturbs no pod, and so reaches all nodes at once. */
export function setupDigest(spec: Spec, host?: HostSpec): string {
  const { openFirewall, permissiveSelinux } = spec.system;
  const bundle = bundleOf(spec);
  const more = [...(bundle ? [nodeImages(bundle)] : []), ...others(spec, "setup"), ...ownSettings(spec, "setup", host)];
  return digest([
    SETUP_REVISION,
    proxyBackends(spec),
    openFirewall,
    permissiveSelinux,
    ...more,
    ...optionalRules(spec),
  ]);
}

/** Covers what restarts the kubelet or the control plane, and so takes a rolling update. */
export function configDigest(spec: Spec, host: HostSpec): string {
  const { kubeletArgs, kubeadm, certificateNames } = spec.kubernetes;
  const etcd = (): unknown[] => (spec.inherited ? [] : [externalEtcd(spec), contents(spec.files.etcdLogin)]);
  const own = isControlPlane(host)
    ? [certificateNames.toSorted(), kubeadm.cluster, ...etcd(), ...others(spec, "control-plane config", host)]
    : [];
  return digest([
    kubeletArgs,
    kubeadm.kubelet,
    ...own,
    ...others(spec, "config", host),
    ...ownSettings(spec, "config", host),
  ]);
}

/** Covers what restarts containerd, which takes a rolling update too. */
export function runtimeDigest(spec: Spec, host?: HostSpec, ofRegistries = registryDigests(spec)[0]): string {
  return digest([ofRegistries, spec.containerd, ...others(spec, "runtime"), ...ownSettings(spec, "runtime", host)]);
}

export function hasCurrentRuntime(spec: Spec, host: HostSpec, recorded: string | undefined): boolean {
  return registryDigests(spec).some((each) => runtimeDigest(spec, host, each) === recorded);
}

const cache = new WeakMap<Spec["registries"], string[]>();

/** The current digest, and then those that release 900f96c may have stored for the same registries. */
function registryDigests({ registries, files }: Spec): string[] {
  if (!cache.has(registries)) {
    const cas = contents(files.registryCas);
    const earlier = orderings(cas.map(([, text]) => text)).map((texts) => digest([registries, texts]));
    cache.set(registries, cas.length > 1 ? [digest([registries, Object.fromEntries(cas)]), ...earlier] : earlier);
  }
  return cache.get(registries) ?? [];
}

/** Whether a node has each. A host list that is read without its stack lacks the stack's secrets, and cannot tell for those with one. */
export function currentDigests(
  spec: Spec,
  host: HostSpec,
  entry: RosterEntry,
): Record<DigestKind, boolean | undefined> {
  const { registries, backups } = spec;
  const lacksFile = (kind: DigestKind): boolean => filesFor(spec, host, kind).some(({ isWithheld }) => isWithheld);
  const lacksKeys = isControlPlane(host) && backups && !(backups.s3.accessKey && backups.s3.secretKey);
  const lacksLogin = Object.values(registries).some(({ username, password }) => username && !password);
  return {
    setup: lacksKeys || lacksFile("setup") ? undefined : entry.setup === setupDigest(spec, host),
    runtime: lacksLogin || lacksFile("runtime") ? undefined : hasCurrentRuntime(spec, host, entry.runtime),
    config: lacksFile("config") ? undefined : entry.config === configDigest(spec, host),
  };
}
