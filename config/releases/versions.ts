import { coerce } from "semver";

/** The programs, flags and kubeadm API of each Kubernetes version. */
export interface Release {
  /** Such as "v1.34.3". */
  readonly version: string;
  readonly kubeadmApi: "v1beta2" | "v1beta3" | "v1beta4";
  /** The keys of the NoSchedule taints that kubeadm gives a control plane. */
  readonly controlPlaneTaints: readonly string[];
  /** Lets `kubectl drain` delete emptyDir volumes. */
  readonly drainFlag: string;
  /** The words before `renew` on kubeadm's command line. */
  readonly certsCommand: readonly string[];
  /** Whether `kubeadm upgrade node` has checks, and so the flag that skips them. */
  readonly upgradeHasChecks: boolean;
  readonly containerd: string;
  /** The versions of containerd that suit it, as a semver range. */
  readonly containerdRange: string;
  /** For a separate etcd, and for snapshots of one. A stacked etcd is kubeadm's choice. */
  readonly etcd: string;
  readonly runc: string;
  readonly cniPlugins: string;
  readonly crictl: string;
}

export const OLDEST_MINOR = 18;
const NEWEST_MINOR = 37;
/** For a new cluster whose list names none. A running cluster keeps its own. */
export const DEFAULT_VERSION = "v1.37.3";

const MASTER = "node-role.kubernetes.io/master";
const CONTROL_PLANE = "node-role.kubernetes.io/control-plane";

/** The etcd image of Kubernetes 1.34.0 and 1.34.1 has no restore program, so a restore uses the next one. */
export const RESTORE_TAGS = { unfit: "3.6.4-0", fit: "3.6.5-0" };

/** One release of each minor line of etcd, oldest first. A member moves along them one at a time. */
export const ETCD_VERSIONS = ["3.5.36", "3.6.17", "3.7.4"] as const;

const CURRENT_RUNTIME = { containerd: "2.3.9", runc: "1.5.3" };

/** Newest first, as below. The ranges are containerd's own: https://containerd.io/releases/#kubernetes-support */
const PROGRAMS = [
  { from: 37, ...CURRENT_RUNTIME, etcd: ETCD_VERSIONS[2], containerdRange: ">=2.3" },
  { from: 36, ...CURRENT_RUNTIME, etcd: ETCD_VERSIONS[1], containerdRange: ">=2.2" },
  { from: 35, ...CURRENT_RUNTIME, etcd: ETCD_VERSIONS[1], containerdRange: "^1.7.28 || >=2.1.5" },
  // containerd 1.7 is the one line that serves both CRI v1alpha2 (kubelets before 1.23) and v1.
  { from: OLDEST_MINOR, containerd: "1.7.34", runc: "1.3.6", etcd: ETCD_VERSIONS[0], containerdRange: ">=1.6" },
] as const;

/** The last day of upstream's support. An earlier minor version is past it. */
const END_OF_LIFE: Readonly<Record<number, string>> = { 35: "2027-02-28", 36: "2027-06-28", 37: "2027-10-28" };

/** Newest first. A row holds from its minor version until the row above it. */
const TABLE = [
  { from: 31, kubeadmApi: "v1beta4", controlPlaneTaints: [CONTROL_PLANE] },
  { from: 25, kubeadmApi: "v1beta3", controlPlaneTaints: [CONTROL_PLANE] },
  { from: 24, kubeadmApi: "v1beta3", controlPlaneTaints: [CONTROL_PLANE, MASTER] },
  { from: 22, kubeadmApi: "v1beta3", controlPlaneTaints: [MASTER] },
  { from: OLDEST_MINOR, kubeadmApi: "v1beta2", controlPlaneTaints: [MASTER] },
] as const;

export function minorOf(version: string): number {
  return coerce(version)?.minor ?? NaN;
}

export function isSupported(version: string | undefined): version is string {
  return version !== undefined && /^v1\.\d+\.\d+$/.test(version) && minorOf(version) >= OLDEST_MINOR;
}

export function releaseFor(version: string): Release {
  const minor = minorOf(version);
  const row = TABLE.find(({ from }) => minor >= from);
  const programs = PROGRAMS.find(({ from }) => minor >= from);
  if (!row || !programs) throw new RangeError(`Kubernetes ${version} is older than 1.${OLDEST_MINOR}`);
  return {
    ...row,
    ...programs,
    version,
    drainFlag: minor < 20 ? "--delete-local-data" : "--delete-emptydir-data",
    certsCommand: minor < 20 ? ["alpha", "certs"] : ["certs"],
    upgradeHasChecks: minor > 18,
    cniPlugins: "1.9.1",
    // Before 1.23, crictl's releases have no usable checksum file.
    crictl: `1.${Math.max(minor, 23)}.0`,
  };
}

/** For a version that upstream no longer supports, or that Muster does not know yet. */
export function supportWarnings(version: string, now = new Date()): string[] {
  const minor = minorOf(version);
  if (minor > NEWEST_MINOR) {
    return [
      `kubernetes.version: ${version} is newer than Muster knows (1.${NEWEST_MINOR}), and is treated like that one.`,
    ];
  }
  if (now.toISOString().slice(0, 10) <= (END_OF_LIFE[minor] ?? "")) return [];
  return [
    `kubernetes.version: ${version} is past its end of life, and gets no security fixes. Upgrade, one minor version at a time.`,
  ];
}
