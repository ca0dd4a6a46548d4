// The mirror's process: mirror-server.ts FOLDER LOG RATE_FILE
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import querystring from "node:querystring";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { GATEWAY, MIRROR_PORT } from "../settings";

const [folder = "", log = "", rateFile = ""] = process.argv.slice(2);

/** Holds one connection to the bytes a second that the rate file has, if there is one. */
async function* paced(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const rate = fs.existsSync(rateFile) ? Number(fs.readFileSync(rateFile, "utf8")) : Infinity;
  let due = Date.now();
  for await (const chunk of chunks) {
    due += (1000 * chunk.length) / rate;
    if (due > Date.now()) await sleep(due - Date.now());
    yield chunk;
  }
}

http
  .createServer((request, response) => {
    const wanted = path.posix.normalize(`/${querystring.unescape(request.url?.split("?")[0] ?? "")}`);
    const file = path.join(folder, wanted);
    const stat = fs.existsSync(file) ? fs.statSync(file) : undefined;
    const status = stat?.isFile() ? 200 : 404;
    // Logged before the response, so that a test that has the file also finds its line.
    fs.appendFileSync(log, `${request.socket.remoteAddress} ${request.method} ${wanted} ${status}\n`);
    if (!stat?.isFile()) return void response.writeHead(status, { "content-length": 0 }).end();
    response.writeHead(status, { "content-length": stat.size });
    pipeline(fs.createReadStream(file, { highWaterMark: 2 ** 20 }), paced, response, () => {});
  })
  .listen(MIRROR_PORT, GATEWAY);
