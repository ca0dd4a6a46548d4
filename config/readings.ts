/**
 * An inventory is read again in every run, so a release that honours more of its keys would change a running cluster.
 * Each such release adds a reading, and a cluster keeps the one that it was built with until `inventoryReading` is set.
 */
import { isDeepStrictEqual } from "node:util";
import { MusterError } from "./errors";
import type { Read } from "./named-files";
import type { Spec } from "./spec";

const cache = new WeakMap<Spec, Map<number, Spec>>();

/** The spec in another reading, with the pinned host keys and pending addresses that it has by now. */
export function inReading(given: Spec, reading: number): Read<Spec> {
  const other = given.readings?.[reading - 1]?.spec;
  if (!other || other instanceof MusterError) return other ?? given;
  const known = cache.get(given) ?? new Map<number, Spec>();
  if (!known.has(reading)) {
    // Every reading has the same hosts, in the same order.
    const hosts = other.hosts.map((host, index) => {
      const { ssh = host.ssh, pending } = given.hosts[index] ?? {};
      return { ...host, ssh, ...(pending && { pending }) };
    });
    cache.set(given, known.set(reading, { ...other, hosts, warnings: given.warnings, readings: given.readings }));
  }
  return known.get(reading) as Spec;
}

export function unappliedKeys(keys: readonly string[], reading: number): string {
  return `reading ${reading} of the inventory, which leaves out these keys or applies them as earlier releases did: ${keys.join(", ")}.`;
}

/** Whether its readings differ in the objects that they keep in the cluster, or in `more`. */
export function listsOtherObjects(spec: Spec, more: (each: Spec) => unknown = () => undefined): boolean {
  const listed = (each: Spec): unknown => [
    each.kubernetes.manifests,
    each.kubernetes.charts,
    each.kubernetes.addons,
    more(each),
  ];
  return !!spec.readings?.some(
    ({ spec: each }) => !(each instanceof MusterError) && !isDeepStrictEqual(listed(each), listed(spec)),
  );
}
