/** Whether the members and the settings suit the listed version. What a run leaves unchanged gets only a warning. */
import { builtInNetwork } from "../../../config/networks";
import { isSupported, minorOf } from "../../../config/releases/versions";
import { describeHost, type Spec } from "../../../config/spec";
import type { Survey } from "../../../survey/kubernetes";
import type { LiveNode } from "../../../survey/kubernetes/live-cluster";
import { ADOPTED } from "../../../survey/kubernetes/roster";
import { containerdOn, runningRuntimeFault, runtimeFaults } from "../nodes/runtime";
import { cgroupFaults } from "../nodes/waivers";
import type { NodePlan } from "../types";
import { removedApiWarnings, removedProxyGates, removedSettings } from "./removed-features";

function upgradeFaults(spec: Spec, { facts, entry }: NodePlan, live: LiveNode | undefined): string[] {
  if (!facts) return [];
  if (entry.setup !== ADOPTED) return [...cgroupFaults(spec, facts), ...runtimeFaults(spec, facts)];
  const runtime = runningRuntimeFault(spec, live);
  return [
    ...cgroupFaults(spec, facts),
    ...(runtime ? [`${runtime} It was adopted with it, so upgrade it yourself.`] : []),
  ];
}

function* networkWarnings({ kubernetes: { network, version } }: Spec, running: string | undefined): Generator<string> {
  const { name, versionFor } = builtInNetwork(network) ?? {};
  const wanted = versionFor?.(minorOf(version));
  if (!isSupported(running) || versionFor?.(minorOf(running)) === wanted) return;
  yield `kubernetes.network: an upgrade leaves ${name} as it is, and ${version} goes with ${name} ${wanted}. Upgrade ${name} yourself.`;
}

export function versionChecks(
  spec: Spec,
  nodes: readonly NodePlan[],
  survey: Survey,
): { refusals: string[]; warnings: string[] } {
  const { cluster } = survey;
  const [refusals, warnings]: [string[], string[]] = [[], []];
  for (const node of nodes) {
    const live = cluster?.nodes.get(node.host.name);
    const who = describeHost(node.host);
    if (node.rollingUpdate === "upgrade") {
      refusals.push(...upgradeFaults(spec, node, live).map((fault) => `${who}: ${fault}`));
    } else if (
      node.facts &&
      node.setsUpInRollout &&
      containerdOn(spec, node.facts, false) !== node.facts.containerdVersion
    ) {
      refusals.push(...[...runtimeFaults(spec, node.facts)].map((fault) => `${who}: ${fault}`));
    } else if (node.recorded?.version === spec.kubernetes.version) {
      const fault = runningRuntimeFault(spec, live);
      if (fault) warnings.push(`${who}: ${fault} Upgrade it, or set containerd.version.`);
    }
  }
  const readsSettings = nodes.some(
    ({ action, rollingUpdate }) =>
      action === "init" || action === "join" || rollingUpdate === "upgrade" || rollingUpdate === "reconfigure",
  );
  const running = cluster && (cluster.kubeadm.kubernetesVersion ?? spec.kubernetes.version);
  (readsSettings ? refusals : warnings).push(...removedSettings(spec, running), ...removedProxyGates(spec, cluster));
  if (nodes.some(({ rollingUpdate }) => rollingUpdate === "upgrade")) {
    warnings.push(...removedApiWarnings(spec, survey), ...networkWarnings(spec, running));
  }
  return { refusals, warnings };
}
