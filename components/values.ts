import { downloadsFor } from "../config/downloads";
import type { HostSpec, Spec } from "../config/spec";
import { releaseFor } from "../config/versions";
import { roleOf } from "../plan/membership";
import type { Identity, Leaver } from "../plan/types";
import type { Values } from "../ssh/script";
import type { HostFacts } from "../survey/host-facts";

/** The values that shell/mark.sh and survey/node.sh read. */
export function markValues({ id, project, stack }: Identity, host: HostSpec): Values {
  return {
    CLUSTER_ID: id,
    PROJECT: project,
    STACK: stack,
    NAME: host.name,
    ROLE: roleOf(host),
    ADDRESS: host.internalAddress,
  };
}

/** A piece of JSON for `record` in shell/roster.sh. Null deletes the key. */
export function rosterField(key: string, value: object | string | null): string {
  return `${JSON.stringify(key)}:${JSON.stringify(value && typeof value === "object" ? JSON.stringify(value) : value)}`;
}

/** The values that shell/download.sh reads. */
export function downloadValues(spec: Spec, facts: HostFacts | undefined): Values {
  const arch = facts?.machine === "aarch64" ? "arm64" : "amd64";
  const downloads = downloadsFor(releaseFor(spec.kubernetes.version), arch, spec.downloads.mirror);
  return { DOWNLOADS: downloads.flatMap(({ name, version, url, checksumUrl }) => [name, version, url, checksumUrl]) };
}

/** The arguments of `drop_node` in shell/roster.sh, as one line. */
export function nodeToDrop({ name, address, hasEtcd }: Omit<Leaver, "up">): string {
  return `${name} ${address} ${hasEtcd ? "etcd" : "-"}`;
}
