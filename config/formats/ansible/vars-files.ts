/** The `group_vars` and `host_vars` folders beside an inventory. */
import { dirname, extname, join } from "node:path";
import { MusterError } from "../../errors";
import { expandHome, namesIn, readLimited } from "../../text/files";
import { checkLimit } from "../../text/limits";
import { isTree } from "../../text/tree";
import { readDocuments, repeatedKey, VAULT } from "../documents";
import type { Entry } from "../entry";
import type { Inventory } from "../groups";

const EXTENSIONS = ["", ".yml", ".yaml", ".json"];

export type Vars = ReadonlyMap<string, Entry>;

/** Gives the variables of a group or host by its name. Each is read once, and only if asked for. */
export function varsFiles(inventory: Inventory, kind: "group_vars" | "host_vars"): (name: string) => Vars {
  const { file } = inventory.draft.top;
  const folder = join(dirname(file.startsWith("~/") ? expandHome(file) : file), kind);
  // Names are matched against the listing, so that a name with a slash cannot reach outside the folder.
  const present = new Set(namesIn(folder, "variables"));
  const read = new Map<string, Vars>();
  return (name) => {
    if (!read.has(name)) {
      const [found, ...shadowed] = EXTENSIONS.map((extension) => name + extension).filter((each) => present.has(each));
      for (const each of shadowed) {
        inventory.draft.warn({ file: join(folder, each) }, `is not read: Ansible stops at ${found}. Join the two.`);
      }
      const files = found === undefined ? [] : filesUnder(inventory, join(folder, found), 0);
      read.set(name, new Map(files.flatMap((each) => readVars(inventory, each))));
    }
    return read.get(name) as Vars;
  };
}

function filesUnder(inventory: Inventory, path: string, depth: number): string[] {
  checkLimit("depth", depth, { file: path });
  inventory.budget.spend("values", 10, { file: path });
  const names = namesIn(path, "variables");
  if (!names) return [path];
  return names
    .filter((name) => !name.startsWith(".") && !name.endsWith("~") && EXTENSIONS.includes(extname(name)))
    .flatMap((name) => filesUnder(inventory, join(path, name), depth + 1));
}

function readVars({ draft, budget }: Inventory, file: string): [string, Entry][] {
  try {
    const text = readLimited(file, "variables", budget);
    if (text.startsWith(VAULT)) {
      draft.warn(
        { file, line: 1 },
        "is encrypted, so it is not read. Set what it holds in the stack's config, as secrets.",
      );
      return [];
    }
    const { documents, repeats } = readDocuments(file, text, budget);
    for (const repeat of repeats) draft.warn(repeat.place, repeatedKey(repeat));
    for (const { value, place } of documents) {
      if (!isTree(value)) draft.fail(place, `is not a map of variables. Write each as "name: value".`);
    }
    return documents.flatMap((document) => document.entries());
  } catch (error) {
    if (!(error instanceof MusterError) || budget.isExhausted) throw error;
    draft.failWith(error);
    return [];
  }
}
