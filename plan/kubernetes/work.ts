import type { Action, EtcdAction } from "./types";

export function hasWork({ action }: { readonly action: Action | EtcdAction }): boolean {
  return action !== "keep" && action !== "hold";
}

export const isJoining = (action: Action): boolean => action === "init" || action === "join";
