import { createReadStream } from "node:fs";
import type { Client } from "ssh2";
import { MusterError } from "../config/errors";
import { describeHost } from "../config/spec";
import { shellQuote } from "../config/text/shell";
import { printable } from "../config/text/terminal";
import { dial } from "./dial";
import type { Target } from "./script";

interface Transfer {
  readonly from: string;
  readonly to: string;
}

const STALL_SECONDS = 120;

/** Copies files to a host as the login user, on one connection. It needs no SFTP. */
export async function upload(target: Target, transfers: readonly Transfer[]): Promise<void> {
  const client = await dial(target);
  try {
    for (const transfer of transfers) {
      const fault = await send(client, transfer);
      if (fault === undefined) continue;
      throw new MusterError(
        `${describeHost(target)}: cannot be sent ${transfer.from} (${printable(fault)}). Check its network, and that /var/lib has room.`,
      );
    }
  } finally {
    client.end();
  }
}

/** Resolves to the cause of a failure. */
function send(client: Client, { from, to }: Transfer): Promise<string | undefined> {
  let stall: NodeJS.Timeout | undefined;
  return new Promise<string | undefined>((resolve) => {
    stall = setTimeout(() => resolve(`nothing moved for ${STALL_SECONDS} s`), STALL_SECONDS * 1000);
    client.exec(`cat >${shellQuote(to)}`, (error, stream) => {
      if (error) return resolve(error.message);
      let lastOutput = "";
      stream.stderr.setEncoding("utf8").on("data", (text: string) => (lastOutput += text));
      stream.on("close", (code?: number) =>
        resolve(code === 0 ? undefined : lastOutput.trim() || "the connection closed"),
      );
      const file = createReadStream(from, { highWaterMark: 2 ** 20 }).on("error", ({ message }) => resolve(message));
      file.pipe(stream.resume());
      file.on("data", () => stall?.refresh());
    });
  }).finally(() => clearTimeout(stall));
}
