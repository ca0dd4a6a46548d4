/** --target and --exclude make the engine pass over resources in silence. A run must not then report its plan as done. */
import * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../config/errors";
import { valueOf } from "../inputs";
import { inform, warn } from "./log";

export interface Watched {
  /** Its name, if the run needs it and the engine passed over it. */
  readonly leftOut: Promise<string | undefined>;
}

export function leftOutError(name: string): MusterError {
  return new MusterError(
    `${name}: the plan needs it, but this run leaves it out, as --target and --exclude do. Run pulumi up without them.`,
  );
}

/** `proof` is a part of the `stdin` that the command was given in this run. Without one, the run does not need it. */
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

/** Waits for the steps, and throws as soon as one is left out. */
export type CarriedOut = (...steps: readonly Watched[]) => Promise<unknown>;

/** Prints a plan, and gives the check that it is carried out. */
export function announce(
  title: string,
  summary: string,
  warnings: readonly string[],
  parent: pulumi.Resource,
): CarriedOut {
  if (summary) inform(`${title}: ${summary}`, parent);
  for (const warning of warnings) warn(warning, parent);
  const check = async ({ leftOut }: Watched): Promise<void> => {
    const name = await leftOut;
    if (name) throw leftOutError(name);
  };
  // With nothing announced, --target may be meant for a resource that is not Muster's.
  return (...steps) => Promise.all(summary ? steps.map(check) : []);
}
