/** The hosts that were removed from the list, and the members that the Swarm's etcd gains and loses. */
import type { HostSpec } from "../../config/spec";
import type { Survey } from "../../survey/swarm";
import { quorumRefusals } from "../membership/quorum";
import { departures } from "../membership/removal";
import type { Identity } from "../membership/types";
import { namesOf } from "../words";
import type { Plan, RemovedMember } from "./types";

type SwarmDepartures = Pick<Plan, "removed" | "released" | "resets"> & {
  removedEtcdMembers: RemovedMember[];
  refusals: string[];
};

export function swarmDepartures(survey: Survey, identity: Identity): SwarmDepartures {
  const { layout, roster, contacts, etcd } = survey;
  // An engine stays registered for a while after its host goes off, so none counts as seen running.
  const members = [...roster].map(([name, { retain, cluster }]) => ({
    name,
    up: false,
    retain,
    foreign: cluster !== identity.id,
  }));
  const group = { part: "swarm" as const, listed: layout.hosts, members, contacts };
  const { resets, released, ...leaving } = departures(group, layout.spec, identity);

  const names = new Map([
    ...[...contacts].map(([name, { internalAddress }]) => [internalAddress, name] as const),
    ...[...roster].map(([name, { address }]) => [address, name] as const),
    ...layout.hosts.map(({ name, internalAddress }) => [internalAddress, name] as const),
  ]);
  const isMember = (host: HostSpec): boolean => !!etcd?.members.some(({ peerUrl }) => peerUrl === layout.peerUrl(host));
  // The members of an etcd that was built by hand are stopped with it, and never removed.
  const isMusters = survey.seen(layout.core).some(({ probe }) => probe.mark);
  const extra = (isMusters ? (etcd?.members ?? []) : [])
    .filter(({ peerUrl }) => !layout.etcd.some((host) => layout.peerUrl(host) === peerUrl))
    .map(({ peerUrl }) => {
      const address = URL.canParse(peerUrl) ? new URL(peerUrl).hostname : peerUrl;
      const up = survey.etcdViews.some((view) => view.address.startsWith(`${address}:`) && view.state === "healthy");
      return { name: names.get(address) ?? address, address, peerUrl, up };
    });
  const mayGo = new Set(namesOf([...layout.hosts, ...resets]));
  const refusals = [
    ...leaving.refusals,
    ...extra
      .filter(({ name, up }) => up && !mayGo.has(name))
      .map(
        ({ name, address }) =>
          `${name} (${address}): would be left running, but the Swarm's etcd cannot keep a member that is not listed. List it again, and first take the role swarm-etcd from it.`,
      ),
    ...quorumRefusals({
      staying: namesOf(layout.etcd),
      down: namesOf(layout.etcd.filter((host) => survey.failures.has(host.name) && isMember(host))),
      joining: namesOf(layout.etcd.filter((host) => survey.probes.get(host.name)?.has.etcdData === false)),
      leavingLive: namesOf(extra.filter(({ up }) => up)),
    }),
  ];
  return { removed: namesOf(leaving.removed), released, resets, removedEtcdMembers: extra, refusals };
}

/** If no listed host knows of the Swarm's etcd, a run would start a second one and forget the old hosts. */
export function abandonedEtcd({ layout }: Survey, earlierMembers: readonly string[]): string | undefined {
  if (layout.etcd.some(({ name }) => earlierMembers.includes(name))) return undefined;
  return (
    `${earlierMembers.join(", ")}: no listed host knows of the Swarm's etcd there, so this run would start an empty one, and ` +
    `could not reset the removed hosts. Keep one of these or a manager listed for one more run, or set allowMassRemoval: true.`
  );
}
