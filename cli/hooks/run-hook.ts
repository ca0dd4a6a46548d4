import { json } from "node:stream/consumers";
import { MusterError } from "../../config/errors";
import { rememberSecret } from "../../config/secrets";

/** Runs a resource's local command on the payload from stdin, and prints any result as JSON. */
export async function runHook<Payload>(carryOut: (payload: Payload) => Promise<unknown>): Promise<void> {
  try {
    const payload = (await json(process.stdin)) as Payload & { secrets?: string[] };
    payload.secrets?.forEach(rememberSecret);
    const result = await carryOut(payload);
    if (result !== undefined) console.log(JSON.stringify(result));
  } catch (error) {
    console.error(error instanceof MusterError ? error.message : error);
    process.exitCode = 1;
  }
}
