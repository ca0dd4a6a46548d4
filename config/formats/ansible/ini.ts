import type { Budget } from "../../text/limits";
import type { Place } from "../../text/place";
import { quoted } from "../../text/terminal";
import { Draft } from "../draft";
import { Entry } from "../entry";
import { type Group, Inventory } from "../groups";
import { addHosts } from "./patterns";
import { isSecret } from "./variables";
import { parseLiteral, splitWords } from "./words";

const HEADER = /^\[\s*([^:\]\s]+)(?::(\w+))?\s*\]\s*(?:[#;].*)?$/;
const NAME = /^[\w.-]+$/;

const isComment = (line: string): boolean => line === "" || line.startsWith("#") || line.startsWith(";");

/** Tells INI from YAML, whose first line of content is a marker or a key. */
export function isIni(text: string): boolean {
  const lines = text.split("\n").map((line) => line.trim());
  const first = lines.find((line) => !isComment(line)) ?? "";
  if (/^(---|[%{&!"']|- |[^\s=]+\s*:(\s|$))/.test(first)) return false;
  return /^\S+\s+\w+=/.test(first) || lines.some((line) => HEADER.test(line));
}

export function readIni(file: string, text: string, budget: Budget): Inventory {
  const inventory = new Inventory(new Draft({ file, line: 1 }), budget);
  const { draft } = inventory;
  const defined = new Set(["all", "ungrouped"]);
  const mentions: [string, Place][] = [];
  let group = inventory.group("ungrouped", draft.top);
  let kind = "hosts";
  for (const [index, raw] of text.split("\n").entries()) {
    const line = raw.trim();
    if (isComment(line)) continue;
    const place = { file, line: index + 1 };
    budget.spend("values", 1, place);
    const [, name, suffix = "hosts"] = HEADER.exec(line) ?? [];
    if (name !== undefined) {
      [group, kind] = [inventory.group(name, place), suffix];
      if (kind === "vars") mentions.push([name, place]);
      else defined.add(name);
      if (!/^(hosts|vars|children)$/.test(kind))
        draft.fail(place, `unknown section type ${quoted(kind)}. Use :children or :vars.`);
    } else if (/^\[([^\]]*$|[^:]*\]|.*:(vars|children)\b)/.test(line)) {
      draft.fail(place, "is not a section header. Write it like [etcd] or [k8s_cluster:children], alone on its line.");
      kind = "unknown";
    } else if (kind === "hosts") {
      readHostLine(inventory, group, line, place);
    } else if (kind === "vars") {
      const pair = parsePair(line, place);
      if (pair) group.vars.set(...pair);
      else draft.fail(place, `is not key=value, as every line under [${group.name}:vars] must be. Correct it.`);
    } else if (kind === "children") {
      const [, child] = /^([^:\]\s=#;]+)\s*(?:[#;].*)?$/.exec(line) ?? [];
      if (child === undefined)
        draft.fail(place, `is not a group's name, as every line under [${group.name}:children] must be. Correct it.`);
      else {
        inventory.group(child, place).parents.add(group);
        mentions.push([child, { ...place, path: [group.name, "children"] }]);
      }
    }
  }
  for (const [name, place] of mentions) {
    if (!defined.has(name))
      draft.fail(place, `unknown group ${quoted(name)}. Add a section [${name}], or delete this.`);
  }
  return inventory;
}

function parsePair(text: string, place: Place): [string, Entry] | undefined {
  const equals = text.indexOf("=");
  const key = text.slice(0, Math.max(equals, 0)).trim();
  if (!NAME.test(key)) return undefined;
  return [key, new Entry(parseLiteral(text.slice(equals + 1).trim(), isSecret(key)), { ...place, path: [key] })];
}

// No word after the host's name is ever shown: it may be a piece of a password.
function readHostLine(inventory: Inventory, group: Group, line: string, place: Place): void {
  const { draft } = inventory;
  const split = splitWords(line);
  if (!split) return draft.fail(place, "has a quote that is never closed. Close it.");
  const [pattern = "", ...all] = split.words;
  const comment = all.findIndex((word) => word.startsWith(";"));
  const words = comment < 0 ? all : all.slice(0, comment);
  if (pattern.includes("=") || pattern.endsWith(":") || pattern === "") {
    return draft.fail(place, `does not start with a host's name. Variables of a group go under [${group.name}:vars].`);
  }
  const vars = words.map((word) => parsePair(word, place)).filter((pair) => pair !== undefined);
  if (vars.length < words.length) {
    draft.fail(
      place,
      `has a word that is not key=value. Put no space around "=", and quote a value that holds spaces.`,
    );
  }
  if (split.cut && words.length > 0) {
    draft.warn(place, "a # ends the last value here, as it does in Ansible. If it is part of the value, use quotes.");
  }
  addHosts(inventory, group, new Entry(pattern, place), vars);
}
