/** The separate etcd: what each host with the role etcd needs, and which members leave. */
import { gt, minor, valid } from "semver";
import { ETCD_VERSIONS, releaseFor } from "../../config/releases/versions";
import { describeHost, etcdHostsOf, type HostSpec, isControlPlane, type Spec } from "../../config/spec";
import { type EtcdMember, type EtcdProbe, MEMBER_PREFIX } from "../../survey/etcd";
import type { HostFacts } from "../../survey/host/facts";
import type { Survey } from "../../survey/kubernetes";
import type { Contacts } from "../../survey/roster";
import type { EtcdAction, EtcdPlan } from "../kubernetes/types";
import {
  actionOf,
  addressFaults,
  firewallFaults,
  identityFault,
  isUnjoined,
  portFaults,
} from "../membership/host-checks";
import { ownershipFault } from "../membership/ownership";
import { bringBack, quorumRefusals } from "../membership/quorum";
import { departures, type Reset } from "../membership/removal";
import { platformFaults } from "../membership/systems";
import type { Findings, Owner, Verdict } from "../membership/types";
import { nameList, namesOf } from "../words";
import { etcdUrl } from "./layout";

export function hostNameOf({ name, peer }: EtcdMember): string {
  return name.slice(MEMBER_PREFIX.length) || peer;
}

function isOlderMinor(running: string | undefined, version: string | undefined): boolean {
  return !!running && !!version && minor(running) < minor(version);
}

/**
 * Members may differ by one minor version at most, so etcd advances by one with each upgrade of Kubernetes. No other
 * run may upgrade it, since that restarts it. `version` is undefined if no member answers.
 */
function etcdVersion({ kubernetes }: Spec, { etcd, cluster }: Survey): { version?: string; mayUpgrade: boolean } {
  const minors = [...(etcd?.values() ?? [])].flatMap(({ version }) => (version ? [minor(version)] : []));
  const oldest = ETCD_VERSIONS.findIndex((version) => minor(version) === Math.min(...minors));
  const [running, next] = [ETCD_VERSIONS[oldest], ETCD_VERSIONS[oldest + 1]];
  const upgrading = gt(kubernetes.version, valid(cluster?.kubeadm.kubernetesVersion) ?? kubernetes.version);
  const wanted = releaseFor(kubernetes.version).etcd;
  const mayUpgrade = upgrading && wanted !== ETCD_VERSIONS[0];
  return { version: mayUpgrade && isOlderMinor(running, wanted) ? next : running, mayUpgrade };
}

function holdsData({ facts }: Partial<EtcdProbe> = {}): boolean {
  return facts?.mark?.join === "done" && facts.hasEtcdData;
}

function* hostFaults(host: HostSpec, facts: HostFacts, { spec }: Owner): Generator<string> {
  yield* platformFaults(facts.hasSystemd && facts.hasPackageManager);
  yield* addressFaults(host, facts.addresses);
  yield* firewallFaults(facts, spec, "etcd's");
  if (!isUnjoined(facts)) return;
  if (facts.hasEtcdData) yield "/var/lib/muster-etcd holds data that is not this cluster's. Move it away.";
  yield* portFaults([{ port: 2379 }, { port: 2380 }], facts.listening);
}

function verdictOf(
  host: HostSpec,
  wanted: Owner,
  probe: EtcdProbe,
  members: readonly EtcdMember[],
  contacts: Contacts,
): Verdict<EtcdAction> {
  const refuse = (why: string): Verdict<EtcdAction> => ({ refusal: `${describeHost(host)}: ${why}` });
  const hold = (why: string): Verdict<EtcdAction> => ({
    action: "hold",
    warning: host.maintenance ? undefined : `${why} It stays an etcd member.`,
  });
  const member = members.find(({ peer, learner }) => peer === etcdUrl(host, 2380) && !learner);
  const namesake = members.find(({ name }) => name === MEMBER_PREFIX + host.name);
  const name = member && member !== namesake ? member.name.replace(MEMBER_PREFIX, "") : undefined;
  const changed = identityFault(host, { name, address: namesake && new URL(namesake.peer).hostname });
  if (changed) return refuse(changed);
  if (!probe.facts) return member ? hold(probe.fault) : { refusal: probe.fault };

  const { mark } = probe.facts;
  const owned = mark && ownershipFault({ part: "etcd", mark, contacts, isLive: !!member }, wanted);
  if (owned) return refuse(owned);
  if (mark && mark.cluster !== wanted.identity.id) return { action: "adopt" };
  if (member && holdsData(probe)) {
    if (!member.healthy) return hold(`${describeHost(host)}: its etcd is down. See "journalctl -u muster-etcd" on it.`);
    return { action: "keep" };
  }
  const faults = [...hostFaults(host, probe.facts, wanted)];
  return faults.length > 0 ? refuse(faults.join(" ")) : { action: "join" };
}

/** When no member answers, a new etcd may start only if that loses no data. */
function* noAnswerRefusals(hosts: readonly HostSpec[], { etcd, probes }: Survey): Generator<string> {
  const holders = hosts.filter(({ name }) => holdsData(etcd?.get(name)));
  const marks = [...probes.values()].map(({ facts }) => facts?.mark);
  if (holders.length > 0) {
    yield `${nameList(holders)}: etcd does not answer. Turn most of its hosts on, and see "journalctl -u muster-etcd".`;
  } else if (marks.some((mark) => mark?.role === "control-plane" && mark.join === "done")) {
    yield `${nameList(hosts)}: none has the cluster's etcd. List a host that has it; if all are lost, use muster restore.`;
  }
}

