/** Has kubeadm itself judge the settings under `kubernetes.kubeadm`. */
import { MusterError } from "../../../config/errors";
import type { HostSpec, Spec } from "../../../config/spec";
import { asFound } from "../../../plan/kubernetes/inherited";
import { primaryOf } from "../../../plan/kubernetes/nodes";
import { hasKubeadmSettings, keyFaults, withAllKeys } from "../../../plan/kubernetes/settings/keys";
import { initConfig } from "../../../plan/render/kubeadm";
import type { Runner } from "../../../ssh/run";
import type { Survey } from "../../../survey/kubernetes";
import { askKubeadm } from "../../../survey/kubernetes/kubeadm-check";

/** Only the listed version can judge them, so a cluster that is about to be upgraded is not asked. */
export async function withKubeadmCheck<Seen extends Survey>(listed: Spec, survey: Seen, run: Runner): Promise<Seen> {
  const { cluster, probes } = survey;
  const spec = asFound(listed, cluster);
  if (!cluster || !hasKubeadmSettings(spec)) return survey;
  if (probes.get(cluster.primary)?.expiry?.version !== spec.kubernetes.version) return survey;
  const primary = primaryOf(spec, cluster.primary);
  return { ...survey, kubeadmCheck: await askKubeadm(primary, initConfig(withAllKeys(spec), primary), run) };
}

/** For a new cluster, whose first control plane has no kubeadm to ask until it is prepared. */
export async function refuseUnknownKeys(spec: Spec, prepared: HostSpec, run: Runner): Promise<void> {
  const faults = keyFaults(spec, await askKubeadm(prepared, initConfig(withAllKeys(spec), prepared), run));
  if (faults.length > 0) throw new MusterError(faults.map(({ fault }) => fault));
}
