/** New settings for kube-proxy. They are the whole cluster's, so the roster has one digest for them, and none by node. */
import { hasKubeProxy } from "../../../config/networks";
import type { Spec } from "../../../config/spec";
import type { LiveCluster } from "../../../survey/kubernetes/live-cluster";
import type { Roster } from "../../../survey/kubernetes/roster";
import { digest } from "../../digest";
import type { Owner } from "../../membership/types";
import type { ProxyUpdate } from "../types";
import { changesBetween, shown } from "./values";

export const PROXY_SETTING = "kubernetes.kubeadm.kubeProxy";
/** Among the roster's settings if the cluster was built without kube-proxy. */
export const NO_PROXY_SETTING = "kubernetes.cilium.replaceKubeProxy";
/** In place of the digest until all nodes have carried traffic, so that an edit which is undone rolls out too. */
const CHANGING = "changing";

export const proxyRecord = ({ kubernetes }: Spec): string => `digest:${digest(kubernetes.kubeadm.kubeProxy)}`;

/** A cluster that another tool built keeps its own, since Muster does not know them. */
export function lacksProxySettings(spec: Spec, roster: Roster | undefined): boolean {
  const recorded = roster?.settings[PROXY_SETTING];
  return !spec.inherited && hasKubeProxy(spec.kubernetes) && recorded !== undefined && recorded !== proxyRecord(spec);
}

export function proxyUpdate(owner: Owner, cluster: LiveCluster | undefined): ProxyUpdate | undefined {
  const { spec } = owner;
  if (!cluster?.roster || !lacksProxySettings(spec, cluster.roster)) return undefined;
  const { settings } = cluster.roster;
  const trees = [cluster.kubeProxy, spec.kubernetes.kubeadm.kubeProxy];
  const modes = trees.map(({ mode }) => String(mode || "iptables"));
  const [live = {}, listed = {}] = trees.map((tree, i) =>
    shown(owner, { kubernetes: { kubeadm: { kubeProxy: { ...tree, mode: modes[i] } } } }, []),
  );
  return {
    // The cluster has every key, and cannot tell which of them were listed.
    changes: changesBetween(live, listed).filter(({ to }) => to !== undefined),
    // kube-proxy removes the rules of its former mode only on the way to or from nftables.
    cleansUp: settings[PROXY_SETTING] === CHANGING || (modes[0] !== modes[1] && !modes.includes("nftables")),
    settingsDuring: { ...settings, [PROXY_SETTING]: CHANGING },
    settingsAfter: { ...settings, [PROXY_SETTING]: proxyRecord(spec) },
  };
}
