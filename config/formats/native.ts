/** Reads and writes Muster's own files: a host list, site defaults or a Pulumi.STACK.yaml. */
import { isDeepStrictEqual } from "node:util";
import { dump, load } from "js-yaml";
import { type Layer, rebasePaths } from "../layer";
import { stackSettings } from "../stack";
import type { Place } from "../text/place";
import { printable, printableLines } from "../text/terminal";
import { isTree, leaves, type Path, type Tree, treeOf, valueAt } from "../text/tree";
import { LIST_SCHEMA } from "../text/yaml";
import type { Entry } from "./entry";

export function fromNative(document: Entry): Layer {
  const source = document.place.file;
  const config = document.get("config");
  if (!isTree(config.value))
    return { source, settings: treeOf(document.value), locate: (path) => document.get(...path).place };
  // Only the engine can decrypt a stack's secrets, so they are left out.
  const plain = JSON.stringify(config.value, (_, value: unknown) => (treeOf(value).secure ? undefined : value));
  const locate = ([key = "", ...rest]: Path): Place => config.get(`muster:${String(key)}`, ...rest).place;
  const encrypted = [...leaves(stackSettings(config.value))]
    .filter(([path]) => path.at(-1) === "secure")
    .map(([path]) => path.slice(0, -1));
  return { source, settings: stackSettings(JSON.parse(plain)), locate, encrypted };
}

const SECRET_KEYS: readonly unknown[] = ["password", "sudoPassword", "passphrase", "key"];
/** A chart does not mark its secret values, so they go by name. `existingSecretKey` and its like only point to one. */
const SECRET_VALUE = /^(?!existing).*(passw(or)?d|passphrase|token|(secret|access|api)_?key|client_?secret)$/i;

function isSecret([path, value]: [Path, unknown]): boolean {
  // The stack could not add to an item of a list, since it replaces a list whole.
  if (path[1] === "charts" && path[3] === "values" && path.every((key) => typeof key === "string"))
    return !!value && typeof value !== "boolean" && SECRET_VALUE.test(String(path.at(-1)));
  if (path[1] === "charts" && path.length === 4) return /^https?:\/\/[^/]*@/.test(String(value));
  const owner = path[0] === "hosts" ? path[2] : path[0];
  return (owner === "ssh" || owner === "registries") && SECRET_KEYS.includes(path.at(-1));
}

/** Paths in `text` are relative to `folder`. Secrets are left out of it, and `secrets` lists where they were. */
export function nativeText(given: Tree, folder: string, notes: readonly string[]): { text: string; secrets: Path[] } {
  const settings = rebasePaths(given, ".", folder);
  const secrets = [...leaves(settings)].filter(isSecret).map(([path]) => path);
  for (const path of secrets) remove(settings, path);
  const { hosts, ssh, ...rest } = settings;
  const comments = notes.map((note) => `# ${printable(note)}\n`).join("");
  return { text: comments + block(ssh ? { ssh } : {}) + block({ hosts }, 2) + block(rest), secrets };
}

function block(value: Tree, flowLevel = -1): string {
  if (Object.keys(value).length === 0) return "";
  const text = dump(value, { flowLevel, lineWidth: -1, quotingType: '"', noRefs: true });
  // js-yaml leaves direction marks as they are, and some odd text unquoted. JSON, which is YAML too, escapes both.
  if (printableLines(text) === text && readsBackAs(text, value)) return text;
  return Object.entries(value)
    .map(([key, inner]) => `${key}: ${printable(JSON.stringify(inner))}\n`)
    .join("");
}

function readsBackAs(text: string, value: Tree): boolean {
  try {
    return isDeepStrictEqual(load(text, { schema: LIST_SCHEMA }), value);
  } catch {
    return false;
  }
}

/** Deletes the value, and each map that held nothing else. */
function remove(settings: Tree, path: Path): void {
  const parent = treeOf(valueAt(settings, path.slice(0, -1)));
  delete parent[String(path.at(-1))];
  if (path.length > 1 && Object.keys(parent).length === 0) remove(settings, path.slice(0, -1));
}
