/**
 * Where etcd runs: on the control planes (stacked), on hosts with the role etcd (separate), or elsewhere (external).
 */
import { contents } from "../../config/named-files";
import { etcdHostsOf, type ExternalEtcd, type HostSpec, type Spec } from "../../config/spec";
import { treeOf, valueAt } from "../../config/text/tree";
import { digest } from "../digest";

const FOLDER = "/etc/kubernetes/pki/etcd-client";

export function etcdUrl({ internalAddress }: Pick<HostSpec, "internalAddress">, port = 2379): string {
  return `https://${internalAddress}:${port}`;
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
  const login = contents(spec.files.etcdLogin);
  // The API server reloads a client certificate, but not a CA. A new file name makes it restart.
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

/** etcdctl's flags for an external etcd. Empty for any other. */
export function etcdctlArguments(spec: Spec): string[] {
  const { endpoints = [], caFile, certFile, keyFile } = (etcdLayout(spec) === "external" && externalEtcd(spec)) || {};
  const flags = { endpoints: endpoints.join(","), cacert: caFile, cert: certFile, key: keyFile };
  return Object.entries(flags).flatMap(([flag, value]) => (value ? [`--${flag}=${value}`] : []));
}

export function etcdPrefix({ kubernetes }: Spec): string {
  return String(valueAt(kubernetes.kubeadm.cluster, ["apiServer", "extraArgs", "etcd-prefix"]) ?? "/registry");
}

/** The API server's TLS files for an etcd that is not stacked, by path. */
export function etcdFiles(spec: Spec, login = contents(spec.files.etcdLogin)): Record<string, string> {
  const { caFile = "", certFile = "", keyFile = "" } = externalEtcd(spec) ?? {};
  return login && !spec.inherited ? { [caFile]: login.ca, [certFile]: login.cert, [keyFile]: login.key } : {};
}
