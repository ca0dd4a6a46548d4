/** The nodes that were removed from the list, and those that were never on it. */
import { nodesOf } from "../../config/spec";
import type { LiveCluster, LiveNode } from "../../survey/kubernetes/live-cluster";
import { WIPE_BY_HAND } from "../membership/ownership";
import { departures, type Member } from "../membership/removal";
import type { Findings } from "../membership/types";
import { nameList, namesOf } from "../words";
import { endpointAddress } from "./inherited";
import { fitsTerms } from "./objects/placement";
import type { Plan, RemovedNode, Wanted } from "./types";

type NodeDepartures = Findings & Pick<Plan, "removed" | "released" | "resets">;

function membersOf(
  { spec, identity }: Wanted,
  { roster, nodes }: LiveCluster,
  adopting: boolean,
): (RemovedNode & Member)[] {
  const up = (name: string): boolean => !!nodes.get(name)?.answers;
  const listedAddresses = new Set(nodesOf(spec).map(({ internalAddress }) => internalAddress));
  const onRoster = [...(roster?.hosts ?? [])].map(([name, { address, role, state, retain }]) => ({
    name,
    address,
    // A host that never joined may have been renamed. The etcd member at its address then belongs to the new name.
    hasEtcd: role === "control-plane" && !listedAddresses.has(address),
    up: up(name),
    retain,
    joining: state !== "member",
    foreign: adopting,
  }));
  // A removed node whose kubelet restarts before its reset registers again.
  const registeredAgain = [...(roster?.contacts.kubernetes ?? [])]
    .filter(([name, { internalAddress }]) => !roster?.hosts.has(name) && nodes.get(name)?.address === internalAddress)
    .map(([name, { internalAddress: address, retain, cluster }]) => ({
      name,
      address,
      hasEtcd: false,
      up: up(name),
      retain,
      joining: true,
      foreign: adopting || cluster !== identity.id,
    }));
  return [...onRoster, ...registeredAgain];
}

/** A pod whose claim is bound to a node's own disk can start nowhere else. */
function* strandedClaims({ nodes, data }: LiveCluster, removed: readonly RemovedNode[]): Generator<string> {
  const leaves = (node: LiveNode): boolean => removed.some(({ name }) => name === node.name);
  for (const { name, claim, terms } of removed.length > 0 ? data.localVolumes : []) {
    const holders = [...nodes.values()].filter((node) => fitsTerms(terms, node));
    if (holders.length === 0 || !holders.every(leaves)) continue;
    yield `${nameList(holders)}: holds the local volume ${name} of the claim ${claim}, whose pod can start on no other node. Its data stays on the disk. Move it first, or delete the claim afterwards.`;
  }
}

/** While adopting, what is not listed is left running. */
export function nodeDepartures(wanted: Wanted, cluster: LiveCluster | undefined, adopting: boolean): NodeDepartures {
  if (!cluster) return { removed: [], released: [], resets: [], refusals: [], warnings: [] };
  const { spec, identity } = wanted;
  const listed = nodesOf(spec);
  const members = membersOf(wanted, cluster, adopting);
  const contacts = (!adopting && cluster.roster?.contacts.kubernetes) || new Map();
  const leaving = departures({ part: "kubernetes", listed, members, contacts }, spec, identity);
  const removed = leaving.removed.map(({ name, address, hasEtcd, up }) => ({ name, address, hasEtcd, up }));

  for (const { name } of removed.filter(({ address }) => address === endpointAddress(spec))) {
    leaving.refusals.push(
      `${name}: every node reaches the API through it, as ${spec.kubernetes.endpoint}. Keep it, or first point that name at another control plane on every node.`,
    );
  }
  const known = new Set(namesOf([...listed, ...members]));
  const warnings = [
    ...[...cluster.nodes.values()]
      .filter(({ name }) => !known.has(name))
      .map(({ name, address }) => `${name} (${address}): is a node but not on the list. Muster leaves it alone.`),
    ...removed
      .filter(({ up }) => !up)
      .map(
        ({ name, address }) =>
          `${name} (${address}): is down, so it leaves without a drain. If it is unreachable it is not wiped: ${WIPE_BY_HAND.kubernetes} before you use it again.`,
      ),
    ...strandedClaims(cluster, removed),
  ];
  return { ...leaving, removed, warnings };
}
