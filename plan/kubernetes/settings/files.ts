/** A control plane does not start without the files that its flags name. */
import { controlPlaneFiles } from "../../../config/control-plane-files";
import { describeHost, isControlPlane, settingsOf, type Spec } from "../../../config/spec";
import { printable } from "../../../config/text/terminal";
import type { Findings } from "../../membership/types";
import type { NodePlan } from "../types";
import { isJoining } from "../work";

function needsFilesNow({ action, rollingUpdate, reconfiguring, reboots, changes = [] }: NodePlan): boolean {
  const dropsFile = changes.some(({ path, to }) => path.startsWith("files[") && !to);
  return (
    dropsFile || !!reboots || isJoining(action) || rollingUpdate === "upgrade" || !!reconfiguring?.components.length
  );
}

export function fileChecks(spec: Spec, nodes: readonly NodePlan[]): Findings {
  const findings: Findings = { refusals: [], warnings: [] };
  // A cluster that another tool built keeps its own flags.
  const controlPlanes = spec.inherited ? [] : nodes.filter(({ host }) => isControlPlane(host));
  const note = (concerned: readonly NodePlan[], text: string): void =>
    void findings[concerned.some(needsFilesNow) ? "refusals" : "warnings"].push(printable(text));
  for (const { setting, path, onHost } of controlPlanes.length > 0
    ? controlPlaneFiles(spec.kubernetes.kubeadm.cluster)
    : []) {
    const key = `kubernetes.kubeadm.cluster.${setting}`;
    if (onHost === undefined) {
      note(controlPlanes, `${key}: its pod cannot see ${path}. List it under files, or mount it with extraVolumes.`);
    }
    const lacksIt = ({ host, facts }: NodePlan): unknown =>
      onHost &&
      facts?.missingPaths.includes(onHost) &&
      !settingsOf(spec, host).files.some((file) => file.path === onHost);
    for (const node of controlPlanes.filter(lacksIt)) {
      note(
        [node],
        `${describeHost(node.host)}: has no ${onHost}, which ${key} names. List it under files, or correct the setting.`,
      );
    }
  }
  return findings;
}
