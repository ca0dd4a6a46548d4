import * as pulumi from "@pulumi/pulumi";
import { keptSecret, valueOf } from "../inputs";
import { leftOutError } from "./left-out";

interface StashOptions extends pulumi.CustomResourceOptions {
  readonly parent: pulumi.Resource;
  /** For the cluster's ID and CAs, which the hosts hold too, so --replace must not renew them. */
  readonly irreplaceable?: boolean;
}

type Declared = { readonly resource: pulumi.Stash; readonly irreplaceable: boolean };

const declared = new WeakMap<pulumi.Resource, Declared[]>();

export function stashesOf(parent: pulumi.Resource): readonly Declared[] {
  return declared.get(parent) ?? [];
}

export function declareStash(
  name: string,
  input: unknown,
  { irreplaceable = false, ...opts }: StashOptions,
): pulumi.Stash {
  // Deleting first is what lets the guard of a `Teardown` refuse.
  const resource = new pulumi.Stash(name, { input }, { ...opts, deleteBeforeReplace: irreplaceable || undefined });
  declared.set(opts.parent, [...stashesOf(opts.parent), { resource, irreplaceable }]);
  return resource;
}

/** Declares a Stash and gives what it holds: its first value. That outlasts a failed run, which an output would not. */
export async function stash<T>(name: string, input: T, opts: StashOptions): Promise<T> {
  const held = await valueOf(declareStash(name, keptSecret(input), opts).output as pulumi.Output<T>);
  if (held === undefined) throw leftOutError(name);
  return held;
}
