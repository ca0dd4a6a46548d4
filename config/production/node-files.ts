/** The files that a node gets, and which of its programs read them. */
import { controlPlaneFiles } from "../control-plane-files";
import { MusterError } from "../errors";
import { attempt, type Read } from "../named-files";
import type { Parsed } from "../schema";
import type { Pool } from "../schema/nodes";
import { readBytes, readText } from "../text/files";
import { formatPath, leaves, type Path, type Tree, treeOf } from "../text/tree";
import { auditPolicy } from "./audit-policy";
import { AUDIT_POLICY, OIDC_CA, volumesOf } from "./control-plane";

export interface NodeFile {
  readonly path: string;
  readonly base64: Read<string>;
  /** Whether the settings have neither its source nor its content, as a list without its stack may not. */
  readonly isWithheld?: boolean;
  readonly mode: string;
  readonly owner: string;
  /** "containerd", "kubelet" or parts of the control plane. They restart when it changes. */
  readonly readers: readonly string[];
}

const LARGEST = 2 ** 20;

const COMPONENTS: Readonly<Record<string, string>> = {
  "etcd.local": "etcd",
  apiServer: "kube-apiserver",
  controllerManager: "kube-controller-manager",
  scheduler: "kube-scheduler",
};

export function fileOf(path: string, read: () => Buffer | string, mode = "0644", owner = "root"): NodeFile {
  const base64 = attempt(() => Buffer.from(read()).toString("base64"));
  return { path, base64, mode: mode.padStart(4, "0"), owner, readers: [] };
}

/** `owner` is the path of the settings that have this `files`. */
export function readFiles(files: Pool["files"] = {}, owner: Path = []): NodeFile[] {
  return Object.entries(files).map(([path, file]) => {
    const setting = formatPath([...owner, "files", path]);
    const isWithheld = file.source === undefined && file.content === undefined;
    const read = (): Buffer => {
      if (isWithheld)
        throw new MusterError(`${setting}: has neither source nor content. Give it one, in the list or in the stack.`);
      const bytes = file.source ? readBytes(file.source, `${setting}.source`) : Buffer.from(file.content ?? "");
      if (bytes.length <= LARGEST) return bytes;
      throw new MusterError(
        `${setting}: is over 1 MiB, and would be stored in the state. Ship it in a package or an image.`,
      );
    };
    return { ...fileOf(path, read, file.mode ?? (file.source ? "0644" : "0600"), file.owner), isWithheld };
  });
}

function readIssuersCa(path: string): string {
  const text = readText(path, "kubernetes.oidc.caPath");
  if (text.includes("-----BEGIN CERTIFICATE-----")) return text;
  throw new MusterError(
    `kubernetes.oidc.caPath: ${path}: holds no certificate in PEM. Name the issuer's CA in that form.`,
  );
}

/** Those that `audit` and `oidc` put on every control plane. */
export function productionFiles({ audit, oidc }: Parsed["kubernetes"]): NodeFile[] {
  const caPath = oidc?.caPath;
  return [
    ...(audit ? [fileOf(AUDIT_POLICY, () => auditPolicy(treeOf(audit).policy), "0600")] : []),
    ...(caPath ? [fileOf(OIDC_CA, () => readIssuersCa(caPath))] : []),
  ];
}

/** Whether one of these settings is the file, a folder that holds it, or a pattern in such a folder. */
function names(settings: unknown, path: string): boolean {
  return [...leaves(settings)].some(([, value]) => {
    const named = typeof value === "string" ? value.replace(/\/([^/]*\*.*)?$/, "") : "";
    return named.startsWith("/") && `${path}/`.startsWith(`${named}/`);
  });
}

/** `cluster` is kubeadm's ClusterConfiguration, on a control plane. */
export function readersOf(path: string, settings: { containerd: unknown; kubelet: unknown; cluster: Tree }): string[] {
  const { containerd, kubelet, cluster } = settings;
  if (names([containerd, "/etc/containerd/conf.d"], path)) return ["containerd"];
  const named = controlPlaneFiles(cluster).filter(({ onHost }) => onHost === path);
  const reads = (component: string): boolean =>
    named.some((each) => each.component === component) ||
    volumesOf(cluster, component).some(({ hostPath }) => names(hostPath, path));
  const components = Object.entries(COMPONENTS).flatMap(([component, name]) => (reads(component) ? name : []));
  return [...components, ...(names(kubelet, path) ? ["kubelet"] : [])];
}
