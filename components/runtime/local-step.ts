import { randomUUID } from "node:crypto";
import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { secretsIn } from "../../config/secrets";
import { type Watched, whetherLeftOut } from "./left-out";

/** One of the package's own commands, run on the operator's machine when there is a payload for it. */
export class LocalStep extends local.Command implements Watched {
  readonly leftOut: Promise<string | undefined>;

  constructor(
    name: string,
    command: "removal" | "rollout" | "supply",
    payload: object | pulumi.Output<object> | undefined,
    opts: pulumi.CustomResourceOptions,
  ) {
    const run = randomUUID();
    const textOf = (each: object): string => JSON.stringify({ run, secrets: secretsIn(each), ...each });
    super(
      name,
      {
        interpreter: ["node", "-e"],
        create: payload ? `require('pulumi-muster/${command}')` : "0",
        stdin: pulumi.secret(
          pulumi.Output.isInstance<object>(payload) ? payload.apply(textOf) : payload ? textOf(payload) : "",
        ),
        logging: "stderr",
        addPreviousOutputInEnv: false,
      },
      { ...opts, ignoreChanges: payload ? [] : ["create", "stdin"], additionalSecretOutputs: ["stdout"] },
    );
    this.leftOut = whetherLeftOut(name, this, payload && run);
  }
}
