import { json } from "node:stream/consumers";
import { MusterError } from "../../config/errors";
import { rememberSecret } from "../../config/secrets";

/** The other end of a local command: carries out the order on standard input, and prints any result as JSON. */
export async function takeOrder<Order>(carryOut: (order: Order) => Promise<unknown>): Promise<void> {
  try {
    const order = (await json(process.stdin)) as Order & { secrets?: string[] };
    order.secrets?.forEach(rememberSecret);
    const result = await carryOut(order);
    if (result !== undefined) console.log(JSON.stringify(result));
  } catch (error) {
    console.error(error instanceof MusterError ? error.message : error);
    process.exitCode = 1;
  }
}
