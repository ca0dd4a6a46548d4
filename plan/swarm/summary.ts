import type { HostPlan, Plan } from "./index";
import { onlyReset } from "../membership/removal";

/** The plan in an operator's words, such as "join n4, n5; reset n2". Empty if no host changes. */
export function summarize({ hosts, removed, released, resets, removedEtcdMembers }: Plan): string {
  const those = (test: (each: HostPlan) => boolean): string[] => hosts.filter(test).map(({ host }) => host.name);
  const clauses = {
    join: those(({ needsWork, isMember }) => needsWork && !isMember),
    "renew the certificates of": those(({ renews }) => renews),
    update: those(({ needsWork, isMember, renews }) => needsWork && isMember && !renews),
    "pull images on": those(({ pulls }) => pulls.length > 0),
    "remove the etcd member of": removedEtcdMembers,
    reset: [...removed, ...onlyReset(resets, removed)],
    "stop managing": released,
  };
  return Object.entries(clauses)
    .flatMap(([verb, names]) => (names.length > 0 ? [`${verb} ${names.join(", ")}`] : []))
    .join("; ");
}
