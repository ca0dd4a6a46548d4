import { describeHost, isControlPlane, type Spec } from "../config/spec";

/** What a list may say but Muster cannot build. */
export function* unsupported(spec: Spec): Generator<string> {
  for (const host of spec.hosts) {
    if (!host.roles.includes("etcd") || isControlPlane(host)) continue;
    yield `${describeHost(host)}: has the role etcd but is no control plane, and Muster runs etcd on control planes only. Drop that role, or add control-plane.`;
  }
}
