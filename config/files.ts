import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { MusterError } from "./errors";

const CAUSES: Record<string, string> = {
  ENOENT: "no such file",
  EACCES: "permission denied",
  EISDIR: "it is a folder",
};

/** `what` says which setting named the file. */
export function readText(path: string, what: string): string {
  try {
    return readFileSync(expandHome(path), "utf8");
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw new MusterError(`${what}: cannot read ${path}: ${CAUSES[code] ?? message}. Correct the path.`);
  }
}

export function expandHome(path: string): string {
  return path.startsWith("~/") ? join(homedir(), path.slice(2)) : resolve(path);
}
