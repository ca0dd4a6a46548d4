/** Reads a backup of either format to its end, so that a damaged one is refused before any host changes. */
import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, readFileSync, renameSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { posix } from "node:path";
import { Readable, type Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { Parser, type ReadEntry } from "tar";
import { z } from "zod";
import { messageOf, MusterError } from "../../../config/errors";
import { ENCRYPTION_CONFIG } from "../../../config/production/control-plane";
import { printable } from "../../../config/text/terminal";
import { parseProviders } from "../../../survey/kubernetes/encryption";

const description = z.object({
  format: z.number(),
  taken: z.string(),
  identity: z.object({ id: z.string(), project: z.string(), stack: z.string() }),
  version: z.string(),
  /** Of the inventory, as the roster had it. Format 1 is older than the second. */
  reading: z.number().optional(),
  /** Set if another tool built the cluster: how its nodes reach the API. */
  inherited: z.object({ endpoint: z.string().optional(), hostsLine: z.string().optional() }).optional(),
});
/** Format 1 is one JSON file, with the .tar.gz in base64. */
const formatOne = description.extend({ archive: z.string() });

export interface Backup extends z.output<typeof description> {
  /** The path of a .tar.gz: etcd.db, and pki/ with the CAs and keys. */
  readonly archive: string;
  /** Set if its Secrets are encrypted. */
  readonly keyId?: string;
}

export interface Source {
  readonly name: string;
  readonly stream: Readable;
}

const NEEDED = ["etcd.db", "pki/ca.crt", "pki/ca.key", "pki/sa.key"];
const KEYS = `pki/${posix.basename(ENCRYPTION_CONFIG)}`;
const CHECKSUM_BYTES = 32;

async function startOf(path: string): Promise<string> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(32), 0, 32, 0).finally(() => file.close());
  return buffer.toString("latin1");
}

async function decrypt(path: string, name: string, keys: string | undefined): Promise<void> {
  const identities = keys?.match(/^\s*AGE-SECRET-KEY-\S+/gm)?.map((line) => line.trim());
  if (!identities) throw new MusterError(`${name}: is encrypted. Give --identity the file that age-keygen wrote.`);
  const { Decrypter } = await import("age-encryption");
  const decrypter = new Decrypter();
  for (const identity of identities) decrypter.addIdentity(identity);
  const plain = await decrypter
    .decrypt(Readable.toWeb(createReadStream(path), { strategy: { highWaterMark: 4 } }) as ReadableStream<Uint8Array>)
    .catch((error: unknown) => {
      if (!/no identity matched/.test(messageOf(error))) throw error;
      throw new MusterError(
        `${name}: is encrypted to another key. Give --identity the private key of its backups.recipient.`,
      );
    });
  await pipeline(plain, createWriteStream(`${path}.plain`, { mode: 0o600 }));
  renameSync(`${path}.plain`, path);
}

/** A snapshot ends with the SHA-256 of all before it. */
function checkSnapshot(entry: ReadEntry, fail: (error: Error) => void): void {
  const hash = createHash("sha256");
  let tail = Buffer.alloc(0);
  entry.on("data", (chunk: Buffer) => {
    const all = Buffer.concat([tail, chunk]);
    hash.update(all.subarray(0, -CHECKSUM_BYTES));
    tail = all.subarray(-CHECKSUM_BYTES);
  });
  entry.on("end", () => hash.digest().equals(tail) || fail(new Error("etcd's snapshot does not match its checksum")));
}

/** The text of every file but the snapshot, by path. */
async function readArchive(path: string): Promise<Map<string, string>> {
  const texts = new Map<string, string>();
  const faults: Error[] = [];
  const onReadEntry = (entry: ReadEntry): void => {
    texts.set(entry.path, "");
    if (entry.path === "etcd.db") return checkSnapshot(entry, (error) => faults.push(error));
    entry.on("data", (chunk: Buffer) => texts.set(entry.path, `${texts.get(entry.path)}${chunk.toString()}`));
  };
  await pipeline(
    createReadStream(path),
    createGunzip(),
    new Parser({ strict: true, onReadEntry }) as unknown as Writable,
  );
  const missing = NEEDED.filter((name) => !texts.has(name));
  if (missing.length > 0) faults.push(new Error(`it lacks ${missing.join(", ")}`));
  if (faults[0]) throw faults[0];
  return texts;
}

/** A message of JSON.parse would quote the file, which holds secrets. */
function parsed<Schema extends z.ZodType>(schema: Schema, text = ""): z.output<Schema> {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    throw new Error("its description cannot be read");
  }
}

/** Leaves the plain .tar.gz at `archive`. `keys` is the text of an age identity file. */
export async function unpackBackup({ name, stream }: Source, archive: string, keys?: string): Promise<Backup> {
  await pipeline(stream, createWriteStream(archive, { mode: 0o600 })).catch((error: unknown) => {
    throw new MusterError(
      printable(`${name}: cannot be read (${messageOf(error)}). Check the name, and the room in this folder.`),
    );
  });
  try {
    if ((await startOf(archive)).startsWith("age-encryption.org/")) await decrypt(archive, name, keys);
    const old = (await startOf(archive)).startsWith("\x1f\x8b")
      ? undefined
      : parsed(formatOne, readFileSync(archive, "utf8"));
    if (old) writeFileSync(archive, old.archive, "base64");
    const texts = await readArchive(archive);
    const own = old ?? parsed(description, texts.get("backup.json"));
    if (own.format > 2)
      throw new MusterError(`${name}: has format ${own.format}, which is unknown here. Upgrade Muster.`);
    const providers = texts.has(KEYS) ? parseProviders(texts.get(KEYS) ?? "") : [];
    return { ...own, archive, keyId: providers.find(Boolean)?.name };
  } catch (error) {
    if (error instanceof MusterError) throw error;
    throw new MusterError(
      printable(
        `${name}: is not a backup, or is damaged (${messageOf(error)}). No host was changed. Try an older one.`,
      ),
    );
  }
}
