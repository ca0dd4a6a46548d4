/** The programs, flags and kubeadm API of each Kubernetes version. */
export interface Release {
  /** Such as "v1.34.3". */
  readonly version: string;
  readonly kubeadmApi: "v1beta2" | "v1beta3" | "v1beta4";
  /** The keys of the NoSchedule taints that kubeadm gives a control plane. */
  readonly controlPlaneTaints: readonly string[];
  /** How `kubectl drain` is told that emptyDir volumes may go. */
  readonly drainFlag: string;
  /** The words before `renew` on kubeadm's command line. */
  readonly certsCommand: string;
  readonly containerd: string;
  /** For a separate etcd, and for snapshots of one. A stacked etcd is kubeadm's choice. */
  readonly etcd: string;
  readonly runc: string;
  readonly cniPlugins: string;
  readonly crictl: string;
  readonly flannel: string;
  readonly calico: string;
}

export const OLDEST_MINOR = 18;
export const NEWEST_MINOR = 34;
export const DEFAULT_VERSION = "v1.34.3";

const MASTER = "node-role.kubernetes.io/master";
const CONTROL_PLANE = "node-role.kubernetes.io/control-plane";

// containerd 1.7 is the one line that serves both CRI v1alpha2 (kubelets before 1.23) and v1.
const COMMON = { containerd: "1.7.34", etcd: "3.5.36", runc: "1.3.6", cniPlugins: "1.9.1", flannel: "0.28.11" };

/** Newest first. A row holds from its minor version until the row above it. */
const TABLE = [
  { from: 31, kubeadmApi: "v1beta4", controlPlaneTaints: [CONTROL_PLANE] },
  { from: 25, kubeadmApi: "v1beta3", controlPlaneTaints: [CONTROL_PLANE] },
  { from: 24, kubeadmApi: "v1beta3", controlPlaneTaints: [CONTROL_PLANE, MASTER] },
  { from: 22, kubeadmApi: "v1beta3", controlPlaneTaints: [MASTER] },
  { from: OLDEST_MINOR, kubeadmApi: "v1beta2", controlPlaneTaints: [MASTER] },
] as const;

function calicoFor(minor: number): string {
  return minor >= 31 ? "3.31.7" : minor >= 29 ? "3.29.7" : minor >= 27 ? "3.27.5" : "3.25.2";
}

export function minorOf(version: string): number {
  return Number(version.split(".")[1]);
}

export function releaseFor(version: string): Release {
  const minor = minorOf(version);
  const row = TABLE.find(({ from }) => minor >= from);
  if (!row) throw new RangeError(`Kubernetes ${version} is older than 1.${OLDEST_MINOR}`);
  const { kubeadmApi, controlPlaneTaints } = row;
  const drainFlag = minor < 20 ? "--delete-local-data" : "--delete-emptydir-data";
  // Before 1.23, crictl's releases have no usable checksum file.
  const crictl = `1.${Math.max(minor, 23)}.0`;
  const certsCommand = minor < 20 ? "alpha certs" : "certs";
  return {
    ...COMMON,
    certsCommand,
    version,
    kubeadmApi,
    controlPlaneTaints,
    drainFlag,
    crictl,
    calico: calicoFor(minor),
  };
}
