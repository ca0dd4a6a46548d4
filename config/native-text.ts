/** Settings as the text of a native host list. */
import { dump } from "js-yaml";
import { rebasePaths } from "./layer";
import { printable } from "./terminal";
import { leaves, type Path, type Tree, treeOf, valueAt } from "./tree";

const SECRET_KEYS: readonly unknown[] = ["password", "sudoPassword", "passphrase", "key"];

function isSecret(path: Path): boolean {
  const owner = path[0] === "hosts" ? path[2] : path[0];
  return (owner === "ssh" || owner === "registries") && SECRET_KEYS.includes(path.at(-1));
}

/** The paths in `text` hold from `folder`. It has no secrets: `secrets` says where they were. */
export function nativeText(given: Tree, folder: string, notes: readonly string[]): { text: string; secrets: Path[] } {
  const settings = rebasePaths(given, ".", folder);
  const secrets = [...leaves(settings)].map(([path]) => path).filter(isSecret);
  for (const path of secrets) remove(settings, path);
  const { hosts, ssh, ...rest } = settings;
  const block = (value: Tree, flowLevel = -1): string =>
    Object.keys(value).length === 0 ? "" : dump(value, { flowLevel, lineWidth: -1, quotingType: '"', noRefs: true });
  const comments = notes.map((note) => `# ${printable(note)}\n`).join("");
  return { text: comments + block(ssh ? { ssh } : {}) + block({ hosts }, 2) + block(rest), secrets };
}

/** Deletes the value, and each map that held nothing else. */
function remove(settings: Tree, path: Path): void {
  const parent = treeOf(valueAt(settings, path.slice(0, -1)));
  delete parent[String(path.at(-1))];
  if (path.length > 1 && Object.keys(parent).length === 0) remove(settings, path.slice(0, -1));
}
