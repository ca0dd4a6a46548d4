/** With no host listed, Kubernetes or the Swarm is not even surveyed, so only the state can tell that all of it would go. */
import type * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../config/errors";
import type { Spec } from "../../config/spec";
import { lateRetainFault } from "../../plan/membership/removal";
import { inform } from "./log";
import { stash } from "./stash";

export interface Half {
  readonly name: "Kubernetes" | "Swarm";
  readonly listed: boolean;
}

export async function guardHalf(
  prefix: string,
  { name, listed }: Half,
  spec: Spec,
  parent: pulumi.Resource,
): Promise<void> {
  /** Gives the stored value, unless `overwrite` stores this one. */
  const remember = <T>(key: string, value: T, overwrite: boolean): Promise<T> =>
    stash(`${prefix}-${key}-${name.toLowerCase()}`, value, {
      parent,
      protect: false,
      ...(overwrite ? { replaceOnChanges: ["input"] } : { ignoreChanges: ["input"] }),
    });
  if (listed || !spec.allowMassRemoval) {
    if ((await remember("has", listed, listed)) && !listed) {
      throw new MusterError(
        `hosts: lists no ${name} host any more, so this run would reset them all. If you mean that, set allowMassRemoval: true.`,
      );
    }
    await remember("removing", listed ? (spec.retain ? "retains" : "resets") : "", true);
    return;
  }
  const removing = await remember("removing", "", false);
  const isLate = spec.retain && removing !== "retains";
  if (await remember("has", false, !isLate)) throw new MusterError(lateRetainFault(`The ${name} hosts`));
  if (removing) inform(`Plan: reset every ${name} host that the state still has, but for those with retain`, parent);
}
