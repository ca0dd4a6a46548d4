/** A cluster's arguments may be outputs of other resources. The survey needs their values before it can start. */
import * as pulumi from "@pulumi/pulumi";
import { loadSpec } from "../config/load";
import type { Settings } from "../config/schema";
import { rememberPossibleSecret, rememberSecret, secretsIn } from "../config/secrets";
import type { Spec } from "../config/spec";
import { stackSettings } from "../config/stack";
import { isTree, leaves, type Path, type Tree, treeOf } from "../config/text/tree";

/** The native host list, as plain values. They override the `inventory` file, which overrides the site defaults. */
export type ClusterArgs = Settings & {
  /** The path of a host list, from the project's folder. */
  readonly inventory?: string;
};

/** The selected stack's `muster:` keys. `Cluster` validates them, and keeps the secrets among them secret. */
export function stackConfig(): ClusterArgs {
  const settings = stackSettings(pulumi.runtime.allConfig());
  // The SDK leaves this function out of its types.
  const { isConfigSecret } = pulumi.runtime as unknown as { isConfigSecret: (key: string) => boolean };
  for (const [[key], leaf] of leaves(settings))
    if (isConfigSecret(`muster:${String(key)}`)) rememberPossibleSecret(leaf);
  return settings;
}

/** T, of which any part may be a promise or an output. */
export type Inputs<T> = pulumi.Input<
  T extends readonly (infer Item)[] ? readonly Inputs<Item>[] : T extends object ? { [K in keyof T]: Inputs<T[K]> } : T
>;

/** For `dependsOn`: every resource that a part of `args` comes from. */
export function sourcesOf(args: object): pulumi.Output<pulumi.Resource[]> {
  return (pulumi.output(args) as pulumi.Output<unknown>).apply(() => []);
}

/** An output that a preview does not know. The SDK leaves this value out of its types. */
export function unknownOutput(): pulumi.Output<never> {
  return pulumi.output((pulumi as unknown as { unknown: object }).unknown) as pulumi.Output<never>;
}

/** `apply` never calls back for an unknown value, and the SDK has no public way to ask. */
interface OutputInternals {
  readonly isKnown: Promise<boolean>;
  promise(): Promise<unknown>;
}

/** Undefined if it is unknown. */
export async function valueOf<T>(output: pulumi.Output<T>): Promise<T | undefined> {
  const internals = output as unknown as OutputInternals;
  const [known, value] = await Promise.all([internals.isKnown, internals.promise()]);
  return known ? (value as T) : undefined;
}

/** For a resource's input that comes from the list: a secret if a part of it was given as one. */
export function keptSecret<T>(value: T): pulumi.Input<T> {
  return secretsIn(value).length > 0 ? (pulumi.secret(value) as pulumi.Output<T>) : value;
}

/** Every message names hosts by these, so they are not hidden. */
function namesHost([top, , key]: Path): boolean {
  return top === "hosts" && ["address", "internalAddress", "roles"].includes(String(key));
}

/** Adds the path of each value that a preview does not know yet to `unknown`. */
async function awaited(value: unknown, path: Path, unknown: Path[]): Promise<unknown> {
  if (value instanceof Promise || pulumi.Output.isInstance(value)) {
    const output = pulumi.output(value as unknown);
    if (!(await (output as unknown as OutputInternals).isKnown)) return void unknown.push(path);
    const whole = await valueOf(output);
    const secret = (await pulumi.isSecret(output)) ? [...leaves(whole, path)] : [];
    for (const [at, leaf] of secret) if (!namesHost(at)) rememberSecret(leaf);
    return whole;
  }
  if (Array.isArray(value)) return Promise.all(value.map((item, index) => awaited(item, [...path, index], unknown)));
  if (!isTree(value)) return value;
  const entries = Object.entries(value).map(async ([key, inner]) => [
    key,
    await awaited(inner, [...path, key], unknown),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

/** A node whose address or login is unknown is planned as a new host. Any other unknown value prevents a plan. */
export async function specFrom(args: unknown): Promise<{ spec: Spec; unknown?: undefined } | { unknown: Path }> {
  const unknown: Path[] = [];
  const settings = treeOf(await awaited(args, [], unknown));
  const hostAt = (name: PropertyKey | undefined): Tree => treeOf(treeOf(settings.hosts)[String(name)]);
  const concernsOneNode = ([top, , key]: Path): boolean =>
    top === "hosts" && ["address", "internalAddress", "ssh"].includes(String(key));
  const other = unknown.find((path) => !concernsOneNode(path) || !pulumi.runtime.isDryRun());
  if (other) return { unknown: other };

  const pending = new Set(unknown.map(([, name]) => String(name)));
  for (const [index, name] of [...pending].entries()) {
    // A placeholder from a reserved range. Nothing dials it.
    const address = `240.0.${index >> 8}.${index & 255}`;
    Object.assign(hostAt(name), { address, internalAddress: address, ssh: { password: "unknown" } });
  }
  const spec = loadSpec({ source: "stack config", settings });
  const pathOf = new Map(unknown.map((path) => [String(path[1]).toLowerCase(), path]));
  const swarmOrEtcd = spec.hosts.find(
    ({ name, roles }) => pathOf.has(name) && roles.some((role) => /swarm|etcd/.test(role)),
  );
  if (swarmOrEtcd) return { unknown: pathOf.get(swarmOrEtcd.name) ?? [] };
  return {
    spec: { ...spec, hosts: spec.hosts.map((host) => (pathOf.has(host.name) ? { ...host, pending: true } : host)) },
  };
}
