/** A bundle: a folder with all that hosts would otherwise download, and an index of it. */
import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { MusterError } from "../errors";
import { expandHome, readText } from "../text/files";
import { ARCHES } from "./arches";

export const INDEX = "bundle.json";
/** Where a host keeps what it was sent, under the bundle's own paths. It is BUNDLE in components/shell/bundle.sh. */
export const ON_HOST = "file:///var/lib/muster-bundle";

const index = z.object({
  format: z.literal(1),
  /** A Swarm's images are for the first. */
  arches: z.tuple([z.enum(ARCHES)], z.enum(ARCHES)),
  /** The settings that chose Kubernetes' own images, by their paths. */
  madeFor: z.record(z.string(), z.string()),
  /** Each file's SHA-256, by its path. No part of a path starts with a dot. */
  files: z.record(z.string().regex(/^\w[\w.+=@-]*(\/\w[\w.+=@-]*)*$/), z.string().regex(/^[0-9a-f]{64}$/)),
});
export type Bundle = z.output<typeof index>;
export type Arches = Bundle["arches"];

export function readBundle(folder: string): Bundle {
  const file = join(folder, INDEX);
  if (!existsSync(expandHome(file))) throw new MusterError(`bundle: ${file} does not exist. Run muster bundle.`);
  const text = readText(file, "bundle");
  try {
    return index.parse(JSON.parse(text));
  } catch {
    throw new MusterError(`${file}: is damaged, or is of a later release. Delete it, and run muster bundle again.`);
  }
}

/** Of Kubernetes. */
export function versionOf(bundle: Bundle | undefined): string | undefined {
  return bundle?.madeFor["kubernetes.version"];
}

/** Undefined if the file cannot be read. */
export function checksumOf(file: string): Promise<string | undefined> {
  const hash = createHash("sha256");
  return pipeline(createReadStream(expandHome(file)), hash).then(
    () => hash.digest("hex"),
    () => undefined,
  );
}
