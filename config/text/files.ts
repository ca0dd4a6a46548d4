import { closeSync, fstatSync, openSync, readdirSync, readFileSync, readSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf, MusterError } from "../errors";
import { decode } from "./encoding";
import { type Budget, LIMITS } from "./limits";
import { printable } from "./terminal";

const CAUSES: Record<string, string> = {
  ENOENT: "no such file",
  EACCES: "permission denied",
  EISDIR: "it is a folder",
};

/** `what` says which setting named the file. */
export function readText(path: string, what: string): string {
  return decode(readBytes(path, what));
}

export function readBytes(path: string, what: string): Buffer {
  return reading(path, what, (file) => readFileSync(file));
}

/** Like `readText`, but it stops at the size limit, even in a pipe that never ends. */
export function readLimited(path: string, what: string, budget: Budget): string {
  const bytes = reading(path, what, (file) => {
    const descriptor = openSync(file, "r");
    try {
      const buffer = Buffer.allocUnsafe(Math.min(fstatSync(descriptor).size || Infinity, LIMITS.bytes + 1));
      let length = 0;
      for (let got = 1; got > 0 && length < buffer.length; length += got) {
        got = readSync(descriptor, buffer, length, buffer.length - length, null);
      }
      return buffer.subarray(0, length);
    } finally {
      closeSync(descriptor);
    }
  });
  budget.spend("bytes", bytes.length, { file: path });
  return decode(bytes);
}

/** Runs `read` on the expanded path, and turns its failure into a MusterError. */
function reading<T>(path: string, what: string, read: (path: string) => T): T {
  try {
    return read(expandHome(path));
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw new MusterError(printable(`${what}: cannot read ${path}: ${CAUSES[code] ?? message}. Correct the path.`));
  }
}

export function writing(path: string, remedy: string, write: () => void): void {
  try {
    write();
  } catch (error) {
    throw new MusterError(`${path}: cannot be written (${messageOf(error)}). ${remedy}.`);
  }
}

/** Sorted. Undefined if the path is not a folder. */
export function namesIn(path: string, what: string): string[] | undefined {
  return reading(path, what, (full) =>
    statSync(full, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(full).sort() : undefined,
  );
}

export function expandHome(path: string): string {
  return path.startsWith("~/") ? join(homedir(), path.slice(2)) : resolve(path);
}
