/** Host keys, each as "TYPE BASE64", and the error for an unexpected one. */
import { createHash } from "node:crypto";
import type { ServerHostKeyAlgorithm } from "ssh2";
import { MusterError } from "../config/errors";
import { isFromKnownHosts } from "../config/openssh/known-hosts";
import { shellWord } from "../config/text/shell";
import type { Target } from "./script";

/** One machine on the way to a host. */
export type Hop = "host" | "bastion";

/** Returns the key that this machine first showed. On first contact, it pins `seen`. */
export type Pin = (target: Target, hop: Hop, seen: string) => Promise<string>;

/** Another machine may be answering. Nothing was sent to it. */
export class HostKeyError extends MusterError {
  constructor(
    message: string,
    readonly hop: Hop,
  ) {
    super(message);
  }
}

/**
 * The command provider checks an RSA key only with SHA-1, which sshd refuses from OpenSSH 8.8. So rsa-sha2 is left
 * out, or the survey would pass a key with which no step could connect.
 */
const TYPES: readonly ServerHostKeyAlgorithm[] = [
  "ssh-ed25519",
  "ecdsa-sha2-nistp256",
  "ecdsa-sha2-nistp384",
  "ecdsa-sha2-nistp521",
  "ssh-rsa",
];

export const typeOf = (key: string): string => key.split(" ")[0] ?? "";

export const withoutComment = (key: string): string => key.trim().split(" ").slice(0, 2).join(" ");

/** The expected key's type comes first. The others follow, so that a refusal can show the key that the host has. */
export function algorithmsFor(expected = ""): ServerHostKeyAlgorithm[] {
  return TYPES.toSorted((a, b) => Number(b === typeOf(expected)) - Number(a === typeOf(expected)));
}

/** A key as the protocol sends it, which starts with its type. */
export function keyText(blob: Buffer): string {
  return `${blob.toString("latin1", 4, 4 + blob.readUInt32BE(0)).replace(/[^\w@.-]/g, "")} ${blob.toString("base64")}`;
}

function fingerprint(key: string): string {
  const blob = Buffer.from(key.split(" ")[1] ?? "", "base64");
  return `SHA256:${createHash("sha256").update(blob).digest("base64").replace(/=+$/, "")}`;
}

/** The command that makes `key` the one to expect. */
export function acceptCommand({ name, ssh }: Target, hop: Hop, key: string): string {
  const owner = hop === "bastion" && !ssh.bastion?.ofHost ? "" : `hosts[${JSON.stringify(name)}].`;
  const path = `muster:${owner}ssh.${hop === "bastion" ? "bastion." : ""}hostKey`;
  return `pulumi config set --path ${shellWord(path)} ${shellWord(key)}`;
}

export function otherKeyError(who: string, target: Target, hop: Hop, expected: string, seen: string): HostKeyError {
  const cause =
    typeOf(expected) === "ssh-rsa" && typeOf(seen) !== "ssh-rsa"
      ? `the expected host key is an RSA key, which Pulumi can check only with SHA-1, and this sshd does not offer that. It shows ${fingerprint(seen)}.`
      : `its host key has changed from ${fingerprint(expected)} to ${fingerprint(seen)}. It was reinstalled, or another machine has its address.`;
  const file = `/etc/ssh/ssh_host_${/ed25519|ecdsa|rsa/.exec(typeOf(seen))?.[0]}_key.pub`;
  const remedy = `If "ssh-keygen -lf ${file}" on its console shows that key, accept it with:`;
  const isKnown = isFromKnownHosts((hop === "host" ? target.ssh : target.ssh.bastion)?.hostKey);
  const origin = isKnown ? " The expected key is from your known_hosts, which may be out of date." : "";
  return new HostKeyError(`${who}: ${cause}${origin} ${remedy}\n    ${acceptCommand(target, hop, seen)}`, hop);
}
