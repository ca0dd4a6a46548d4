/** Where a cluster's etcd runs: on the control planes, on hosts with the role etcd, or in its owner's care. */
import { readText } from "../../config/text/files";
import { etcdHostsOf, type ExternalEtcd, type HostSpec, type Spec } from "../../config/spec";
import { treeOf, valueAt } from "../../config/text/tree";
import { digest } from "../digest";
import type { Credentials } from "../kubernetes/types";

const FOLDER = "/etc/kubernetes/pki/etcd-client";

export function etcdUrl({ internalAddress }: Pick<HostSpec, "internalAddress">, port = 2379): string {
  return `https://${internalAddress}:${port}`;
}

/** The files that `kubernetes.etcd` names. */
export function namedLogin({ kubernetes: { etcd } }: Spec): Credentials | undefined {
  const read = (key: "caPath" | "certPath" | "keyPath"): string =>
    readText(etcd?.[key] ?? "", `kubernetes.etcd.${key}`);
  return etcd?.caPath === undefined ? undefined : { ca: read("caPath"), cert: read("certPath"), key: read("keyPath") };
}

/** kubeadm's `etcd.external`. Undefined if etcd is stacked on the control planes. */
export function externalEtcd(spec: Spec): ExternalEtcd | undefined {
  if (spec.inherited) return spec.inherited.etcd;
  const files = (ca: string): Omit<ExternalEtcd, "endpoints"> => ({
    caFile: `${FOLDER}/${ca}.crt`,
    certFile: `${FOLDER}/client.crt`,
    keyFile: `${FOLDER}/client.key`,
  });
  const { etcd, kubeadm } = spec.kubernetes;
  const login = namedLogin(spec);
  // An API server reads a new client certificate by itself. A new CA needs the restart that a new name brings.
  if (etcd) return { endpoints: etcd.endpoints, ...(login && files(`ca-${digest(login.ca)}`)) };
  const hosts = etcdHostsOf(spec);
  if (hosts.length > 0) return { endpoints: hosts.map((host) => etcdUrl(host)), ...files("ca") };
  return treeOf(kubeadm.cluster.etcd).external as ExternalEtcd | undefined;
}

export function isStacked(spec: Spec): boolean {
  return (!spec.kubernetes.etcd || !!spec.inherited) && externalEtcd(spec) === undefined;
}

export function etcdLayout(spec: Spec): "stacked" | "separate" | "external" {
  return isStacked(spec) ? "stacked" : etcdHostsOf(spec).length > 0 ? "separate" : "external";
}

/** How etcdctl on a control plane asks an external etcd. Empty for any other. */
export function etcdctlArguments(spec: Spec): string[] {
  const { endpoints = [], caFile, certFile, keyFile } = (etcdLayout(spec) === "external" && externalEtcd(spec)) || {};
  const flags = { endpoints: endpoints.join(","), cacert: caFile, cert: certFile, key: keyFile };
  return Object.entries(flags).flatMap(([flag, value]) => (value ? [`--${flag}=${value}`] : []));
}

/** Where the API server keeps its keys. */
export function etcdPrefix({ kubernetes }: Spec): string {
  return String(valueAt(kubernetes.kubeadm.cluster, ["apiServer", "extraArgs", "etcd-prefix"]) ?? "/registry");
}

/** Paths and texts in turn, for ETCD_FILES in shell/kubeadm.sh. */
export function etcdFiles(spec: Spec, login = namedLogin(spec)): string[] {
  const { caFile = "", certFile = "", keyFile = "" } = externalEtcd(spec) ?? {};
  return login && !spec.inherited ? [caFile, login.ca, certFile, login.cert, keyFile, login.key] : [];
}
