import { createHash } from "node:crypto";
import type { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ClientChannel } from "ssh2";
import { shellQuote } from "../config/text/shell";
import { dial } from "./dial";
import type { Target } from "./script";

/** A login's own files may print something first. */
const START = "\nmuster-file\n";

/** Streams a file of the login user's, and deletes it. Resolves to the SHA-256 of what arrived. It needs no SFTP. */
export async function takeFile(target: Target, path: string, to: Writable): Promise<string> {
  const client = await dial(target);
  const hash = createHash("sha256");
  async function* contents(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let head: Buffer | undefined = Buffer.alloc(0);
    for await (let chunk of chunks) {
      if (head) {
        head = Buffer.concat([head, chunk]);
        if (!head.includes(START)) continue;
        [chunk, head] = [head.subarray(head.indexOf(START) + START.length), undefined];
      }
      hash.update(chunk);
      yield chunk;
    }
  }
  const command = `printf '${START.replaceAll("\n", "\\n")}'; cat ${shellQuote(path)}; rm ${shellQuote(path)}`;
  try {
    const stream = await new Promise<ClientChannel>((resolve, reject) =>
      client.exec(command, (error, opened) => (error ? reject(error) : resolve(opened))),
    );
    stream.stderr.resume();
    await pipeline(stream.end(), contents, to);
    return hash.digest("hex");
  } finally {
    client.end();
  }
}
