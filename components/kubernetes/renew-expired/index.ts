import { join } from "node:path";
import type { HostSpec } from "../../../config/spec";
import { releaseFor } from "../../../config/releases/versions";
import type { ExpiredCertificates } from "../../../plan/kubernetes/expiry";
import type { Wanted } from "../../../plan/kubernetes/types";
import type { Runner } from "../../../ssh/run";
import type { Facts, Values } from "../../../ssh/script";
import { markValues } from "../values";

/** Renews them host by host. It is no resource, since the run cannot be planned before it is done. */
export async function renewExpired({ identity }: Wanted, expired: ExpiredCertificates, run: Runner): Promise<void> {
  const on = (host: HostSpec, PART: string, more?: Values): Promise<Facts> => {
    const { certsCommand, kubeadmApi } = releaseFor(expired.versionOn(host));
    const values = { ...markValues(identity, host), PART, CERTS_COMMAND: certsCommand, API: kubeadmApi, ...more };
    return run(host, { file: join(__dirname, "renew-expired.sh"), deadline: 900, values });
  };
  // First, since it is the kubelet that starts a control plane's pods.
  for (const host of expired.kubelets) {
    const { pem } = await on(expired.signer, "sign", { NODE: host.name });
    await on(host, "kubelet", { PEM: pem });
  }
  for (const host of expired.controlPlanes) await on(host, "control-plane");
  // Only now can etcd have a quorum. One that stays silent is for the survey to name.
  await Promise.all(expired.controlPlanes.map((host) => on(host, "wait")));
}
