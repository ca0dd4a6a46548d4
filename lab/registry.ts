import fs from "node:fs";
import { dump } from "js-yaml";
import type { Image } from "./images";
import { onNetwork } from "./network";
import { writeLayout } from "./oci-layout";
import { run } from "./processes";
import { ensureService } from "./services";
import { GATEWAY, stateDir } from "./settings";

const PORT = 80;

/** Serves these images, beside any that it serves already. */
export async function ensureRegistry(images: readonly Image[]): Promise<void> {
  const config = stateDir("registry.yaml");
  const storage = { filesystem: { rootdirectory: stateDir("registry") } };
  fs.writeFileSync(
    config,
    dump({ version: 0.1, log: { level: "error" }, storage, http: { addr: `${GATEWAY}:${PORT}` } }),
  );
  await ensureService("registry", PORT, ["docker-registry", "serve", config]);
  for (const image of images) await push(image);
}

async function push(image: Image): Promise<void> {
  const folder = stateDir("images", image.name.replaceAll(/[/:]/g, "_"));
  const pushed = `${folder}.pushed`;
  if (fs.existsSync(pushed) && fs.readFileSync(pushed, "utf8") === JSON.stringify(image)) return;
  fs.rmSync(folder, { recursive: true, force: true });
  writeLayout(image, folder);
  // --preserve-digests keeps the layers uncompressed.
  const copy = ["copy", "--insecure-policy", "--preserve-digests", "--dest-tls-verify=false", "--dest-no-creds"];
  const destination = `docker://${GATEWAY}:${PORT}/${image.name}`;
  await run(onNetwork(["skopeo", ...copy, `oci:${folder}`, destination]), { NO_PROXY: GATEWAY, no_proxy: GATEWAY });
  fs.writeFileSync(pushed, JSON.stringify(image));
}
