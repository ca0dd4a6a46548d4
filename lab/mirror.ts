import fs from "node:fs";
import path from "node:path";
import { outputOf } from "./build/step";
import { debian, downloads } from "./build/steps";
import { run } from "./processes";
import { ensureService } from "./services";
import { MIRROR_PORT, mirrorLog, stateDir } from "./settings";

/** Serves the apt repository and the downloads of these versions, beside any that it serves already. */
export async function ensureMirror(versions: readonly string[]): Promise<void> {
  // A tree of links into the cache, so that a test may take a file away or spoil it for this lab alone.
  const folder = stateDir("mirror");
  const link = (from: string, to: string): Promise<string> => run(["cp", "-rsfT", from, to]);
  fs.mkdirSync(folder, { recursive: true });
  await link(path.join(outputOf(debian), "apt"), path.join(folder, "debian"));
  for (const version of versions) await link(path.join(outputOf(downloads(version)), "mirror"), folder);

  fs.appendFileSync(mirrorLog(), "");
  const server = [require.resolve("tsx/cjs"), path.join(__dirname, "mirror-server.ts")];
  await ensureService("mirror", MIRROR_PORT, [process.execPath, "--require", ...server, folder, mirrorLog()]);
}
