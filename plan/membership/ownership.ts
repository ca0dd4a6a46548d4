import { type Mark, MARK_FORMAT } from "../../survey/mark";
import type { Contacts } from "../../survey/roster";
import type { Owner, Part } from "./types";

interface Claim {
  readonly part: Part;
  readonly mark: Mark;
  readonly contacts?: Contacts;
  /** Whether the host was seen as a member of a cluster that runs. */
  readonly isLive: boolean;
}

export const WIPE_BY_HAND: Record<Part, string> = {
  kubernetes: `run "kubeadm reset" on it and delete /var/lib/muster/kubernetes/mark`,
  etcd: `run "systemctl disable --now muster-etcd" on it and delete /var/lib/muster-etcd and /var/lib/muster/etcd`,
  swarm: "remove its containers muster-swarm-* and delete /var/lib/muster/swarm",
};

/** Undefined if the host is this stack's, or if this run may adopt it. */
export function ownershipFault({ part, mark, contacts, isLive }: Claim, { spec, identity }: Owner): string | undefined {
  const path = `/var/lib/muster/${part}/mark`;
  if (mark.format !== MARK_FORMAT) return `a newer Muster wrote ${path} (format ${mark.format}). Upgrade Muster.`;
  if (mark.cluster === identity.id) return undefined;
  const contact = [...(contacts?.values() ?? [])].find(({ cluster }) => cluster === mark.cluster);
  const owner = contact?.stack ?? `${mark.project}/${mark.stack}`;
  if (owner !== `${identity.project}/${identity.stack}`) {
    return `belongs to the stack ${owner}. Remove it from that stack first. If that stack is gone, delete ${path} on it.`;
  }
  if (spec.adopt && isLive) return undefined;
  const leftOver = isLive ? "" : ` If it was only off during a destroy, ${WIPE_BY_HAND[part]}.`;
  return (
    "belongs to a cluster that a stack of this name built, but this stack's state does not hold. If that stack was " +
    "renamed, the cluster is still in its care: give this one other hosts. If the state was lost, import an export of " +
    `it, or set adopt: true.${leftOver}`
  );
}
