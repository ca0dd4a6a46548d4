import { join, parse } from "node:path";
import { namesIn } from "../text/files";

/** OpenSSH's patterns know only * and ?. */
export function fits(pattern: string, text: string): boolean {
  const source = pattern.replace(/\W/g, (sign) => ({ "*": ".*", "?": "." })[sign] ?? `\\${sign}`);
  return new RegExp(`^${source}$`).test(text);
}

/** The existing paths that an absolute pattern names, sorted. */
export function pathsFitting(pattern: string, what: string): string[] {
  const { dir, base } = parse(pattern);
  const folders = /[*?]/.test(dir) ? pathsFitting(dir, what) : [dir];
  const isMeant = (name: string): boolean => fits(base, name) && name.startsWith(".") === base.startsWith(".");
  return folders.flatMap((folder) => (namesIn(folder, what) ?? []).filter(isMeant).map((name) => join(folder, name)));
}
