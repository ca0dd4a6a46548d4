/** Downloads on the operator's machine. curl does them, since it honours a site's proxy. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MusterError } from "../errors";
import { checksumOf } from "../releases/bundle";
import { readText } from "../text/files";
import { call, inScratch } from "./programs";

export interface Access {
  /** What to do if the download fails. */
  readonly remedy: string;
  readonly username?: string;
  readonly password?: string;
  readonly caPath?: string;
  readonly skipVerify?: boolean;
  readonly headers?: readonly string[];
}

const FLAGS = ["--silent", "--show-error", "--location", "--globoff", "--proto", "=http,https"];
const PATIENCE = ["--retry", "3", "--connect-timeout", "15", "--speed-limit", "1000", "--speed-time", "60"];

/** A token may be in the query too. */
function withoutLogin(url: string): string {
  return URL.canParse(url) ? new URL(url).origin + new URL(url).pathname : "its URL";
}

export function curl(url: string, access: Access, flags: readonly string[]): Promise<string> {
  const { remedy, username, password = "", caPath, skipVerify, headers = [] } = access;
  return inScratch((scratch) => {
    const [options, ca] = [join(scratch, "options"), join(scratch, "ca.crt")];
    if (caPath) writeFileSync(ca, readText(caPath, "caPath"));
    const given = [
      ["url", url],
      ...(username === undefined ? [] : [["user", `${username}:${password}`]]),
      ...(caPath ? [["cacert", ca]] : []),
      ...headers.map((header) => ["header", header]),
    ];
    // A file, since arguments show in the process list.
    writeFileSync(options, given.map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`).join(""));
    return call(
      ["curl", ...FLAGS, ...PATIENCE, ...(skipVerify ? ["--insecure"] : []), "--config", options, ...flags],
      (cause) => `cannot download ${withoutLogin(url)}: ${cause}. ${remedy}.`,
    );
  });
}

export async function downloadTo(file: string, url: string, access: Access, sha256?: string): Promise<void> {
  await curl(url, access, ["--fail", "--output", file]);
  const found = sha256 && (await checksumOf(file));
  if (found === sha256?.toLowerCase()) return;
  throw new MusterError(
    `${new URL(url).pathname} has the SHA-256 ${found}, and not ${sha256}. Find out whether it was meant to change, or a proxy spoils it.`,
  );
}

export function downloadText(url: string, access: Access): Promise<string> {
  return inScratch(async (scratch) => {
    await downloadTo(join(scratch, "file"), url, access);
    return readFileSync(join(scratch, "file"), "utf8");
  });
}
