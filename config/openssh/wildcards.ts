import { join, parse } from "node:path";
import { namesIn } from "../text/files";

const sourceOf = (sign: string): string => ({ "*": ".*", "?": "." })[sign] ?? `\\${sign}`;

/** OpenSSH's patterns for names know only * and ?. One that starts with ! and fits rules the name out. */
export function fitsList(patterns: readonly string[], name: string): boolean {
  const fits = (pattern: string): boolean => new RegExp(`^${pattern.replace(/\W/g, sourceOf)}$`).test(name);
  const fitting = patterns.filter((pattern) => fits(pattern.replace(/^!/, "")));
  return fitting.length > 0 && !fitting.some((pattern) => pattern.startsWith("!"));
}

/** The existing paths that an absolute pattern names, sorted. It may also have sets, like [0-9]. */
export function pathsFitting(pattern: string, what: string): string[] {
  const { dir, base } = parse(pattern);
  const folders = /[*?[]/.test(dir) ? pathsFitting(dir, what) : [dir];
  const source = base.replace(/\[[!^]?[\w.-]+\]|\W/g, (part) => (part[1] ? part.replace("[!", "[^") : sourceOf(part)));
  const isMeant = (name: string): boolean =>
    new RegExp(`^${source}$`).test(name) && name.startsWith(".") === base.startsWith(".");
  return folders.flatMap((folder) => (namesIn(folder, what) ?? []).filter(isMeant).map((name) => join(folder, name)));
}
