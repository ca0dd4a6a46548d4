import { hostNameOf } from "../etcd";
import { onlyReset } from "../membership/removal";
import type { Action, EtcdAction, NodePlan, Plan, RollingUpdate } from "./types";

const ACTIONS: Partial<Record<Action, string>> = {
  adopt: "adopt",
  init: "start a cluster on",
  join: "join",
  finish: "wait for",
  update: "update the set-up of",
};

const ETCD_ACTIONS: Partial<Record<EtcdAction, string>> = {
  adopt: "adopt the etcd of",
  start: "start etcd on",
  join: "add an etcd member on",
};

const UPDATES: Record<RollingUpdate, string> = {
  upgrade: "upgrade",
  reconfigure: "roll the new settings out to",
  renew: "renew the certificates of",
  runtime: "update containerd on",
};

/** The plan in an operator's words, such as "join n4, n5; drain and reset n2". Empty if there is nothing to say. */
export function summarize({ nodes, removed, released, resets, objects, etcd }: Plan): string {
  const those = (test: (node: NodePlan) => boolean): string[] => nodes.filter(test).map(({ host }) => host.name);
  const leaving = (up: boolean): string[] => removed.filter((each) => each.up === up).map(({ name }) => name);
  const edited = (node: NodePlan): boolean =>
    !ACTIONS[node.action] && node.labelEdits.length + node.taintEdits.length > 0;
  const clauses = [
    ...Object.entries(ETCD_ACTIONS).map(([key, verb]) => ({
      verb,
      names: etcd.hosts.filter(({ action }) => action === key).map(({ host }) => host.name),
    })),
    {
      verb: "remove the etcd member of",
      names: etcd.removed.map(hostNameOf),
    },
    { verb: "upgrade etcd on", names: etcd.hosts.filter(({ upgrades }) => upgrades).map(({ host }) => host.name) },
    ...Object.entries(UPDATES).map(([key, verb]) => ({
      verb,
      names: those(({ rollingUpdate }) => rollingUpdate === key),
    })),
    {
      verb: "bring containerd and runc up to date on",
      names: those(({ rollingUpdate, following }) => !!rollingUpdate && !!following?.length),
    },
    ...Object.entries(ACTIONS).map(([key, verb]) => ({ verb, names: those(({ action }) => action === key) })),
    { verb: "set the labels and taints of", names: those(edited) },
    { verb: "uncordon", names: those(({ uncordons }) => !!uncordons) },
    { verb: "drain and reset", names: leaving(true) },
    { verb: "remove", names: leaving(false) },
    {
      verb: "reset",
      names: onlyReset(
        resets.filter(({ part }) => part !== "etcd"),
        removed.map(({ name }) => name),
      ),
    },
    { verb: "delete the etcd data of", names: etcd.wiped ?? [] },
    { verb: "stop managing", names: released },
    { verb: "replace, with its data,", names: objects.replaced.map(({ id }) => id) },
    { verb: "delete", names: objects.deleted.map(({ id }) => id) },
  ];
  return clauses.flatMap(({ verb, names }) => (names.length > 0 ? [`${verb} ${names.join(", ")}`] : [])).join("; ");
}
