import type { Budget } from "../../text/limits";
import { quoted } from "../../text/terminal";
import { isTree, treeOf } from "../../text/tree";
import { Draft } from "../draft";
import { Entry } from "../entry";
import { type Group, Inventory } from "../groups";
import { addHosts } from "./patterns";

const PARTS = ["hosts", "children", "vars"];

/** Its top keys are groups, whereas a native list has `hosts` itself at the top. */
export function isAnsibleYaml({ value }: Entry): boolean {
  const top = treeOf(value);
  const isGroup = (group: unknown): boolean => PARTS.some((part) => part in treeOf(group));
  return "all" in top || (!("hosts" in top) && Object.values(top).some(isGroup));
}

export function readAnsibleYaml(document: Entry, budget: Budget): Inventory {
  const inventory = new Inventory(new Draft(document.place), budget);
  for (const [name, entry] of document.entries()) readGroup(inventory, name, entry);
  return inventory;
}

function readGroup(inventory: Inventory, name: string, entry: Entry): Group {
  const group = inventory.group(name, entry.place);
  for (const [key, part] of mapOf(inventory, entry)) {
    if (!PARTS.includes(key)) {
      inventory.draft.warn(
        part.place,
        `is skipped, as Ansible skips it. A group holds only ${PARTS.join(", ")}; check the indentation.`,
      );
    }
  }
  for (const [key, value] of mapOf(inventory, entry.get("vars"))) group.vars.set(key, value);
  for (const [pattern, host] of namesOf(inventory, entry.get("hosts"))) {
    addHosts(inventory, group, new Entry(pattern, host.place), mapOf(inventory, host));
  }
  for (const [child, inner] of namesOf(inventory, entry.get("children")))
    readGroup(inventory, child, inner).parents.add(group);
  return group;
}

/** Ansible takes one name in place of a map of names. */
function namesOf(inventory: Inventory, entry: Entry): [string, Entry][] {
  const name = entry.text();
  if (name === undefined) return mapOf(inventory, entry);
  if (!/\s/.test(name)) return [[name, new Entry(null, entry.place)]];
  inventory.draft.fail(entry.place, `${quoted(name)} is not one name. End each name with a colon.`);
  return [];
}

function mapOf(inventory: Inventory, entry: Entry): [string, Entry][] {
  const isEmptyList = Array.isArray(entry.value) && entry.value.length === 0;
  if (!entry.isBlank && !isEmptyList && !isTree(entry.value)) {
    inventory.draft.fail(
      entry.place,
      `must be a map. Write each entry as "name:" or "name: value", with no dash before it.`,
    );
  }
  return entry.entries();
}
