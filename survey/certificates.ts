import { X509Certificate } from "node:crypto";
import type { Facts } from "../ssh/script";

/** Which of a node's certificates have expired, by its own clock. */
export interface Lapse {
  readonly controlPlane: boolean;
  readonly kubelet: boolean;
  /** A control plane's, which a preview needs though it may open nothing. */
  readonly adminConf?: string;
  /** That of the kubeadm which would renew them. */
  readonly version?: string;
}

export function earliestEnd(pems = ""): Date | undefined {
  const certificates = pems.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
  const ends = certificates.map((pem) => Date.parse(new X509Certificate(pem).validTo));
  return ends.length > 0 ? new Date(Math.min(...ends)) : undefined;
}

export function parseLapse(facts: Facts): Lapse {
  const isOver = (pems?: string): boolean => (earliestEnd(pems)?.getTime() ?? Infinity) <= Number(facts.time) * 1000;
  return {
    controlPlane: facts["api-fault"] !== undefined && isOver(facts.certificates),
    kubelet: isOver(facts["kubelet-certificate"]),
    adminConf: facts["admin-conf"],
    version: facts["kubeadm-version"],
  };
}
