import * as pulumi from "@pulumi/pulumi";

/** Declares a Stash and gives what it holds: its first value. That outlasts a failed run, which an output would not. */
export function stash<T>(name: string, input: T, opts: pulumi.CustomResourceOptions): Promise<T> {
  const { output } = new pulumi.Stash(name, { input }, opts);
  return new Promise((resolve) => output.apply(resolve));
}
