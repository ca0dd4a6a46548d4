/** With --target or --exclude, Pulumi silently skips resources. A run must not then report its plan as done. */
import * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../config/errors";
import { valueOf } from "../inputs";
import { inform, warn } from "./log";

export function leftOutError(name: string): MusterError {
  return new MusterError(
    `${name}: the plan needs it, but this run leaves it out, as --target and --exclude do. Run pulumi up without them.`,
  );
}

/** Gives `name` if Pulumi skipped the command. `proof` is a part of this run's `stdin`, and unset if it is not needed. */
export async function whetherLeftOut(
  name: string,
  command: pulumi.CustomResource & { readonly stdin: pulumi.Output<string | undefined> },
  proof: string | undefined,
): Promise<string | undefined> {
  if (proof === undefined) return undefined;
  // A command that fails is reported by the engine.
  const [id, stdin] = await Promise.all([valueOf(command.id), valueOf(command.stdin)]).catch(() => [name, proof]);
  const notCreated = !id && !pulumi.runtime.isDryRun();
  return notCreated || (stdin !== undefined && !stdin.includes(proof)) ? name : undefined;
}

type Watched = { readonly leftOut: Promise<string | undefined> };

/** Prints a plan. The function that it returns waits for steps, and throws as soon as one is left out. */
export function announce(
  title: string,
  summary: string,
  warnings: readonly string[],
  parent: pulumi.Resource,
): (...steps: Watched[]) => Promise<unknown> {
  if (summary) inform(`${title}: ${summary}`, parent);
  for (const warning of warnings) warn(warning, parent);
  const check = async ({ leftOut }: Watched): Promise<void> => {
    const name = await leftOut;
    if (name) throw leftOutError(name);
  };
  // With nothing announced, --target may be meant for a resource that is not Muster's.
  return (...steps) => Promise.all(summary ? steps.map(check) : []);
}
