import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { messageOf, MusterError } from "../../../config/errors";
import { type Arches, type Bundle, checksumOf, INDEX, readBundle } from "../../../config/releases/bundle";
import { expandHome } from "../../../config/text/files";

const FETCHES_AT_ONCE = 4;

/** A bundle that is being made. It keeps the sound files of an earlier one, and touches no file that it did not write. */
export class Folder {
  readonly path: string;
  readonly arches: Arches;
  private readonly earlier: Bundle;
  private readonly files: Bundle["files"] = {};
  private readonly added = new Map<string, Promise<void>>();
  private readonly limit = pLimit(FETCHES_AT_ONCE);

  constructor(path: string, arches?: Arches) {
    this.path = expandHome(path);
    const found = existsSync(join(this.path, INDEX)) ? readBundle(path) : undefined;
    this.arches = arches ?? found?.arches ?? ["amd64"];
    this.earlier = { format: 1, madeFor: {}, files: {}, ...found, arches: this.arches };
    // The paths of a Swarm's images do not tell their processor.
    const isStale = (file: string): boolean => file.startsWith("images/docker/") && found?.arches[0] !== this.arches[0];
    try {
      mkdirSync(this.path, { recursive: true });
      for (const file of Object.keys(this.earlier.files).filter(isStale))
        rmSync(join(this.path, file), { force: true });
      this.write(this.earlier);
    } catch (error) {
      throw new MusterError(`${path}: cannot be written (${messageOf(error)}). Name another folder.`);
    }
  }

  get earlierPaths(): string[] {
    return Object.keys(this.earlier.files);
  }

  /** `fetch` writes the file, unless the bundle has it already. */
  add(path: string, fetch: (file: string) => Promise<void>): Promise<void> {
    const adding = this.added.get(path) ?? this.limit(() => this.obtain(path, fetch));
    this.added.set(path, adding);
    return adding;
  }

  /** Writes the index, drops the files that are no longer needed, and gives the number of the rest. */
  close(madeFor: Bundle["madeFor"]): number {
    this.write({ format: 1, arches: this.arches, madeFor, files: this.files });
    for (const path of Object.keys(this.earlier.files)) {
      if (!(path in this.files)) rmSync(join(this.path, path), { force: true });
    }
    return Object.keys(this.files).length;
  }

  private async obtain(path: string, fetch: (file: string) => Promise<void>): Promise<void> {
    const file = join(this.path, path);
    let checksum = this.earlier.files[path];
    if (!checksum || checksum !== (await checksumOf(file))) {
      console.error(`fetching ${path}`);
      mkdirSync(dirname(file), { recursive: true });
      rmSync(`${file}.part`, { force: true });
      await fetch(`${file}.part`);
      renameSync(`${file}.part`, file);
      checksum = (await checksumOf(file)) ?? "";
    }
    this.files[path] = checksum;
    // So that a run which breaks off need not fetch it again.
    this.write({ ...this.earlier, files: { ...this.earlier.files, ...this.files } });
  }

  private write(bundle: Bundle): void {
    const files = Object.fromEntries(Object.entries(bundle.files).sort(([a], [b]) => (a < b ? -1 : 1)));
    writeFileSync(join(this.path, `${INDEX}.part`), `${JSON.stringify({ ...bundle, files }, null, 2)}\n`);
    renameSync(join(this.path, `${INDEX}.part`), join(this.path, INDEX));
  }
}
