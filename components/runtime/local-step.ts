import { randomUUID } from "node:crypto";
import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";
import { secretsIn } from "../../config/secrets";
import { type Watched, whetherLeftOut } from "./left-out";

/** JSON drops what is undefined, but a script needs each of its variables set. */
function withEmptyValues(key: string, value: object): unknown {
  if (key !== "values") return value;
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, each ?? ""]));
}

/** One of the package's own commands, run on the operator's machine when there is an order for it. */
export class LocalStep extends local.Command implements Watched {
  readonly leftOut: Promise<string | undefined>;

  constructor(
    name: string,
    command: "removal" | "rollout" | "supply",
    payload: object | pulumi.Output<object> | undefined,
    opts: pulumi.CustomResourceOptions,
  ) {
    const run = randomUUID();
    const textOf = (each: object): string =>
      JSON.stringify({ run, secrets: secretsIn(each), ...each }, withEmptyValues);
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
