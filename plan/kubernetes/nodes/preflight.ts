/** What is wrong with the hosts that are about to join. All of it is reported before anything changes. */
import { minorOf } from "../../../config/releases/versions";
import { etcdHostsOf, type HostSpec, isControlPlane, type Spec } from "../../../config/spec";
import type { HostFacts } from "../../../survey/host/facts";
import type { Survey } from "../../../survey/kubernetes";
import { isNewToEtcd } from "../../../survey/kubernetes/links";
import { isStacked } from "../../etcd/layout";
import { aboutHost, firewallFaults, firewallOptIn, isUnjoined, portFaults } from "../../membership/host-checks";
import { isOlder, platformFaults, releaseFaults } from "../../membership/systems";
import { containerdFault } from "../../render/containerd";
import { blockedPorts } from "./firewall";
import { folderFaults } from "./folders";
import { networkFaults } from "./network";
import { runtimeFaults } from "./runtime";
import { cgroupFaults, isWaived } from "./waivers";

const MACHINES = ["x86_64", "aarch64"];
const OLDEST_KERNEL = "4.18";
const CLOCK_SLACK_SECONDS = 120;

export function* preflight(
  joiners: readonly HostSpec[],
  primary: HostSpec,
  spec: Spec,
  survey: Survey,
): Generator<string> {
  const primaryFacts = survey.probes.get(primary.name)?.facts;
  // A live cluster's clock is the reference. A new cluster's certificates must be valid on the operator's machine.
  const primaryIsRight = primaryFacts && (survey.cluster || Math.abs(primaryFacts.clockOffset) <= CLOCK_SLACK_SECONDS);
  const clock = primaryIsRight
    ? { name: primary.name, offset: primaryFacts.clockOffset }
    : { name: "this machine", offset: 0 };
  const joining = new Set(joiners.map(({ name }) => name));
  const members = [...(survey.cluster?.nodes.values() ?? [])].filter(({ name }) => !joining.has(name));
  const machines = new Map(members.map(({ machineId, name }) => [machineId, name]));
  const uuids = new Map(members.map(({ productUuid, name }) => [productUuid, name]));
  for (const host of joiners) {
    const facts = survey.probes.get(host.name)?.facts;
    if (!facts) continue;
    const faults = [
      ...systemFaults(host, facts, spec),
      ...networkFaults(host, facts, spec),
      ...clockFaults(facts, clock),
    ];
    const twin = facts.machineId && machines.get(facts.machineId);
    if (twin) {
      faults.push(
        `has the machine ID of ${twin}, as a cloned disk does. Empty its /etc/machine-id, delete /var/lib/dbus/machine-id and reboot it.`,
      );
    }
    const uuidTwin = facts.productUuid && uuids.get(facts.productUuid);
    if (uuidTwin && !spec.system.allowSharedUuid) {
      faults.push(
        `has the product_uuid of ${uuidTwin}, by which storage and cloud drivers tell nodes apart. Give the machine its own, or set system.allowSharedUuid: true.`,
      );
    }
    machines.set(facts.machineId, host.name);
    uuids.set(facts.productUuid, host.name);
    const runtime = containerdFault(spec, facts);
    yield* aboutHost(host, [...faults, ...(runtime ? [runtime] : runtimeFaults(spec, facts))]);
  }
  for (const host of etcdHostsOf(spec)) {
    const probe = survey.etcd?.get(host.name);
    if (!probe?.facts || !isNewToEtcd(probe) || joining.has(host.name)) continue;
    joining.add(host.name);
    yield* aboutHost(host, [...machineFaults(probe.facts), ...clockFaults(probe.facts, clock)]);
  }
  yield* blockedPorts(joining, spec, survey);
}

function* clockFaults({ clockOffset }: HostFacts, right: { name: string; offset: number }): Generator<string> {
  const offset = clockOffset - right.offset;
  const side = offset > 0 ? "ahead of" : "behind";
  if (Math.abs(offset) > CLOCK_SLACK_SECONDS) {
    yield `its clock is ${Math.abs(offset)} s ${side} ${right.name}'s. Synchronise them, for example with chrony.`;
  }
}

function* systemFaults(host: HostSpec, facts: HostFacts, spec: Spec): Generator<string> {
  const { kernel = "" } = facts;
  yield* platformFaults(facts.hasSystemd && facts.hasPackageManager);
  yield* releaseFaults(facts.system);
  if (isOlder(kernel, OLDEST_KERNEL)) yield `its kernel ${kernel} is too old. Upgrade it to ${OLDEST_KERNEL} or later.`;
  if (facts.cgroupV2 && minorOf(spec.kubernetes.version) < 19) {
    yield "has cgroup v2, which Kubernetes 1.18 cannot use. Choose a later version, or boot it with systemd.unified_cgroup_hierarchy=0.";
  }
  yield* cgroupFaults(spec, facts);
  for (const name of facts.missingModules) {
    yield `its kernel ${kernel} lacks the module ${name}. Install that kernel's modules package, or reboot into a newer kernel that is installed.`;
  }
  yield* machineFaults(facts);
  yield* folderFaults(facts, isControlPlane(host) && isStacked(spec));
  // Muster's own drop-in hides any other of its name, and overrides those that sort before it.
  for (const path of facts.kubeletCommands.filter((each) => each.replace(/.*\//, "") > "10-kubeadm.conf")) {
    yield `${path} replaces the kubelet's command. Move it away, and put the flags that you need in kubernetes.kubeletArgs.`;
  }
  if (facts.selinuxEnforcing && !spec.system.permissiveSelinux) {
    yield "SELinux is enforcing, now or from the next boot. Make it permissive, in /etc/selinux/config too, or set system.permissiveSelinux: true and Muster does.";
  }
  yield* firewallFaults(facts, spec, "the cluster's");
  if (isControlPlane(host)) yield* sizeFaults(facts, spec);
  // The leftovers of Muster's own failed join are no fault: the next join clears them.
  if (isUnjoined(facts)) yield* leftovers(host, facts, spec);
}

/** These checks apply to a host that runs only etcd, too. */
function* machineFaults(facts: HostFacts): Generator<string> {
  const { machine, freeMiB, optFreeMiB, optUnfit, mark } = facts;
  if (!MACHINES.includes(machine)) yield `is a ${machine} machine. Use amd64 or arm64.`;
  const lack = (folder: string, free: number, needed: number): string[] =>
    free < needed ? [`${folder} has ${free} MiB free and needs ${needed}. Free some space.`] : [];
  yield* lack("/var/lib", freeMiB, 2048);
  // On a marked host, Muster's own programs may be what fills it.
  if (!mark) yield* lack("/opt", optFreeMiB, 512);
  if (optUnfit)
    yield "/opt is mounted noexec or read-only, and Kubernetes' programs go there. Mount it with exec and rw.";
  if (facts.firewalldAtBoot) {
    yield `firewalld is stopped, but starts at the next boot. Disable it; or start it, ${firewallOptIn("the cluster's")}.`;
  }
}

/** kubeadm checks these too, but only after the host was changed. */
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