const namesDown = ({ hosts }: EtcdPlan): string[] => namesOf(hosts.filter(({ action }) => action === "hold"));

export function joinRefusals(etcd: EtcdPlan, joiners: readonly HostSpec[]): string[] {
  const down = namesDown(etcd);
  return (down.length > 0 ? joiners.filter(isControlPlane) : []).map(
    ({ name }) => `${name}: kubeadm takes no control plane while an etcd member is down. ${bringBack(down)}`,
  );
}

function* changeRefusals(etcd: EtcdPlan, { answers }: Survey): Generator<string> {
  const { hosts, removed } = etcd;
  const hostsWith = (...actions: EtcdAction[]): HostSpec[] =>
    hosts.filter(({ action }) => actions.includes(action)).map(({ host }) => host);
  const down = namesDown(etcd);
  const remedy = bringBack(down);
  yield* quorumRefusals({
    staying: namesOf(hosts),
    down,
    joining: namesOf(hostsWith("join")),
    leavingLive: removed.filter(({ healthy }) => healthy).map(hostNameOf),
  });
  const upgrading = nameList(hosts.filter(({ upgrades }) => upgrades));
  if (upgrading && down.length > 0) {
    yield `${upgrading}: their etcd restarts for this upgrade, which could stop it while a member is down. ${remedy}`;
  } else if (upgrading && hostsWith("join").length + removed.length > 0) {
    yield "kubernetes.version: changes together with the members of etcd, which this upgrade restarts. Make one change, run pulumi up, and then make the other.";
  }
  if (hosts.length > 0 && down.length === hosts.length) {
    yield `${down.join(", ")}: no etcd member is healthy. See "journalctl -u muster-etcd"; a full etcd needs its alarm cleared.`;
  }
  // If the state was lost, an unlisted member may have been left off the list by mistake.
  if (hostsWith("adopt").length > 0 && removed.length > 0) {
    yield `${removed.map(hostNameOf).join(", ")}: are members of the etcd to adopt. List them, with the role etcd.`;
  }
  const last = removed.findLast(({ healthy }) => healthy);
  if (!last) return;
  // The API servers learn of new members only after the old ones have left.
  const staying = hostsWith("keep", "adopt").map((host) => etcdUrl(host));
  const known = [...(answers?.values() ?? [])].map(({ etcdServers }) => etcdServers);
  if (known.some((servers) => !servers.some((server) => staying.includes(server)))) {
    yield `${hostNameOf(last)}: is the last etcd member that the API servers use. Add the new ones, run pulumi up, and then remove it.`;
  }
}

export function planEtcd(wanted: Owner, survey: Survey): Findings & { etcd: EtcdPlan; resets: readonly Reset[] } {
  const listed = etcdHostsOf(wanted.spec);
  const probes = listed.map(({ name }) => survey.etcd?.get(name));
  const { members = [], authority } = probes.find((probe) => probe?.members) ?? {};
  const refusals = listed.length > 0 && members.length === 0 ? [...noAnswerRefusals(listed, survey)] : [];
  const warnings: string[] = [];
  const contacts: Contacts = survey.cluster?.roster?.contacts.etcd ?? new Map();
  const { version, mayUpgrade } = etcdVersion(wanted.spec, survey);
  const hosts = listed.flatMap((host, index) => {
    const probe = probes[index];
    const needed = probe ? actionOf(verdictOf(host, wanted, probe, members, contacts), { refusals, warnings }) : "join";
    if (!needed) return [];
    const action: EtcdAction = members.length === 0 && index === 0 ? "start" : needed;
    if (mayUpgrade && action === "keep" && !probe?.version) {
      refusals.push(
        `${describeHost(host)}: its etcd did not tell its version, which this upgrade needs. Rerun pulumi up.`,
      );
    }
    const upgrades = mayUpgrade && action === "keep" && isOlderMinor(probe?.version, version);
    return [{ host, action, facts: probe?.facts, ...(upgrades && { upgrades }) }];
  });

  const hostOf = ({ peer }: EtcdMember): HostSpec | undefined => listed.find((host) => etcdUrl(host, 2380) === peer);
  // A member that never started has no name yet.
  const isOurs = ({ name, learner }: EtcdMember): boolean => name.startsWith(MEMBER_PREFIX) || (learner && !name);
  // etcd lists them by their random IDs.
  const byName = members.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const ours = byName.filter(isOurs).map((member) => {
    const name = hostOf(member)?.name ?? hostNameOf(member);
    return { member, name, up: member.healthy, joining: member.learner, retain: contacts.get(name)?.retain };
  });
  const leaving = departures({ part: "etcd", listed, members: ours, contacts }, wanted.spec, wanted.identity);
  const removed = leaving.removed.map(({ member }) => member);
  for (const { name, peer } of members.filter((member) => !hostOf(member) && !isOurs(member))) {
    warnings.push(`${name} (${peer}): is an etcd member but not on the list. Muster leaves it alone.`);
  }
  const etcd: EtcdPlan = { hosts, removed, wiped: namesOf(leaving.resets), version, authority };
  if (refusals.length === 0) refusals.push(...leaving.refusals, ...changeRefusals(etcd, survey));
  return { etcd, resets: leaving.resets, refusals, warnings };
}
