import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import pLimit from "p-limit";
import { type Arches, type Bundle, checksumOf, INDEX, readBundle } from "../../../config/releases/bundle";
import { expandHome, writing } from "../../../config/text/files";

const FETCHES_AT_ONCE = 4;

/** A bundle being made. It keeps an earlier one's intact files, and touches no file that it did not write. */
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
    // A Swarm image's path does not name its architecture.
    const isStale = (file: string): boolean => file.startsWith("images/docker/") && found?.arches[0] !== this.arches[0];
    writing(path, "Name another folder", () => {
      mkdirSync(this.path, { recursive: true });
      for (const file of this.earlierPaths.filter(isStale)) rmSync(join(this.path, file), { force: true });
      this.write(this.earlier);
    });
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

  /** Writes the index, drops the files that are no longer needed, and counts the rest. */
  close(madeFor: Bundle["madeFor"]): number {
    this.write({ format: 1, arches: this.arches, madeFor, files: this.files });
    for (const path of this.earlierPaths) {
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
    // So that an interrupted run need not fetch it again.
    this.write({ ...this.earlier, files: { ...this.earlier.files, ...this.files } });
  }

  private write(bundle: Bundle): void {
    const files = Object.fromEntries(Object.entries(bundle.files).sort(([a], [b]) => (a < b ? -1 : 1)));
    writeFileSync(join(this.path, `${INDEX}.part`), `${JSON.stringify({ ...bundle, files }, null, 2)}\n`);
    renameSync(join(this.path, `${INDEX}.part`), join(this.path, INDEX));
  }
}
