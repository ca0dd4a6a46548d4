import { MusterError } from "../../../config/errors";
import { lateRetainFault } from "../../../plan/membership/removal";
import { inform } from "../log";
import { stash } from "../stash";
import type { Context } from "../step";

/** Refuses a list that has lost all its hosts of one kind. Nothing surveys them then, so only the state can tell. */
export async function guardMassRemoval(
  { name, parent, spec }: Context,
  kind: "Kubernetes" | "Swarm",
  listed: boolean,
): Promise<void> {
  /** Gives the stored value, unless `overwrite` stores this one. */
  const remember = <T>(key: string, value: T, overwrite: boolean): Promise<T> =>
    stash(`${name}-${key}-${kind.toLowerCase()}`, value, {
      parent,
      protect: false,
      ...(overwrite ? { replaceOnChanges: ["input"] } : { ignoreChanges: ["input"] }),
    });
  if (listed || !spec.allowMassRemoval) {
    if ((await remember("has", listed, listed)) && !listed) {
      throw new MusterError(
        `hosts: lists no ${kind} host any more, so this run would reset them all. If you mean that, set allowMassRemoval: true.`,
      );
    }
    await remember("removing", listed ? (spec.retain ? "retains" : "resets") : "", true);
    return;
  }
  const removing = await remember("removing", "", false);
  const isLate = spec.retain && removing !== "retains";
  if (await remember("has", false, !isLate)) throw new MusterError(lateRetainFault(`The ${kind} hosts`));
  if (removing) inform(`Plan: reset every ${kind} host that the state still has, except those with retain`, parent);
}
