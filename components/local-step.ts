import { randomUUID } from "node:crypto";
import { local } from "@pulumi/command";
import * as pulumi from "@pulumi/pulumi";

/** JSON drops what is undefined, but a script needs each of its variables set. */
function withEmptyValues(key: string, value: object): unknown {
  if (key !== "values") return value;
  return Object.fromEntries(Object.entries(value).map(([name, each]) => [name, each ?? ""]));
}

/** One of the package's own commands, run on the operator's machine when there is an order for it. */
export class LocalStep extends local.Command {
  constructor(
    name: string,
    command: "rollout" | "supply",
    order: object | undefined,
    opts: pulumi.CustomResourceOptions,
  ) {
    super(
      name,
      {
        interpreter: ["node", "-e"],
        create: order ? `require('pulumi-muster/${command}')` : "0",
        stdin: pulumi.secret(order ? JSON.stringify({ run: randomUUID(), ...order }, withEmptyValues) : ""),
        logging: "stderr",
        addPreviousOutputInEnv: false,
      },
      { ...opts, ignoreChanges: order ? [] : ["create", "stdin"], additionalSecretOutputs: ["stdout"] },
    );
  }
}
