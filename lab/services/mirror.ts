import fs from "node:fs";
import path from "node:path";
import { outputOf } from "../build/step";
import { debian } from "../build/steps";
import { run } from "../processes";
import { MIRROR_PORT, mirrorLog, mirrorRate, stateDir } from "../settings";
import { ensureService } from "./index";

/** Serves the apt repository and the files of these folders, beside any that it serves already. */
export async function ensureMirror(downloads: readonly string[]): Promise<void> {
  // A tree of links into the cache, so that a test may take a file away or spoil it for this lab alone.
  const folder = stateDir("mirror");
  const link = (from: string, to: string): Promise<string> => run(["cp", "-rsfT", from, to]);
  fs.mkdirSync(folder, { recursive: true });
  await link(path.join(outputOf(debian), "apt"), path.join(folder, "debian"));
  for (const tree of downloads) await link(tree, folder);

  fs.appendFileSync(mirrorLog(), "");
  const server = [require.resolve("tsx/cjs"), require.resolve("./mirror-server")];
  await ensureService("mirror", MIRROR_PORT, [
    process.execPath,
    "--require",
    ...server,
    folder,
    mirrorLog(),
    mirrorRate(),
  ]);
}
