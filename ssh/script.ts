/** Turns a shell file and its values into the text that `sh -s` runs on a host, and reads what it reports. */
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { secretsIn } from "../config/secrets";
import { describeHost, type HostSpec } from "../config/spec";
import { shellQuote } from "../config/text/shell";

/** True becomes "yes". False and undefined become empty. */
type Scalar = string | number | boolean | undefined;
export type Optional = string | false | undefined;

/**
 * Each becomes a shell variable, and a list of texts an array. A list of objects is a table: NODES has an item for each
 * row, and the field `hasEtcd` is the array NODES_HAS_ETCD. A field that is a list has a line for each item.
 */
export type Values = Readonly<Record<string, Scalar | readonly string[] | readonly object[]>>;

export interface Script<Fact extends string = string> {
  /** The path of a bash file. Its `source` lines are replaced by those files. */
  readonly file: string;
  readonly values?: Values;
  /** Seconds after which the host ends the script. */
  readonly deadline: number;
  /** Never set. It carries the names of the facts to whoever runs the script. */
  readonly reports?: Fact;
}

/** What a script reported with `fact`, by name. */
export type Facts<Fact extends string = string> = Readonly<Partial<Record<Fact, string>>>;

export type Target = Pick<HostSpec, "name" | "address" | "ssh">;

/** Names a script's inputs and facts. tests/unit/script-declarations.test.js fails if the file has others. */
export function declareScript<Inputs extends Values, Fact extends string = never>(
  folder: string,
  file: string,
  usualDeadline = 900,
): (values: Inputs, deadline?: number) => Script<Fact> {
  return (values, deadline = usualDeadline) => ({
    file: join(folder, file),
    // A script may travel as JSON, which would drop what is undefined.
    values: JSON.parse(JSON.stringify(values, (_, value: unknown) => value ?? "")) as Values,
    deadline,
  });
}

export function assignments(values: Values): string {
  const word = (value: unknown): string =>
    shellQuote(
      Array.isArray(value) ? value.join("\n") : value === true ? "yes" : value === false ? "" : String(value ?? ""),
    );
  const array = (name: string, items: readonly unknown[]): string => `${name}=(${items.map(word).join(" ")})\n`;
  const assign = ([name, value]: [string, Values[string]]): string[] => {
    if (typeof value !== "object") return [`${name}=${word(value)}\n`];
    if (typeof value[0] !== "object") return [array(name, value)];
    const column = (key: string): string =>
      array(
        `${name}_${key.replace(/[A-Z]/g, "_$&").toUpperCase()}`,
        value.map((row) => (row as Values)[key]),
      );
    return [array(name, [...value.keys()]), ...Object.keys(value[0]).map(column)];
  };
  return Object.entries(values).flatMap(assign).join("");
}

/** Replaces each line that sources a file, or all the files of a folder, with what `read` gives for them. */
export function sourcesIn(text: string, folder: string, read: (path: string) => string): string {
  const all = (inner: string): string[] => readdirSync(join(folder, inner)).map((name) => inner + name);
  return text.replace(
    /^source (\S+)\n|^for file in (\S+)\*\.sh; do source "\$file"; done\n/gm,
    (_, one?: string, inner = "") => (one ? [one] : all(inner).sort()).map((name) => read(join(folder, name))).join(""),
  );
}

const inlinedFiles = new Map<string, string>();

/** Comments and indentation are dropped, because many scripts are stored in the state. */
function inlined(file: string): string {
  const seen = new Set<string>();
  const expand = (path: string): string => {
    if (seen.has(path)) return "";
    seen.add(path);
    return sourcesIn(readFileSync(path, "utf8").replace(/^[ ]*(#.*\n|\n)?/gm, ""), dirname(path), expand);
  };
  const text = inlinedFiles.get(file) ?? expand(file);
  inlinedFiles.set(file, text);
  return text;
}

/** A program for bash. It holds secrets. HOST, which starts every message, is always set. */
export function programOf(target: Target, { file, values = {} }: Script): string {
  return assignments({ HOST: describeHost(target), SECRETS: secretsIn(values), ...values }) + inlined(file);
}

/** The text of a `launcher`, which runs as the login user and starts the script as root. */
export function launching(target: Target, { deadline }: Script, launcher: string, values: Values): string {
  const SUDO_PASSWORD = target.ssh.sudoPassword ?? target.ssh.password;
  return assignments({ HOST: describeHost(target), DEADLINE: deadline, SUDO_PASSWORD, ...values }) + inlined(launcher);
}

/** The standard input for `sh -s`. */
export function render(target: Target, script: Script): string {
  return launching(target, script, join(__dirname, "launch.sh"), { PAYLOAD: programOf(target, script) });
}

/** Like `render`, at half the size. The state holds it twice for each step, and is rewritten whole all the time. */
export function renderPacked(target: Target, script: Script): string {
  const PACKED = gzipSync(render(target, script)).toString("base64");
  return assignments({ HOST: describeHost(target), PACKED }) + inlined(join(__dirname, "unpack.sh"));
}

export function parseFacts<Fact extends string>(stdout: string): Facts<Fact> {
  const decode = (value = ""): string => Buffer.from(value, "base64").toString("utf8").replace(/\n$/, "");
  const lines = [...stdout.matchAll(/^muster-fact (\S+) (\S*)$/gm)];
  return Object.fromEntries(lines.map(([, name, value]) => [name, decode(value)])) as Facts<Fact>;
}
