/** What is wrong with the hosts that are about to join. All of it is reported before anything changes. */
import { overlap } from "../../../config/addresses";
import { NETWORKS } from "../../../config/networks";
import { describeHost, etcdHostsOf, type HostSpec, type Spec } from "../../../config/spec";
import type { HostFacts } from "../../../survey/host/facts";
import type { Survey } from "../../../survey/kubernetes";
import { isNewToEtcd } from "../../../survey/kubernetes/links";
import { addressFaults } from "../../membership/host-checks";
import { containerdFault } from "../../render/containerd";
import { blockedPorts } from "./firewall";
import { runtimeFaults } from "./runtime";
import { machineFaults, systemFaults } from "./system";

const CLOCK_SLACK_SECONDS = 120;
/** The routes of a pod network lie in the pod range by design. */
const POD_DEVICES = new RegExp(
  `^(cni\\d|cilium|kube-|weave|\\*$|${Object.values(NETWORKS)
    .flatMap(({ devices }) => devices)
    .join("|")})`,
);

export function* preflight(
  joiners: readonly HostSpec[],
  primary: HostSpec,
  spec: Spec,
  survey: Survey,
): Generator<string> {
  const primaryFacts = survey.probes.get(primary.name)?.facts;
  // A live cluster's time is right by definition. A new one's certificates must be valid on the operator's machine.
  const primaryIsRight = primaryFacts && (survey.cluster || Math.abs(primaryFacts.clockOffset) <= CLOCK_SLACK_SECONDS);
  const clock = primaryIsRight
    ? { name: primary.name, offset: primaryFacts.clockOffset }
    : { name: "this machine", offset: 0 };
  const joining = new Set(joiners.map(({ name }) => name));
  const members = [...(survey.cluster?.nodes.values() ?? [])].filter(({ name }) => !joining.has(name));
  const machines = new Map(members.map(({ machineId, name }) => [machineId, name]));
  const uuids = new Map(members.map(({ name }) => [primaryFacts?.nodeUuids?.get(name), name]));
  for (const host of joiners) {
    const facts = survey.probes.get(host.name)?.facts;
    if (!facts) continue;
    const faults = [...systemFaults(host, facts, spec), ...networkFaults(host, facts, spec)];
    faults.push(...clockFaults(facts, clock));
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
    yield* [...faults, ...(runtime ? [runtime] : runtimeFaults(spec, facts))].map(
      (fault) => `${describeHost(host)}: ${fault}`,
    );
  }
  for (const host of etcdHostsOf(spec)) {
    const probe = survey.etcd?.get(host.name);
    if (!probe?.facts || !isNewToEtcd(probe) || joining.has(host.name)) continue;
    joining.add(host.name);
    const faults = [...machineFaults(probe.facts), ...clockFaults(probe.facts, clock)];
    yield* faults.map((fault) => `${describeHost(host)}: ${fault}`);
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

function* networkFaults(host: HostSpec, facts: HostFacts, { kubernetes }: Spec): Generator<string> {
  yield* addressFaults(host, facts.addresses);
  // Routes as wide as half the internet are default routes, as VPNs write them.
  const routes = facts.routes.filter(({ range, device }) => !/\/[01]$/.test(range) && !POD_DEVICES.test(device));
  for (const key of ["podsCidr", "servicesCidr"] as const) {
    const route = routes.find(({ range }) => overlap(range, kubernetes[key]));
    if (route) {
      yield `its route ${route.range} on ${route.device} overlaps kubernetes.${key} ${kubernetes[key]}. Choose another range.`;
    }
  }
}
