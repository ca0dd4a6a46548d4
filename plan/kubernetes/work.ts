import type { Action, EtcdAction } from "./types";

/** Whether this run has a script for the node or etcd host. */
export function hasWork({ action }: { readonly action: Action | EtcdAction }): boolean {
  return action !== "keep" && action !== "hold";
}
