import type { HostSpec } from "../config/spec";
import { roleOf } from "../plan/membership";
import type { Identity } from "../plan/types";
import type { Values } from "../ssh/script";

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
