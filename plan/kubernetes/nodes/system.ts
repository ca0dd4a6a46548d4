/** Whether a host's machine and operating system can be a node. */
import { minorOf } from "../../../config/releases/versions";
import { type HostSpec, isControlPlane, type Spec } from "../../../config/spec";
import type { HostFacts } from "../../../survey/host/facts";
import { isStacked } from "../../etcd/layout";
import { portFaults } from "../../membership/host-checks";
import { isOlder, platformFaults, releaseFaults } from "../../membership/systems";
import { cgroupFaults, isWaived } from "./waivers";

const MACHINES = ["x86_64", "aarch64"];
const NEEDED_MIB = { "/var/lib": 2048, "/opt": 512 };
const FIREWALL_OPT_IN = "set system.openFirewall: true and Muster opens the cluster's ports in it";
const OLDEST_KERNEL = "4.18";
export function* systemFaults(host: HostSpec, facts: HostFacts, spec: Spec): Generator<string> {
  const { kernel = "" } = facts;
  yield* platformFaults(facts.hasSystemd && facts.hasPackageManager);
  yield* releaseFaults(facts.system);
  if (isOlder(kernel, OLDEST_KERNEL)) yield `its kernel ${kernel} is too old. Upgrade it to ${OLDEST_KERNEL} or later.`;
  if (facts.cgroupV2 && minorOf(spec.kubernetes.version) < 19) {
    yield "has cgroup v2, which Kubernetes 1.18 cannot use. Choose a later version, or boot it with systemd.unified_cgroup_hierarchy=0.";
  }
  yield* cgroupFaults(spec, facts);
  for (const name of facts.missingModules ?? []) {
    yield `its kernel ${kernel} lacks the module ${name}. Install that kernel's modules package, or reboot into a newer kernel that is installed.`;
  }
  yield* machineFaults(facts);
  yield* guardFaults(facts, spec);
  if (isControlPlane(host)) yield* sizeFaults(facts, spec);
  // What an earlier attempt of Muster's left is cleared before the next.
  if ((facts.mark?.join ?? "none") === "none") yield* leftovers(host, facts, spec);
}

/** What holds for a host that runs only etcd, too. */
export function* machineFaults(facts: HostFacts): Generator<string> {
  const { machine, freeMiB, optFreeMiB = Infinity, optUnfit, mark } = facts;
  if (!MACHINES.includes(machine)) yield `is a ${machine} machine. Use amd64 or arm64.`;
  const lack = (folder: keyof typeof NEEDED_MIB, free: number): string[] =>
    free < NEEDED_MIB[folder]
      ? [`${folder} has ${free} MiB free and needs ${NEEDED_MIB[folder]}. Free some space.`]
      : [];
  yield* lack("/var/lib", freeMiB);
  // On a marked host, Muster's own programs may be what fills it.
  if (!mark) yield* lack("/opt", optFreeMiB);
  if (optUnfit)
    yield "/opt is mounted noexec or read-only, and Kubernetes' programs go there. Mount it with exec and rw.";
  if (facts.firewalldAtBoot) {
    yield `firewalld is stopped, but starts at the next boot. Disable it; or start it, ${FIREWALL_OPT_IN}.`;
  }
}

function* guardFaults(facts: HostFacts, { system }: Spec): Generator<string> {
  if (facts.selinuxEnforcing && !system.permissiveSelinux) {
    yield "SELinux is enforcing, now or from the next boot. Make it permissive, in /etc/selinux/config too, or set system.permissiveSelinux: true and Muster does.";
  }
  if (facts.firewalld && !system.openFirewall)
    yield `firewalld is running. Stop and disable it, or ${FIREWALL_OPT_IN}.`;
}

/** kubeadm's own demands, which it would make only after the host was changed. */
function* sizeFaults({ cpus, memoryMiB }: HostFacts, spec: Spec): Generator<string> {
  const demands = [
    ["NumCPU", cpus, 2, "CPU"],
    ["Mem", memoryMiB, 1700, "MiB of memory"],
  ] as const;
  for (const [check, found, needed, unit] of demands) {
    if (!found || found >= needed || isWaived(check, spec)) continue;
    yield `has ${found} ${unit}, and a control plane needs ${needed}. Add some, or list ${check} in kubernetes.kubeadm.ignorePreflightErrors.`;
  }
}

function* leftovers(host: HostSpec, facts: HostFacts, spec: Spec): Generator<string> {
  const runsEtcd = isControlPlane(host) && isStacked(spec);
  if (runsEtcd && facts.hasEtcdData) {
    yield "/var/lib/etcd holds data that is not this cluster's. Move it away.";
  }
  const ports = [...(isControlPlane(host) ? [6443] : []), ...(runsEtcd ? [2379, 2380] : []), 10250];
  const needed = ports.filter((port) => !isWaived(`Port-${port}`, spec)).map((port) => ({ port }));
  yield* portFaults(needed, facts.listening);
}
