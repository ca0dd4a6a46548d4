import { onlyReset } from "../membership/removal";
import { sentence } from "../words";
import type { Plan } from "./types";

/** The plan in an operator's words, such as "join n4, n5; reset n2". Empty if no host changes. */
export function summarize({ hosts, removed, released, resets, etcd }: Plan): string {
  return sentence({
    join: hosts.filter(({ needsWork, isMember }) => needsWork && !isMember),
    "renew the certificates of": hosts.filter(({ renews }) => renews),
    update: hosts.filter(({ needsWork, isMember, renews }) => needsWork && isMember && !renews),
    "pull images on": hosts.filter(({ pulls }) => pulls.length > 0),
    "remove the etcd member of": etcd.removed,
    reset: [...removed, ...onlyReset(resets, removed)],
    "stop managing": released,
  });
}
