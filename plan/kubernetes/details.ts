/** The lines under a plan's summary: each setting that changes, and what restarts or is drained, in which order. */
import { printable } from "../../config/text/terminal";
import { isControlPlane } from "../../config/spec";
import { nameList } from "../words";
import { inUpdateOrder } from "./rollout/updates";
import type { Change } from "./settings/values";
import type { NodePlan, Plan } from "./types";

const LONGEST_VALUE = 200;
const PAUSE = " without its old rules, so that Services pause on that node";
const SWITCH = ". Until the last has restarted, pods may not reach those of other nodes";

/** Nodes for which `linesOf` gives the same line share it. */
function grouped(nodes: readonly NodePlan[], linesOf: (node: NodePlan) => readonly string[]): [string, NodePlan[]][] {
  const groups = new Map<string, NodePlan[]>();
  for (const node of nodes) for (const line of linesOf(node)) groups.set(line, [...(groups.get(line) ?? []), node]);
  return [...groups];
}

function changeLine({ path, from, to }: Change): string {
  const shown = (value = "unset"): string =>
    value.length > LONGEST_VALUE ? `${value.slice(0, LONGEST_VALUE)}…` : value;
  return `${path}: ${shown(from)} → ${shown(to)}`;
}

function settingLines({ changes = [], lacksOldValues, rollingUpdate, recorded, entry }: NodePlan): string[] {
  return [
    ...(rollingUpdate === "upgrade" ? [`kubernetes.version: ${recorded?.version} → ${entry.version}`] : []),
    ...changes.map(changeLine),
    ...(lacksOldValues ? ["Settings change whose old values the cluster has not recorded."] : []),
  ];
}

function effectsOn({
  host,
  rollingUpdate,
  reconfiguring,
  setsUpInRollout,
  following = [],
  dueForRenewal,
  reboots,
}: NodePlan): string {
  const { components = [], kubelet, isExact } = reconfiguring ?? {};
  const upgrades = rollingUpdate === "upgrade";
  const effects = [
    setsUpInRollout && "restart containerd",
    reconfiguring && isExact && components.length > 0 && `restart ${components.join(", ")}`,
    !isExact &&
      components.length > 0 &&
      `restart those of ${components.join(", ")}, CoreDNS and kube-proxy that change`,
    upgrades && isControlPlane(host) && "restart the control plane",
    upgrades && "drain",
    following.length > 0 && `replace ${following.join(" and ")}`,
    (upgrades || kubelet) && "restart the kubelet",
    (rollingUpdate === "renew" || dueForRenewal) && "restart the control plane with new certificates",
    reboots && (upgrades ? "reboot" : "drain; reboot"),
  ];
  return effects.filter(Boolean).join("; ") || "restart nothing";
}

export function detailsOf({ spec, nodes, etcd, kubeProxy, encryption, networkUpdate }: Plan): string[] {
  const network = networkUpdate?.rollout;
  const { controlPlanes, workers } = inUpdateOrder(nodes);
  const inTurn = (hosts: readonly NodePlan[], atOnce: number): string[] => {
    // Only neighbours share a line, so that the lines keep the order.
    const runs: NodePlan[][] = [];
    for (const node of hosts) {
      const last = runs.at(-1);
      if (last?.[0] && effectsOn(last[0]) === effectsOn(node)) last.push(node);
      else runs.push([node]);
    }
    const pace = (run: NodePlan[]): string => (run.length > 1 ? `, ${atOnce === 1 ? "one" : atOnce} at a time` : "");
    return runs.map((run) => `${nameList(run)}${pace(run)}: ${effectsOn(run[0] as NodePlan)}`);
  };
  const members = etcd.hosts.filter(({ upgrades }) => upgrades);
  const keys = encryption?.phases.length
    ? [
        "Every control plane, one at a time: restart kube-apiserver up to three times, and rewrite every Secret before the last",
      ]
    : [];
  const command = nodes.some(({ reboots }) => reboots) && spec.system.reboot?.before;
  const order = [
    ...(members.length > 0 ? [`${nameList(members)}, one at a time: restart etcd`] : []),
    ...(encryption?.keyId ? [] : keys),
    ...inTurn(controlPlanes, 1),
    ...inTurn(workers, spec.kubernetes.maxUnavailable),
    ...(encryption?.keyId ? keys : []),
    ...(kubeProxy ? [`Every node, one at a time: restart kube-proxy${kubeProxy.cleansUp ? PAUSE : ""}`] : []),
    ...(network ? [`Every node in turn: restart ${networkUpdate.name}${network.switches ? SWITCH : ""}`] : []),
  ];
  return [
    ...grouped(nodes, settingLines).map(([line]) => line),
    ...(encryption?.former
      ? [changeLine({ path: "kubernetes.encryptSecrets.keyId", from: encryption.former, to: encryption.keyId })]
      : []),
    ...(command ? ["Each node runs system.reboot.before once it is drained."] : []),
    ...[...(kubeProxy?.changes ?? []), ...(network?.changes ?? [])].map(changeLine),
    ...grouped(nodes, ({ repairs = [] }) => repairs).map(([line, hosts]) => `Repair ${nameList(hosts)}: ${line}`),
    ...order.map((line, index) => `${index + 1}. ${line}`),
  ].map(printable);
}
