import { hostNameOf } from "../etcd";
import { onlyReset } from "../membership/removal";
import { namesOf, sentence } from "../words";
import type { Action, EtcdAction, EtcdHostPlan, NodePlan, Plan, RollingUpdate } from "./types";
import { hasWork, isRunning } from "./work";

/** The plan in an operator's words, such as "join n4, n5; drain and reset n2". Empty if there is nothing to say. */
export function summarize(plan: Plan): string {
  const { nodes, removed, released, resets, objects, etcd, kubeProxy, encryption, networkUpdate } = plan;
  const members = (action: EtcdAction): EtcdHostPlan[] => etcd.hosts.filter((each) => each.action === action);
  const acting = (action: Action): NodePlan[] => nodes.filter((node) => node.action === action);
  const updating = (update: RollingUpdate): NodePlan[] => nodes.filter((node) => node.rollingUpdate === update);
  const edited = (node: NodePlan): boolean => !hasWork(node) && node.labelEdits.length + node.taintEdits.length > 0;
  const nodeResets = resets.filter(({ part }) => part !== "etcd");
  return sentence({
    "adopt the etcd of": members("adopt"),
    "start etcd on": members("start"),
    "add an etcd member on": members("join"),
    "remove the etcd member of": etcd.removed.map(hostNameOf),
    "upgrade etcd on": etcd.hosts.filter(({ upgrades }) => upgrades),
    upgrade: updating("upgrade"),
    "roll the new settings out to": updating("reconfigure"),
    "renew the certificates of": updating("renew"),
    "finish the update of": updating("resume"),
    "update containerd on": updating("runtime"),
    "bring containerd and runc up to date on": nodes.filter((node) => node.rollingUpdate && node.following?.length),
    reboot: nodes.filter(({ reboots }) => reboots),
    [encryption?.keyId ? `encrypt the Secrets with the key ${encryption.keyId} on` : "decrypt the Secrets on"]: [
      ...(encryption?.phases[0]?.keys() ?? []),
    ],
    "restart kube-proxy on": kubeProxy ? nodes.filter(isRunning) : [],
    [`roll ${networkUpdate?.name} ${networkUpdate?.record.version} out to`]: networkUpdate?.rollout
      ? nodes.filter(isRunning)
      : [],
    adopt: acting("adopt"),
    "start a cluster on": acting("init"),
    join: acting("join"),
    "wait for": acting("finish").filter(({ recorded }) => !recorded?.maintenance),
    "end the maintenance of": nodes.filter(({ host, recorded }) => recorded?.maintenance && !host.maintenance),
    "update the set-up of": acting("update"),
    "check the pod traffic of": nodes.filter((node) => node.proves && !hasWork(node) && !node.rollingUpdate),
    "set the labels and taints of": nodes.filter(edited),
    uncordon: nodes.filter(({ uncordons }) => uncordons),
    "drain, for maintenance,": nodes.filter(({ drains }) => drains),
    "drain and reset": removed.filter(({ up }) => up),
    remove: removed.filter(({ up }) => !up),
    reset: onlyReset(nodeResets, namesOf(removed)),
    "delete the etcd data of": etcd.wiped ?? [],
    "stop managing": released,
    "take a backup on": plan.backup ? [plan.primary.name] : [],
    "replace, with its data,": objects.replaced.map(({ id }) => id),
    delete: objects.deleted.map(({ id }) => id),
  });
}
