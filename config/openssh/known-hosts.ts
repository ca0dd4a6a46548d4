import { createHmac } from "node:crypto";
import { existsSync } from "node:fs";
import { MusterError } from "../errors";
import { expandHome, readText } from "../text/files";
import { fitsList } from "./wildcards";

/** Those that Pulumi can check, the best first. */
const TYPES = [/^ssh-ed25519 /, /^ecdsa-sha2-nistp\d+ /, /^ssh-rsa /];

/** The comment of each key that is found here. */
const ORIGIN = " (from known_hosts)";

export const isFromKnownHosts = (hostKey?: string): boolean => !!hostKey?.endsWith(ORIGIN);

interface Entry {
  readonly marker?: string;
  readonly names: string;
  readonly key: string;
}

function isFor(name: string, { names }: Entry): boolean {
  const [, salt, hash] = /^\|1\|(.*)\|(.*)$/.exec(names) ?? [];
  if (salt) return createHmac("sha1", Buffer.from(salt, "base64")).update(name).digest("base64") === hash;
  return fitsList(names.toLowerCase().split(","), name);
}

export class KnownHosts {
  private readonly files = new Map<string, Entry[]>();

  /** `name` is HOST, or [HOST]:PORT. Of two keys of one type, the later holds. */
  keyOf(name: string, paths: readonly string[]): string | undefined {
    const entries = paths.flatMap((path) => this.read(path)).filter((entry) => isFor(name.toLowerCase(), entry));
    const keysWith = (wanted?: string): string[] =>
      entries.filter(({ marker }) => marker === wanted).map(({ key }) => key);
    const trusted = keysWith().filter((key) => !keysWith("@revoked").includes(key));
    const best = TYPES.map((type) => trusted.findLast((key) => type.test(key))).find(Boolean);
    const remedy = "Give the machine's key as ssh.hostKey";
    if (!best && keysWith().length > trusted.length)
      throw new MusterError(`known_hosts has only a revoked key for ${name}. ${remedy}.`);
    if (!best && keysWith("@cert-authority").length > 0)
      throw new MusterError(`known_hosts trusts ${name} by a certificate, which Pulumi cannot check. ${remedy}.`);
    return best && `${best}${ORIGIN}`;
  }

  private read(path: string): Entry[] {
    const parse = (): Entry[] =>
      [...readText(path, "ssh.config").matchAll(/^[ \t]*(?:(@\S+)[ \t]+)?([^#\s]\S*)[ \t]+(\S+)[ \t]+(\S+)/gm)].map(
        ([, marker, names = "", type, blob]) => ({ marker, names, key: `${type} ${blob}` }),
      );
    const entries = this.files.get(path) ?? (existsSync(expandHome(path)) ? parse() : []);
    this.files.set(path, entries);
    return entries;
  }
}
