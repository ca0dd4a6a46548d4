/** Kubernetes's rules for node names, labels and taints. Each check returns the fault and its remedy, or nothing. */
import { abridged, quoted } from "../text/terminal";
import { suggest } from "./suggest";

const TAINT_EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"] as const;

export interface Taint {
  readonly key: string;
  readonly value?: string;
  readonly effect: string;
}

const DNS_NAME = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const WORD = /^[a-z0-9]([-a-z0-9_.]{0,61}[a-z0-9])?$/i;
const WORD_RULE = `at most 63 letters, digits, "-", "_" and ".", starting and ending with a letter or digit`;

export function isDnsName(text: string): boolean {
  return text.length <= 253 && DNS_NAME.test(text);
}

/** The name is also the value of the node's hostname label, hence 63 characters. */
export function hostNameFault(name: string): string | undefined {
  if (name.length <= 63 && isDnsName(name)) return undefined;
  const valid = abridged(name)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .slice(0, 63)
    .replace(/^-|-$/g, "");
  const rule = `at most 63 lower-case letters, digits, "-" and "."`;
  return `${quoted(name)} is not a valid node name (${rule}). Rename it, for example to "${valid || "node1"}".`;
}

export function labelKeyFault(key: string): string | undefined {
  const slash = key.indexOf("/");
  if (WORD.test(key.slice(slash + 1)) && (slash < 0 || isDnsName(key.slice(0, slash)))) return undefined;
  return `${quoted(key)} is not a valid key. Use an optional "domain/" and then ${WORD_RULE}.`;
}

export function labelValueFault(value: string): string | undefined {
  return value === "" || WORD.test(value) ? undefined : `${quoted(value)} is not a valid value. Use ${WORD_RULE}.`;
}

/** Reads `key=value:Effect` or `key:Effect`, as kubectl spells them. */
export function parseTaint(text: string): Taint {
  const [, key = "", value, effect = ""] = /^([^=:]*)(?:=([^:]*))?(?::(.*))?$/s.exec(text) ?? [];
  return value ? { key, value, effect } : { key, effect };
}

export function formatTaint({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ""}:${effect}`;
}

/** A node holds one taint for each key and effect. */
export function taintId({ key, effect }: Taint): string {
  return `${key}:${effect}`;
}

export function taintFault(text: string): string | undefined {
  const { key, value = "", effect } = parseTaint(text);
  if (!effect) return `${quoted(text)} has no effect. Write key=value:Effect, such as ${quoted(`${key}:NoSchedule`)}.`;
  if (!TAINT_EFFECTS.some((known) => known === effect)) {
    return `unknown taint effect ${quoted(effect)}. ${suggest(effect, TAINT_EFFECTS)}`;
  }
  return labelKeyFault(key) ?? labelValueFault(value);
}
