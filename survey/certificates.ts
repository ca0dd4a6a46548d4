import { X509Certificate } from "node:crypto";
import type { Facts } from "../ssh/script";

/** Which of a node's certificates have expired, by its own clock. */
export interface Expiry {
  readonly controlPlane: boolean;
  readonly kubelet: boolean;
  /** A control plane's admin.conf. A preview needs it, even though it may have expired. */
  readonly adminConf?: string;
  /** Of the host's kubeadm. */
  readonly version?: string;
}

/** One that cannot be read counts as expired, and so is replaced. */
function endOf(certificate: string): Date {
  try {
    return new Date(new X509Certificate(certificate).validTo);
  } catch {
    return new Date(0);
  }
}

export function endsOf(pems = ""): Date[] {
  return (pems.match(/-----BEGIN CERTIFICATE-----[^]*?-----END CERTIFICATE-----/g) ?? []).map(endOf);
}

export function earliest(ends: readonly Date[]): Date | undefined {
  return ends.toSorted((a, b) => +a - +b)[0];
}

/** The survey reads the clock, so that the plan need not. */
export function daysUntil(end: Date | undefined, now = Date.now()): number | undefined {
  return end && Math.floor((end.getTime() - now) / 86_400_000);
}

export function parseExpiry(
  facts: Facts<"time" | "api-fault" | "certificates" | "kubelet-certificate" | "admin-conf" | "kubeadm-version">,
): Expiry {
  const hasExpired = (pems?: string): boolean =>
    (earliest(endsOf(pems))?.getTime() ?? Infinity) <= Number(facts.time) * 1000;
  return {
    controlPlane: facts["api-fault"] !== undefined && hasExpired(facts.certificates),
    kubelet: hasExpired(facts["kubelet-certificate"]),
    adminConf: facts["admin-conf"],
    version: facts["kubeadm-version"],
  };
}
