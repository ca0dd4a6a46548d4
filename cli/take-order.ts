import { json } from "node:stream/consumers";
import { MusterError } from "../config/errors";

/** The other end of a `LocalStep`: carries out the order on standard input, and prints its result as JSON. */
export async function takeOrder<Order>(carryOut: (order: Order) => Promise<unknown>): Promise<void> {
  try {
    console.log(JSON.stringify((await carryOut((await json(process.stdin)) as Order)) ?? {}));
  } catch (error) {
    console.error(error instanceof MusterError ? error.message : error);
    process.exitCode = 1;
  }
}
