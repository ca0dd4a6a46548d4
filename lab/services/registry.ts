import fs from "node:fs";
import { dump } from "js-yaml";
import { onNetwork } from "../hosts/network";
import { run } from "../processes";
import { GATEWAY, stateDir } from "../settings";
import type { Archive, Image } from "./images";
import { ensureService } from "./index";
import { writeLayout } from "./oci-layout";

const PORT = 80;

/** Serves these images, beside any that it serves already. */
export async function ensureRegistry(images: readonly (Image | Archive)[]): Promise<void> {
  const config = stateDir("registry.yaml");
  const storage = { filesystem: { rootdirectory: stateDir("registry") } };
  fs.writeFileSync(
    config,
    dump({ version: 0.1, log: { level: "error" }, storage, http: { addr: `${GATEWAY}:${PORT}` } }),
  );
  await ensureService("registry", PORT, ["docker-registry", "serve", config]);
  for (const image of images) await push(image);
}

/** skopeo's arguments for an image's source. One that is made of layers is laid out in `folder` first. */
function sourceOf(image: Image | Archive, folder: string): string[] {
  // An archive's layers are plain, but the manifest that skopeo gives it says that they are compressed.
  if ("archive" in image) {
    return ["--dest-compress-format=gzip", "--dest-compress-level=1", `docker-archive:${image.archive}`];
  }
  fs.rmSync(folder, { recursive: true, force: true });
  writeLayout(image, folder);
  // --preserve-digests keeps the layers uncompressed.
  return ["--preserve-digests", `oci:${folder}`];
}

async function push(image: Image | Archive): Promise<void> {
  const folder = stateDir("images", image.name.replaceAll(/[/:]/g, "_"));
  const pushed = `${folder}.pushed`;
  if (fs.existsSync(pushed) && fs.readFileSync(pushed, "utf8") === JSON.stringify(image)) return;
  fs.mkdirSync(stateDir("images"), { recursive: true });
  const copy = ["copy", "--insecure-policy", "--dest-tls-verify=false", "--dest-no-creds", ...sourceOf(image, folder)];
  const destination = `docker://${GATEWAY}:${PORT}/${image.name}`;
  await run(onNetwork(["skopeo", ...copy, destination]), { NO_PROXY: GATEWAY, no_proxy: GATEWAY });
  fs.writeFileSync(pushed, JSON.stringify(image));
}
