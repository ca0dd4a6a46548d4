/** The version of a separate etcd. Members may be one minor line apart at most, so it moves one line with each upgrade. */
import { gt, minor, valid } from "semver";
import { ETCD_VERSIONS, releaseFor } from "../../config/releases/versions";
import type { Spec } from "../../config/spec";
import type { Survey } from "../../survey/kubernetes";

/** Whether a member that runs `running` is on an older line than `version`. */
export function isOnOlderLine(running: string | undefined, version: string | undefined): boolean {
  return !!running && !!version && minor(running) < minor(version);
}

/** Undefined if no member answers. `mayMove` is set only in a run that upgrades Kubernetes, so nothing restarts unasked. */
export function etcdVersion({ kubernetes }: Spec, { etcd, cluster }: Survey): { version?: string; mayMove: boolean } {
  const lines = [...(etcd?.values() ?? [])].flatMap(({ version }) => (version ? [minor(version)] : []));
  const oldest = ETCD_VERSIONS.findIndex((version) => minor(version) === Math.min(...lines));
  const [running, next] = [ETCD_VERSIONS[oldest], ETCD_VERSIONS[oldest + 1]];
  const upgrading = gt(kubernetes.version, valid(cluster?.kubeadm.kubernetesVersion) ?? kubernetes.version);
  const wanted = releaseFor(kubernetes.version).etcd;
  const mayMove = upgrading && wanted !== ETCD_VERSIONS[0];
  return { version: mayMove && isOnOlderLine(running, wanted) ? next : running, mayMove };
}
