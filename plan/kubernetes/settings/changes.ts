/** Which settings a run changes on a node, and which of its programs that restarts. */
import { type HostSpec, isControlPlane, settingsOf } from "../../../config/spec";
import { formatPath } from "../../../config/text/tree";
import type { Roster } from "../../../survey/kubernetes/roster";
import { isStacked } from "../../etcd/layout";
import type { Owner } from "../../membership/types";
import type { DigestKind } from "../nodes/own-settings";
import type { NodePlan, Reconfiguring } from "../types";
import { type Change, changesBetween, shown, valuesOf } from "./values";

/** In the order in which they restart. */
export const COMPONENTS = ["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"];

/** The first that matches counts. A setting that none matches may concern every component, and the add-ons. */
const RESTARTS: readonly [RegExp, string[]][] = [
  [/^kubernetes\.(kubeletArgs|kubeadm\.kubelet)\b/, ["kubelet"]],
  [/^node\./, ["kubelet"]],
  // The API server reloads these files.
  [/^kubernetes\.(certificateNames|etcd\.login|kubeadm\.cluster\.apiServer\.certSANs)\b/, []],
  [/^kubernetes\.(etcd|kubeadm\.cluster\.apiServer)\b/, ["kube-apiserver"]],
  [/^kubernetes\.kubeadm\.cluster\.controllerManager\b/, ["kube-controller-manager"]],
  [/^kubernetes\.kubeadm\.cluster\.scheduler\b/, ["kube-scheduler"]],
  [/^kubernetes\.kubeadm\.cluster\.etcd\b/, ["etcd"]],
];

/** Undefined if the roster lacks the old values. */
function changesOf(
  owner: Owner,
  { host, recorded, entry }: NodePlan,
  kind: DigestKind,
  roster?: Roster,
): Change[] | undefined {
  if (!recorded || recorded[kind] === entry[kind]) return [];
  const old = roster?.values.get(recorded[kind]);
  return old && changesBetween(old, valuesOf(owner, kind, host));
}

function reconfiguring({ spec }: Owner, { host, recorded }: NodePlan, changes: Change[] | undefined): Reconfiguring {
  const own = isControlPlane(host) && !spec.inherited ? COMPONENTS.slice(isStacked(spec) ? 0 : 1) : [];
  // After an update that did not finish, the node may have a part of any other settings.
  if (!changes?.length || recorded?.midTurn) return { components: own, kubelet: true, isExact: false };
  const readersOf = (path: string): readonly string[] =>
    settingsOf(spec, host).files.find((file) => formatPath(["files", file.path]) === path)?.readers ?? [];
  const concerned = changes.map(({ path }) =>
    path.startsWith("files[") ? readersOf(path) : RESTARTS.find(([pattern]) => pattern.test(path))?.[1],
  );
  const isExact = !concerned.includes(undefined);
  return {
    components: own.filter((name) => !isExact || concerned.flat().includes(name)),
    kubelet: !isExact || concerned.flat().includes("kubelet"),
    isExact,
  };
}

/** The roster keeps a node's settings under "node", wherever they came from, so that renaming a pool restarts nothing. */
function asListed(owner: Owner, { name, pool }: HostSpec, change: Change): Change {
  if (!change.path.startsWith("node.")) return change;
  const node = owner.spec.nodeSections.find(({ path }) => path[0] === "hosts" && path[1] === name);
  const isOwn = pool === undefined || change.path in shown(owner, { node }, []);
  return { ...change, path: formatPath(isOwn ? ["hosts", name] : ["pools", pool]) + change.path.slice("node".length) };
}

export function withChanges(owner: Owner, node: NodePlan, roster: Roster | undefined): NodePlan {
  const of = (kind: DigestKind, applies: unknown): Change[] | undefined =>
    applies ? changesOf(owner, node, kind, roster) : [];
  const reconfigures = node.rollingUpdate === "reconfigure";
  const setsUp = node.action === "update" || node.action === "finish" || node.setsUpInRollout;
  const [config, ...rest] = [of("config", reconfigures), of("runtime", setsUp), of("setup", setsUp)];
  return {
    ...node,
    changes: [config, ...rest].flatMap((each) => each ?? []).map((each) => asListed(owner, node.host, each)),
    ...(reconfigures && { reconfiguring: reconfiguring(owner, node, config), lacksOldValues: !config }),
  };
}
