/** What the production settings run on a control plane, and the commands that it needs from its distribution. */
import { isHardened } from "../../../config/production/control-plane";
import { type HostSpec, isControlPlane, type Spec } from "../../../config/spec";

function servicesOf({ kubernetes, backups }: Spec, host: HostSpec): { unit: string; tools: string[] }[] {
  if (!isControlPlane(host)) return [];
  return [
    ...(kubernetes.virtualAddress ? [{ unit: "muster-keepalived.service", tools: ["keepalived"] }] : []),
    ...(isHardened(kubernetes) ? [{ unit: "muster-approver.service", tools: ["openssl"] }] : []),
    ...(backups ? [{ unit: "muster-backup.timer", tools: ["age", "rclone"] }] : []),
  ];
}

export const productionUnits = (spec: Spec, host: HostSpec): string[] => servicesOf(spec, host).map(({ unit }) => unit);
export const productionTools = (spec: Spec, host: HostSpec): string[] =>
  servicesOf(spec, host).flatMap(({ tools }) => tools);
