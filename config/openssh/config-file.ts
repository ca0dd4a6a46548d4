/** What an OpenSSH config says about one host. The library matches the blocks; this adds Include. */
import { isAbsolute } from "node:path";
import SSHConfig, { type Directive, type Line, LineType, type Section } from "ssh-config";
import { messageOf, MusterError } from "../errors";
import { expandHome, namesIn, readText } from "../text/files";
import { printable } from "../text/terminal";
import { pathsFitting } from "./wildcards";

/** Those that decide where a login goes, and with which keys. All others are passed over. */
const KEYWORDS = [
  ...["HostName", "User", "Port", "ProxyJump", "ProxyCommand"],
  ...["IdentityFile", "IdentityAgent", "CertificateFile", "HostKeyAlias", "UserKnownHostsFile"],
] as const;
const CRITERIA = ["all", "final", "host", "originalhost", "user", "localuser"];
/** As in ssh. */
const DEEPEST_INCLUDE = 16;

/** In the file's order. `Unjudged` is a criterion of a Match block that would change them, if it held. */
export type Options = Partial<Record<(typeof KEYWORDS)[number] | "Unjudged", readonly string[]>>;

function directive(param: string, value: Directive["value"]): Directive {
  return { type: LineType.DIRECTIVE, param, value, separator: " ", before: "", after: "" };
}

const isInclude = (line: Line): boolean => "param" in line && /^include$/i.test(line.param);
const isBlock = (line: Line): line is Section => "config" in line;
const blockOf = (lines: readonly Line[]): SSHConfig => Object.assign(new SSHConfig(), lines);

/** Keeps the known keywords, in one spelling. A criterion such as `exec` is never run. */
function sifted(lines: readonly Line[]): Line[] {
  return [...lines].flatMap((line): Line | [] => {
    if (!("param" in line)) return [];
    if (!("config" in line)) {
      const keyword = [...KEYWORDS, "Include"].find((each) => each.toLowerCase() === line.param.toLowerCase());
      return keyword ? directive(keyword, line.value) : [];
    }
    const inside = sifted(line.config);
    const all = Object.entries("criteria" in line ? line.criteria : {});
    const judged = all.filter(([name]) => CRITERIA.includes(name.toLowerCase()));
    const [unjudged] = all.find((each) => !judged.includes(each)) ?? [];
    const config = blockOf(unjudged && inside.length > 0 ? [directive("Unjudged", unjudged)] : inside);
    return { ...line, config, criteria: Object.fromEntries(judged) };
  });
}

export class ConfigFile {
  private readonly files = new Map<string, Line[]>();

  /** With no path, it says nothing. */
  constructor(private readonly path?: string) {}

  optionsFor(host: string, user?: string): Options {
    const lines: Line[] = [];
    const compute = (...more: Line[]): Record<string, string | string[]> =>
      blockOf([...lines, ...more]).compute({ Host: host, User: user });
    const add = (line: Line, depth: number): void => {
      if (isInclude(line)) {
        for (const inner of this.included(line as Directive, depth)) add(inner, depth + 1);
      } else if (!isBlock(line) || !line.config.some(isInclude)) {
        lines.push(line);
      } else if (compute({ ...line, config: blockOf([directive("Holds", "yes")]) }).Holds) {
        for (const inner of line.config) add(inner, depth);
      }
    };
    for (const line of this.path ? this.read(this.path) : []) add(line, 0);
    return Object.fromEntries(Object.entries(compute()).map(([keyword, value]) => [keyword, [value].flat()]));
  }

  private included({ value }: Directive, depth: number): Line[] {
    const what = `${this.path}: Include`;
    if (depth >= DEEPEST_INCLUDE) throw new MusterError(`${what}: a file includes itself. Delete that line.`);
    return (typeof value === "string" ? [value] : value.map(({ val }) => val))
      .map((pattern) => expandHome(isAbsolute(pattern) || pattern.startsWith("~/") ? pattern : `~/.ssh/${pattern}`))
      .flatMap((pattern) => pathsFitting(pattern, what))
      .flatMap((path) => (namesIn(path, what) ? [] : this.read(path)));
  }

  private read(path: string): Line[] {
    const known = this.files.get(path);
    if (known) return known;
    const text = readText(path, "ssh.config");
    try {
      this.files.set(path, sifted(SSHConfig.parse(text)));
    } catch (error) {
      throw new MusterError(printable(`${path}: is not an SSH config (${messageOf(error)}). Try it with "ssh -G -F".`));
    }
    return this.read(path);
  }
}
