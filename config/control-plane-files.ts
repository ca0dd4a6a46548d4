/** The files on a control plane that `kubernetes.kubeadm.cluster` names. */
import { posix } from "node:path";
import { isTree, listOf, type Tree, treeOf, valueAt } from "./text/tree";

export interface ControlPlaneFile {
  /** Its key under `kubernetes.kubeadm.cluster`, such as "apiServer". */
  readonly component: string;
  /** Under `kubernetes.kubeadm.cluster`. */
  readonly setting: string;
  readonly path: string;
  /** Where the component finds it on the host. Unset if its pod mounts no folder that has it. */
  readonly onHost?: string;
}

const CA_FOLDERS = [
  "/etc/ssl/certs",
  "/etc/pki",
  "/etc/ca-certificates",
  "/usr/share/ca-certificates",
  "/usr/local/share/ca-certificates",
];

/** What kubeadm mounts in each component's pod by itself. */
const MOUNTS = {
  apiServer: ["/etc/kubernetes/pki", ...CA_FOLDERS],
  controllerManager: ["/etc/kubernetes/pki", "/etc/kubernetes/controller-manager.conf", ...CA_FOLDERS],
  scheduler: ["/etc/kubernetes/scheduler.conf"],
  "etcd.local": ["/etc/kubernetes/pki/etcd", "/var/lib/etcd"],
};
/** The flags whose file a component reads as it starts. */
const READS = /^(?!log[-_]file$).*(file|config|-key|-certificate|-authority)$/;
/** kubeadm or Muster makes these before the component starts. */
const MADE =
  /^\/etc\/kubernetes\/((controller-manager|scheduler)\.conf|pki\/(etcd-client\/.*|muster-encryption\.json|(ca|sa|apiserver(-\w+-client)?|front-proxy-(ca|client)|etcd\/(ca|server|peer|healthcheck-client))\.(crt|key|pub)))$/;

export function argumentsOf({ extraArgs }: Tree): [string, unknown][] {
  if (isTree(extraArgs)) return Object.entries(extraArgs);
  return listOf(extraArgs)
    .map(treeOf)
    .map(({ name, value }) => [String(name), value]);
}

export function controlPlaneFiles(cluster: Tree): ControlPlaneFile[] {
  return Object.entries(MOUNTS).flatMap(([component, folders]) => {
    const settings = treeOf(valueAt(cluster, component.split(".")));
    const volumes = listOf(settings.extraVolumes).map(treeOf);
    const mounts = [
      ...volumes.map(({ mountPath, hostPath }) => [String(mountPath), String(hostPath)] as const),
      ...folders.map((folder) => [folder, folder] as const),
    ].sort(([a], [b]) => b.length - a.length);
    const onHost = (path: string): string | undefined => {
      const mount = mounts.find(([inPod]) => !posix.relative(inPod, path).startsWith(".."));
      return mount && posix.join(mount[1], posix.relative(mount[0], path));
    };
    // A flag may name several files, as in CERTIFICATE,KEY:DOMAINS.
    const ofFlags = argumentsOf(settings).flatMap(([name, value]) =>
      (READS.test(name) && typeof value === "string" ? value.replace(/:.*/, "").split(",") : [])
        .filter((path) => path.startsWith("/"))
        .map((path) => ({ setting: `${component}.extraArgs.${name}`, path, onHost: onHost(path) })),
    );
    // The kubelet starts no pod whose volume must exist and does not.
    const ofVolumes = volumes
      .filter(
        ({ pathType, hostPath }) => typeof hostPath === "string" && /^(File|Directory|Socket)$/.test(String(pathType)),
      )
      .map(({ hostPath }) => ({
        setting: `${component}.extraVolumes`,
        path: String(hostPath),
        onHost: String(hostPath),
      }));
    return [...ofFlags, ...ofVolumes]
      .filter(({ onHost = "" }) => !MADE.test(onHost))
      .map((file) => ({ ...file, component }));
  });
}
