/** Turns a shell file and its values into the text that `sh -s` runs on a host, and reads what it reports. */
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { secretsIn } from "../config/secrets";
import { describeHost, type HostSpec } from "../config/spec";

/** Each becomes a shell variable: true is "yes", false and undefined are empty, and a list is an array. */
export type Values = Readonly<Record<string, string | number | boolean | undefined | readonly string[]>>;

export interface Script {
  /** The path of a bash file. Its `source FILE` lines are replaced by those files. */
  readonly file: string;
  readonly values?: Values;
  /** Seconds after which the host ends the script. */
  readonly deadline: number;
}

/** What a script reported with `fact`, by name. */
export type Facts = Readonly<Record<string, string | undefined>>;

export type Target = Pick<HostSpec, "name" | "address" | "ssh">;

export function quote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

export function assignments(values: Values): string {
  const render = (value: Values[string]): string => {
    if (typeof value === "object") return `(${value.map(quote).join(" ")})`;
    return quote(value === true ? "yes" : value === false || value === undefined ? "" : String(value));
  };
  return Object.entries(values)
    .map(([name, value]) => `${name}=${render(value)}\n`)
    .join("");
}

const inlinedFiles = new Map<string, string>();

/** Comments and indentation are dropped, because every script is stored in the state once for each host. */
function inlined(file: string): string {
  const seen = new Set<string>();
  const expand = (path: string): string => {
    if (seen.has(path)) return "";
    seen.add(path);
    return readFileSync(path, "utf8")
      .replace(/^[ ]*(#.*\n|\n)?/gm, "")
      .replace(/^source (\S+)\n/gm, (_, other: string) => expand(join(dirname(path), other)));
  };
  const text = inlinedFiles.get(file) ?? expand(file);
  inlinedFiles.set(file, text);
  return text;
}

/** The standard input for `sh -s`. It holds secrets. HOST, which opens every message, is always set. */
export function render(target: Target, { file, values = {}, deadline }: Script): string {
  const HOST = describeHost(target);
  const PAYLOAD = assignments({ HOST, SECRETS: secretsIn(values), ...values }) + inlined(file);
  const SUDO_PASSWORD = target.ssh.sudoPassword ?? target.ssh.password;
  return assignments({ HOST, DEADLINE: deadline, SUDO_PASSWORD, PAYLOAD }) + inlined(join(__dirname, "launch.sh"));
}

/** Like `render`, at half the size. The state holds it twice for each step, and is rewritten whole all the time. */
export function renderPacked(target: Target, script: Script): string {
  const PACKED = gzipSync(render(target, script)).toString("base64");
  return assignments({ HOST: describeHost(target), PACKED }) + inlined(join(__dirname, "unpack.sh"));
}

export function parseFacts(stdout: string): Facts {
  const decode = (value = ""): string => Buffer.from(value, "base64").toString("utf8").replace(/\n$/, "");
  const lines = [...stdout.matchAll(/^muster-fact (\S+) (\S*)$/gm)];
  return Object.fromEntries(lines.map(([, name, value]) => [name, decode(value)]));
}
