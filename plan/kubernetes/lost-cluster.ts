import { describeHost, isControlPlane } from "../../config/spec";
import type { Survey } from "../../survey/kubernetes";
import { nameList } from "../words";
import type { NodePlan } from "./types";

/** For when no control plane answers. While any host is a member, a new init would make a second CA. */
export function lostClusterRefusals(nodes: readonly NodePlan[], { probes }: Survey): string[] {
  const expired = [...probes].filter(([, { expiry }]) => expiry?.controlPlane).map(([name]) => name);
  if (expired.length > 0) {
    return [
      `${expired.join(", ")}: their certificates have expired. pulumi up renews those of its own cluster. Before an adoption, run "kubeadm certs renew all" on each and reboot it.`,
    ];
  }
  const members = nodes.filter(({ action }) => action === "hold");
  const silent = members.filter(({ host }) => isControlPlane(host));
  if (silent.length > 0) {
    return silent.map(
      ({ host, facts }) =>
        `${describeHost(host)}: its API server does not answer (${facts?.apiFault ?? "/etc/kubernetes/admin.conf is gone"}). Check that most control planes are on, and see "crictl ps -a" and "journalctl -u kubelet" on it.`,
    );
  }
  const names = nameList(members);
  return names
    ? [
        `${names}: joined this cluster, but no listed control plane that answered has it. Bring one back and keep it on the list; if all are lost, use muster restore, or run pulumi destroy and build anew.`,
      ]
    : [];
}
