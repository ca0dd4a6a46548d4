/** What an OpenSSH config says about one host. The library parses it, but has no Include, and lets ? match nothing. */
import { userInfo } from "node:os";
import { isAbsolute } from "node:path";
import SSHConfig, { type Directive, type Line, type Section } from "ssh-config";
import { messageOf, MusterError } from "../errors";
import { expandHome, namesIn, readText } from "../text/files";
import { printable } from "../text/terminal";
import { fitsList, pathsFitting } from "./wildcards";

/** Those that decide where a login goes, and with which keys. All others are passed over. */
const KEYWORDS = [
  ...["HostName", "User", "Port", "ProxyJump", "ProxyCommand", "Include"],
  ...["IdentityFile", "IdentityAgent", "CertificateFile", "HostKeyAlias", "UserKnownHostsFile"],
] as const;
/** As in ssh. */
const DEEPEST_INCLUDE = 16;

type Keyword = (typeof KEYWORDS)[number];

/** In the file's order. `Unjudged` is a criterion of a Match block that would change them, if it held. */
export type Options = Partial<Record<Keyword | "Unjudged", readonly string[]>>;

const wordsOf = (value: Directive["value"]): string[] =>
  typeof value === "string" ? [value] : value.map(({ val }) => val);

function keywordOf(line: Line): Keyword | undefined {
  return KEYWORDS.find((each) => "param" in line && each.toLowerCase() === line.param.toLowerCase());
}

/** Whether a block applies, given the options so far. A criterion such as `exec` is never run: its name is returned. */
function verdictOn(block: Section, alias: string, { HostName, User }: Options): boolean | string {
  if (!("criteria" in block)) return fitsList(wordsOf(block.value), alias);
  const subjects: Record<string, () => string> = {
    host: () => (HostName?.[0]?.replaceAll("%h", alias) ?? alias).toLowerCase(),
    originalhost: () => alias.toLowerCase(),
    user: () => User?.[0] ?? "root",
    localuser: () => userInfo().username,
  };
  const verdicts = Object.entries(block.criteria as Record<string, Directive["value"]>).map(([written, value]) => {
    const name = written.toLowerCase();
    const patterns = wordsOf(value).join();
    const subject = subjects[name]?.();
    if (subject === undefined) return name === "all" || written;
    return fitsList((name.endsWith("host") ? patterns.toLowerCase() : patterns).split(","), subject);
  });
  return !verdicts.includes(false) && (verdicts.find((each) => each !== true) ?? true);
}

export class ConfigFile {
  private readonly files = new Map<string, Line[]>();

  /** With no path, it says nothing. */
  constructor(private readonly path?: string) {}

  optionsFor(alias: string, user?: string): Options {
    const options: Options = user === undefined ? {} : { User: [user] };
    const take = (line: Line, depth: number): void => {
      const keyword = keywordOf(line);
      if ("config" in line) {
        const verdict = verdictOn(line, alias, options);
        if (verdict === true) for (const inner of line.config) take(inner, depth);
        else if (verdict && line.config.some(keywordOf)) options.Unjudged ??= [verdict];
      } else if (keyword && "value" in line) {
        const words = wordsOf(line.value);
        if (keyword === "Include") for (const inner of this.included(words, depth)) take(inner, depth + 1);
        else if (keyword === "IdentityFile") options.IdentityFile = [...(options.IdentityFile ?? []), ...words];
        else options[keyword] ??= words;
      }
    };
    for (const line of this.path ? this.read(this.path) : []) take(line, 0);
    return options;
  }

  private included(patterns: readonly string[], depth: number): Line[] {
    const what = `${this.path}: Include`;
    if (depth >= DEEPEST_INCLUDE) throw new MusterError(`${what}: a file includes itself. Delete that line.`);
    return patterns
      .map((pattern) => expandHome(isAbsolute(pattern) || pattern.startsWith("~/") ? pattern : `~/.ssh/${pattern}`))
      .flatMap((pattern) => pathsFitting(pattern, what))
      .flatMap((path) => (namesIn(path, what) ? [] : this.read(path)));
  }

  private read(path: string): Line[] {
    const known = this.files.get(path);
    if (known) return known;
    const text = readText(path, "ssh.config");
    try {
      this.files.set(path, [...SSHConfig.parse(text)]);
    } catch (error) {
      throw new MusterError(printable(`${path}: is not an SSH config (${messageOf(error)}). Try it with "ssh -G -F".`));
    }
    return this.read(path);
  }
}
