import type { Action, EtcdAction, NodePlan } from "./types";

export function hasWork({ action }: { readonly action: Action | EtcdAction }): boolean {
  return action !== "keep" && action !== "hold";
}

export const isJoining = (action: Action): boolean => action === "init" || action === "join";

/** Whether it is in the cluster and up before this run joins any host. */
export const isRunning = ({ action }: NodePlan): boolean => action !== "hold" && !isJoining(action);
