const assert = require("node:assert/strict");
const { createHash, randomBytes } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const { Readable } = require("node:stream");
const tar = require("tar");
const { unpackBackup } = require("../../../cli/commands/restore/archive");
const { chosen } = require("../../../cli/commands/restore/bucket");
const { formatProviders } = require("../../../survey/kubernetes/encryption");
const { useScratch } = require("../../support/scratch");

const DESCRIPTION = {
  taken: "2027-01-01T00:00:00Z",
  version: "v1.37.3",
  identity: { id: "i", project: "p", stack: "s" },
};

describe("a backup to restore", () => {
  const write = useScratch();
  const data = randomBytes(200_000);
  const whole = {
    "backup.json": JSON.stringify({ format: 2, ...DESCRIPTION }),
    ...Object.fromEntries(["ca.crt", "ca.key", "sa.key"].map((name) => [`pki/${name}`, name])),
    "etcd.db": Buffer.concat([data, createHash("sha256").update(data).digest()]),
  };
  function packed(changes) {
    const entries = Object.entries({ ...whole, ...changes }).filter(([, content]) => content);
    const [first] = entries.map(([name, content]) => write(`files/${name}`, content));
    const cwd = first.replace(/files\/.*/, "files");
    return tar
      .create(
        { cwd, gzip: true, sync: true },
        entries.map(([name]) => name),
      )
      .read();
  }
  const unpack = (bytes, keys) =>
    unpackBackup({ name: "b", stream: Readable.from([bytes]) }, write("archive", ""), keys);

  async function encrypted(bytes) {
    const age = await import("age-encryption");
    const [identity, other] = [await age.generateIdentity(), await age.generateIdentity()];
    const encrypter = new age.Encrypter();
    encrypter.addRecipient(await age.identityToRecipient(identity));
    return { sealed: Buffer.from(await encrypter.encrypt(bytes)), identity, other };
  }

  it("gives the same archive from format 1, from format 2, and from age with a key file of Windows", async () => {
    const archive = packed({ "pki/muster-encryption.json": formatProviders([{ name: "k", secret: "s" }]) });
    const { sealed, identity } = await encrypted(archive);
    const formatOne = JSON.stringify({ format: 1, ...DESCRIPTION, archive: archive.toString("base64") });
    for (const bytes of [formatOne, archive, sealed]) {
      const backup = await unpack(bytes, `# created\r\n${identity}\r\n`);
      assert.deepEqual(
        [backup.identity, backup.keyId, fs.readFileSync(backup.archive)],
        [DESCRIPTION.identity, "k", archive],
      );
    }
  });

  it("is refused if it is cut, changed, incomplete or no backup", async () => {
    const archive = packed();
    const flipped = (bytes) => bytes.map((byte, i) => (i === 100_000 ? ~byte : byte));
    const { sealed, identity } = await encrypted(archive);
    const damaged = [archive, sealed].flatMap((bytes) => [bytes.subarray(0, -9), flipped(bytes)]);
    const others = [packed({ "etcd.db": flipped(whole["etcd.db"]) }), packed({ "pki/ca.key": "" }), "", '{"secret": x'];
    for (const bytes of [...damaged, ...others]) {
      await assert.rejects(
        unpack(bytes, identity),
        /^(?!.*secret).*b: is not a backup, or is damaged \(.+\)\. No host/,
      );
    }
  });

  it("says which key it needs, that its format is newer, or that it is missing", async () => {
    const { sealed, other } = await encrypted(packed());
    await assert.rejects(unpack(sealed), /is encrypted\. Give --identity/);
    await assert.rejects(unpack(sealed, other), /encrypted to another key/);
    await assert.rejects(
      unpack(packed({ "backup.json": JSON.stringify({ ...DESCRIPTION, format: 3 }) })),
      /Upgrade Muster/,
    );
    const absent = path.join(path.dirname(write("archive", "")), "absent");
    await assert.rejects(
      unpackBackup({ name: "b", stream: fs.createReadStream(absent) }, `${absent}2`),
      /b: cannot be read/,
    );
  });

  it("is the latest of a bucket only if one cluster's are there", () => {
    const [a1, a2, b] = ["1Z-aaaa", "2Z-aaaa", "3Z-bbbb"].map((end) => `muster-20270101T00000${end}.tar.gz.age`);
    assert.deepEqual([chosen([a1, a2], "latest"), chosen([a1, a2, b], a1)], [a2, a1]);
    assert.throws(() => chosen([a1, a2, b], "latest"), new RegExp(`several clusters.*\\s+${a2}\\s+${b}`));
    assert.throws(() => chosen([a1], "other"), /has no other/);
    assert.throws(() => chosen([], "latest"), /has no backup there/);
  });
});
