import { json } from "node:stream/consumers";
import { MusterError } from "../../config/errors";
import { rememberSecret } from "../../config/secrets";

/** The other end of a local command: carries out the payload on standard input, and prints any result as JSON. */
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
