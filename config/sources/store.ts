/** Where a download is kept while it is read. */
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { MusterError } from "../errors";
import { checksumOf } from "../releases/bundle";
import { bundleOf } from "../releases/downloads";
import type { Spec } from "../spec";
import { expandHome } from "../text/files";
import { inScratch } from "./programs";

/** Gives the file that has this path in a bundle. It calls `fetch` unless it has the file already. */
export type Store = (path: string, fetch: (file: string) => Promise<void>) => Promise<string>;

/** With the list's bundle, in which case nothing is fetched, or else with a folder that goes afterwards. */
export function withStore<T>(spec: Spec, work: (store: Store) => Promise<T>): Promise<T> {
  if (spec.bundle !== undefined) return work((path) => fromBundle(spec, path));
  return inScratch((scratch) => {
    const files = new Map<string, Promise<string>>();
    return work((path, fetch) => {
      const file = join(scratch, path);
      mkdirSync(dirname(file), { recursive: true });
      const fetched = files.get(path) ?? fetch(file).then(() => file);
      files.set(path, fetched);
      return fetched;
    });
  });
}

async function fromBundle(spec: Spec, path: string): Promise<string> {
  const [file, wanted] = [join(spec.bundle ?? "", path), bundleOf(spec)?.files[path]];
  const found = await checksumOf(file);
  if (wanted && found === wanted) return expandHome(file);
  throw new MusterError(
    `${file}: ${wanted && found ? "does not match its checksum" : "is missing"}. Run muster bundle again.`,
  );
}
