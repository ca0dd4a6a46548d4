import type { AddonSettings } from "../schema/applications";
import type { Spec } from "../spec";
import { loadBalancer } from "./load-balancer";
import { localPath } from "./local-path";
import { metricsServer } from "./metrics-server";
import type { Addon } from "./types";

type Name = keyof Spec["kubernetes"]["addons"];

/** By the key under `kubernetes.addons`. */
export const ADDONS: Record<Name, Addon> = { metricsServer, localPath, loadBalancer };

/** Those that are on. */
export function addonsOf({
  kubernetes,
}: Pick<Spec, "kubernetes">): (Addon & { name: Name; settings: AddonSettings })[] {
  return (Object.keys(ADDONS) as Name[]).flatMap((name) => {
    const given = kubernetes.addons[name];
    return given ? [{ ...ADDONS[name], name, settings: given === true ? { values: {}, valuesFiles: [] } : given }] : [];
  });
}

/** Undefined if that Kubernetes is too old. */
export function pinnedVersion({ versions }: Addon, minor: number): string | undefined {
  return versions.find(([from]) => minor >= from)?.[1];
}
