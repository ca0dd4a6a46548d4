import * as pulumi from "@pulumi/pulumi";
import { releaseFor } from "../../../config/releases/versions";
import type { HostSpec } from "../../../config/spec";
import type { ExpiredCertificates } from "../../../plan/kubernetes/expiry";
import { nameList } from "../../../plan/words";
import { declareScript, type Facts, type Optional } from "../../../ssh/script";
import { inform } from "../../runtime/log";
import type { Context } from "../../runtime/step";
import { type MarkInputs, markValues } from "../values";

type Part = "sign" | "kubelet" | "control-plane" | "wait";

const renewScript = declareScript<
  /** NODE is the one whose certificate is signed, and PEM is that certificate with its key. */
  MarkInputs & { PART: Part; CERTS_COMMAND: readonly string[]; API: string; NODE: string; PEM: Optional },
  "pem"
>(__dirname, "renew-expired.sh");

/** This is not a resource, since the run cannot be planned before it is done. A preview only announces it. */
export async function renewExpired({ run, parent, identity }: Context, expired: ExpiredCertificates): Promise<void> {
  const all = [...new Set([...expired.controlPlanes, ...expired.kubelets])];
  inform(`Plan: renew the expired certificates of ${nameList(all)}, and then plan the rest`, parent);
  if (pulumi.runtime.isDryRun()) return;
  const on = (host: HostSpec, PART: Part, NODE = host.name, PEM?: string): Promise<Facts<"pem">> => {
    const { certsCommand: CERTS_COMMAND, kubeadmApi: API } = releaseFor(expired.versionOn(host));
    return run(host, renewScript({ ...markValues(identity, host), PART, CERTS_COMMAND, API, NODE, PEM }));
  };
  // First, since it is the kubelet that starts a control plane's pods.
  for (const host of expired.kubelets) {
    const { pem } = await on(expired.signer, "sign", host.name);
    await on(host, "kubelet", host.name, pem);
  }
  for (const host of expired.controlPlanes) await on(host, "control-plane");
  // Only now can etcd have a quorum. The next survey names any control plane that does not answer.
  await Promise.all(expired.controlPlanes.map((host) => on(host, "wait")));
}
