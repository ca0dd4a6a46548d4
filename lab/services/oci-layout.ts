import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { ARCH } from "../settings";
import type { Image } from "./images";

interface Descriptor {
  readonly mediaType: string;
  readonly digest: string;
  readonly size: number;
}

const MEDIA = "application/vnd.oci.image";

/** Writes an image as an OCI layout in a new folder. Layers are linked, not copied. */
export function writeLayout(image: Image, folder: string): void {
  const blobs = path.join(folder, "blobs", "sha256");
  fs.mkdirSync(blobs, { recursive: true });
  const describe = (kind: string, hash: string): Descriptor => ({
    mediaType: `${MEDIA}.${kind}`,
    digest: `sha256:${hash}`,
    size: fs.statSync(path.join(blobs, hash)).size,
  });
  const store = (kind: string, value: object): Descriptor => {
    const text = JSON.stringify(value);
    const hash = createHash("sha256").update(text).digest("hex");
    fs.writeFileSync(path.join(blobs, hash), text);
    return describe(kind, hash);
  };

  const layers = image.layers.map((layer) => {
    const hash = fs.readFileSync(`${layer}.sha256`, "utf8").trim();
    fs.symlinkSync(`${layer}.tar`, path.join(blobs, hash));
    return describe("layer.v1.tar", hash);
  });
  const config = store("config.v1+json", {
    architecture: ARCH,
    os: "linux",
    config: {
      Env: ["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin", ...(image.env ?? [])],
      Entrypoint: image.entrypoint,
      Cmd: image.cmd,
    },
    rootfs: { type: "layers", diff_ids: layers.map(({ digest }) => digest) },
  });
  const mediaType = `${MEDIA}.manifest.v1+json`;
  const manifest = store("manifest.v1+json", { schemaVersion: 2, mediaType, config, layers });
  fs.writeFileSync(path.join(folder, "index.json"), JSON.stringify({ schemaVersion: 2, manifests: [manifest] }));
  fs.writeFileSync(path.join(folder, "oci-layout"), JSON.stringify({ imageLayoutVersion: "1.0.0" }));
}
