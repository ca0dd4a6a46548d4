/** Turns the production settings into kubeadm's, so that they are planned, rolled out and put back like any other. */
import { createHash } from "node:crypto";
import { argumentsOf, controlPlaneFiles } from "../control-plane-files";
import type { Parsed } from "../schema";
import { listOf, merge, type Tree, treeOf, valueAt } from "../text/tree";

type Kubernetes = Parsed["kubernetes"];

export const AUDIT_POLICY = "/etc/muster/audit-policy.yaml";
export const AUDIT_LOGS = "/var/log/kubernetes/audit";
export const OIDC_CA = "/etc/muster/oidc-ca.crt";
/** Beside the CA, whose folder the API server mounts. */
export const ENCRYPTION_CONFIG = "/etc/kubernetes/pki/muster-encryption.json";

export const isHardened = ({ hardening }: Kubernetes): boolean => hardening === "cis";

function hasOwnFlag({ kubeadm }: Kubernetes, flag: string): boolean {
  return argumentsOf(treeOf(kubeadm.cluster.apiServer)).some(([name]) => name === flag);
}

/** Hardening turns on what the list neither sets nor does with flags of its own. */
function withImplied(kubernetes: Kubernetes): Kubernetes {
  if (!isHardened(kubernetes)) return kubernetes;
  return {
    ...kubernetes,
    audit: kubernetes.audit ?? !hasOwnFlag(kubernetes, "audit-policy-file"),
    encryptSecrets: kubernetes.encryptSecrets ?? !hasOwnFlag(kubernetes, "encryption-provider-config"),
  };
}

export function keyIdOf({ encryptSecrets }: Kubernetes): string | undefined {
  return encryptSecrets === true ? "1" : encryptSecrets ? encryptSecrets.keyId : undefined;
}

function apiServerFlags(kubernetes: Kubernetes): Tree {
  const { audit, oidc, encryptSecrets } = kubernetes;
  // The least that the CIS benchmark accepts.
  const { maxAge = 30, maxBackups = 10, maxSize = 100 } = treeOf(audit);
  return merge({
    ...(encryptSecrets && { "encryption-provider-config": ENCRYPTION_CONFIG }),
    ...(audit && {
      "audit-policy-file": AUDIT_POLICY,
      "audit-log-path": `${AUDIT_LOGS}/audit.log`,
      "audit-log-maxage": maxAge,
      "audit-log-maxbackup": maxBackups,
      "audit-log-maxsize": maxSize,
    }),
    ...(oidc && {
      "oidc-issuer-url": oidc.issuerUrl,
      "oidc-client-id": oidc.clientId,
      "oidc-ca-file": oidc.caPath && OIDC_CA,
      "oidc-username-claim": oidc.usernameClaim,
      "oidc-username-prefix": oidc.usernamePrefix,
      "oidc-groups-claim": oidc.groupsClaim,
      "oidc-groups-prefix": oidc.groupsClaim && (oidc.groupsPrefix ?? "oidc:").replace(/^-$/, ""),
    }),
    ...(isHardened(kubernetes) && {
      profiling: "false",
      "kubelet-certificate-authority": "/etc/kubernetes/pki/ca.crt",
      "service-account-extend-token-expiration": "false",
    }),
  });
}

function withSection(cluster: Tree, component: string, section: Tree): Tree {
  return merge(
    cluster,
    component.split(".").reduceRight((inner, key) => ({ [key]: inner }), section),
  );
}

/** A flag that the list sets itself wins. */
function withFlags(cluster: Tree, component: string, flags: Tree): Tree {
  const own = treeOf(cluster[component]);
  const named = argumentsOf(own).map(([name]) => name);
  const added = Object.entries(flags).filter(([name]) => !named.includes(name));
  if (added.length === 0) return cluster;
  const extraArgs = Array.isArray(own.extraArgs)
    ? [...listOf(own.extraArgs), ...added.map(([name, value]) => ({ name, value: String(value) }))]
    : Object.fromEntries(added);
  return withSection(cluster, component, { extraArgs });
}

export function volumesOf(cluster: Tree, component: string): Tree[] {
  return listOf(valueAt(cluster, [...component.split("."), "extraVolumes"])).map(treeOf);
}

function withVolume(cluster: Tree, component: string, path: string, more: Tree): Tree {
  const volumes = volumesOf(cluster, component);
  if (volumes.some(({ mountPath }) => mountPath === path)) return cluster;
  const name = `muster-${createHash("sha256").update(path).digest("hex").slice(0, 8)}`;
  return withSection(cluster, component, {
    extraVolumes: [...volumes, { name, hostPath: path, mountPath: path, ...more }],
  });
}

/** With the flags, the kubelet's settings and the certificate names that the production settings stand for. */
export function expanded(listed: Kubernetes): Kubernetes {
  const kubernetes = withImplied(listed);
  const { kubeadm, certificateNames, virtualAddress, audit } = kubernetes;
  let cluster = withFlags(kubeadm.cluster, "apiServer", apiServerFlags(kubernetes));
  for (const component of isHardened(kubernetes) ? ["controllerManager", "scheduler"] : []) {
    cluster = withFlags(cluster, component, { profiling: "false" });
  }
  if (audit) cluster = withVolume(cluster, "apiServer", AUDIT_LOGS, { pathType: "DirectoryOrCreate" });
  const kubelet = isHardened(kubernetes) ? { serverTLSBootstrap: true, ...kubeadm.kubelet } : kubeadm.kubelet;
  const more = virtualAddress && !certificateNames.includes(virtualAddress) ? [virtualAddress] : [];
  return { ...kubernetes, certificateNames: [...certificateNames, ...more], kubeadm: { ...kubeadm, cluster, kubelet } };
}

/** Mounts those of the `listed` files that a flag names, and that its pod would not see. */
export function withMounts(kubernetes: Kubernetes, listed: readonly string[]): Kubernetes {
  const cluster = controlPlaneFiles(kubernetes.kubeadm.cluster)
    .filter(({ path, onHost }) => onHost === undefined && listed.includes(path))
    .toSorted((a, b) => (a.path < b.path ? -1 : 1))
    .reduce(
      (sum, { component, path }) => withVolume(sum, component, path, { readOnly: true, pathType: "File" }),
      kubernetes.kubeadm.cluster,
    );
  return { ...kubernetes, kubeadm: { ...kubernetes.kubeadm, cluster } };
}
