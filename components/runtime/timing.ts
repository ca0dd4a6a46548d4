/** Where a run's time went. */
import * as pulumi from "@pulumi/pulumi";
import { timeLine } from "../../plan/words";
import { inform } from "./log";
import { haveSucceeded } from "./outcome";

export class Timing {
  private readonly ends: Promise<readonly [phase: string, seconds: number] | undefined>[] = [];

  /** The phase ends once these resources are done, or else now. */
  note(phase: string, ...resources: pulumi.CustomResource[]): void {
    this.ends.push(haveSucceeded(resources).then((isDone) => (isDone ? [phase, process.uptime()] : undefined)));
  }

  /** Once every phase has ended. A run that fails ends with its error. */
  async report(parent: pulumi.Resource): Promise<void> {
    const ends = await Promise.all(this.ends);
    if (!pulumi.runtime.isDryRun() && ends.every((end) => end !== undefined)) inform(timeLine(ends), parent);
  }
}
