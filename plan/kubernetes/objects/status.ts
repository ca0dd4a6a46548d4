/** How the pod network and each chart and add-on are doing, for `muster status`. */
import type { Manifests } from "../../../config/manifests";
import { builtInNetwork } from "../../../config/networks";
import { objectId } from "../../../config/objects";
import type { Spec } from "../../../config/spec";
import { firstFew } from "../../../config/text/terminal";
import type { LiveCluster } from "../../../survey/kubernetes/live-cluster";
import type { SettingStatus } from "../production/status";
import { lacksNetworkSettings } from "../settings/network";
import { objectStates } from "./applied";

/** By the path of its setting. `failing` has the IDs of the workloads, DaemonSets too, that do not work. */
export function applicationStatus(
  spec: Spec,
  { objects, charts = [] }: Manifests,
  cluster: LiveCluster,
  failing: readonly string[],
): Record<string, SettingStatus> {
  const states = objectStates(objects, cluster);
  const judged = (what: string, isBehind: boolean, ids: readonly string[]): SettingStatus => {
    const broken = ids.filter((id) => failing.includes(id));
    const faults = [
      ...(isBehind ? ["differs from the list, so run pulumi up"] : []),
      ...(broken.length > 0 ? [`not working: ${firstFew(broken)}`] : []),
    ];
    return { ok: faults.length === 0, text: [what, ...faults].join("; ") };
  };
  const rows = charts.map(({ setting, version, objects: own }): [string, SettingStatus] => {
    const ids = own.map(objectId);
    const what = `${version ? `${version}, ` : ""}${ids.length} object${ids.length === 1 ? "" : "s"}`;
    return [
      setting,
      judged(
        what,
        ids.some((id) => states.get(id) === "changed"),
        ids,
      ),
    ];
  });
  const { roster } = cluster;
  const network = !spec.inherited && builtInNetwork(roster?.network);
  if (!network) return Object.fromEntries(rows);
  const what = `${network.name} ${roster?.networkRecord?.version || "of an unrecorded version"}`;
  const own = judged(what, lacksNetworkSettings(spec, roster), [`DaemonSet.apps/${network.daemonSet}`]);
  return { "kubernetes.network": own, ...Object.fromEntries(rows) };
}
