/** What is wrong with the hosts that are about to join. All of it is reported before anything changes. */
import { overlap } from "../config/addresses";
import { describeHost, type HostSpec, isControlPlane, type Spec } from "../config/spec";
import type { Survey } from "../survey";
import type { HostFacts } from "../survey/host-facts";
import { containerdFault } from "./containerd";

const MACHINES = ["x86_64", "aarch64"];
const NEEDED_MIB = 2048;
const CLOCK_SLACK_SECONDS = 120;
/** The routes of a pod network lie in the pod range by design. */
const POD_DEVICES = /^(cni\d|flannel|cali|tunl|vxlan|cilium|kube-|weave|\*$)/;

export function* preflight(
  joiners: readonly HostSpec[],
  lead: HostSpec,
  spec: Spec,
  survey: Survey,
): Generator<string> {
  const reference = survey.visits.get(lead.name)?.facts?.clockOffset;
  const joining = new Set(joiners.map(({ name }) => name));
  const members = [...(survey.cluster?.nodes.values() ?? [])].filter(({ name }) => !joining.has(name));
  const machines = new Map(members.map(({ machineId, name }) => [machineId, name]));
  for (const host of joiners) {
    const facts = survey.visits.get(host.name)?.facts;
    if (!facts) continue;
    const faults = [...systemFaults(host, facts), ...networkFaults(host, facts, spec)];
    const offset = facts.clockOffset - (reference ?? facts.clockOffset);
    if (Math.abs(offset) > CLOCK_SLACK_SECONDS) {
      const side = offset > 0 ? "ahead of" : "behind";
      faults.push(
        `its clock is ${Math.abs(offset)} s ${side} ${lead.name}'s. Synchronise them, for example with chrony.`,
      );
    }
    const twin = facts.machineId && machines.get(facts.machineId);
    if (twin) {
      faults.push(
        `has the machine ID of ${twin}, as a cloned disk does. Empty its /etc/machine-id, delete /var/lib/dbus/machine-id and reboot it.`,
      );
    }
    machines.set(facts.machineId, host.name);
    const runtime = containerdFault(spec, facts);
    yield* [...faults, ...(runtime ? [runtime] : [])].map((fault) => `${describeHost(host)}: ${fault}`);
  }
}

function* systemFaults(host: HostSpec, facts: HostFacts): Generator<string> {
  if (!facts.hasSystemd || !facts.hasPackageManager) {
    yield "lacks systemd, or has neither apt nor dnf. Use a system of the Debian or RHEL family.";
  }
  if (!MACHINES.includes(facts.machine)) yield `is a ${facts.machine} machine. Use amd64 or arm64.`;
  if (facts.freeMiB < NEEDED_MIB)
    yield `/var/lib has ${facts.freeMiB} MiB free and needs ${NEEDED_MIB}. Free some space.`;
  if (facts.selinuxEnforcing) {
    yield `SELinux is enforcing. Run "setenforce 0" and set SELINUX=permissive in /etc/selinux/config.`;
  }
  if (isControlPlane(host) && facts.hasEtcdData && (facts.mark?.join ?? "none") === "none") {
    yield "/var/lib/etcd holds data that is not this cluster's. Move it away.";
  }
}

function* networkFaults({ internalAddress }: HostSpec, facts: HostFacts, { kubernetes }: Spec): Generator<string> {
  if (!facts.addresses.includes(internalAddress)) {
    const own = facts.addresses.filter((address) => !address.startsWith("127.")).join(", ");
    yield `no interface has the address ${internalAddress}. Set internalAddress to one of its own: ${own}.`;
  }
  // Routes as wide as half the internet are default routes, as VPNs write them.
  const routes = facts.routes.filter(({ range, device }) => !/\/[01]$/.test(range) && !POD_DEVICES.test(device));
  for (const key of ["podsCidr", "servicesCidr"] as const) {
    const route = routes.find(({ range }) => overlap(range, kubernetes[key]));
    if (route) {
      yield `its route ${route.range} on ${route.device} overlaps kubernetes.${key} ${kubernetes[key]}. Choose another range.`;
    }
  }
}
