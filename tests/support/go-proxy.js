// A Go module proxy on loopback, which serves the modules that a test describes.
const http = require("node:http");
const zlib = require("node:zlib");

function littleEndian(...fields) {
  return Buffer.concat(
    fields.map(([bytes, value]) => {
      const buffer = Buffer.alloc(bytes);
      buffer.writeUIntLE(value, 0, bytes);
      return buffer;
    }),
  );
}

/** A zip archive of these texts by path, not compressed. */
function zip(files) {
  const [short, long] = [2, 4].map((bytes) => (value) => [bytes, value]);
  let [entries, directory] = [Buffer.alloc(0), Buffer.alloc(0)];
  for (const [name, data] of Object.entries(files).map((entry) => entry.map((text) => Buffer.from(text)))) {
    // gzip's trailer has the same CRC-32.
    const crc = zlib.gzipSync(data).subarray(-8).readUInt32LE();
    const sizes = [long(data.length), long(data.length), short(name.length), short(0)];
    const header = [short(10), short(0), short(0), long(0), long(crc), ...sizes];
    const place = [short(0), short(0), short(0), long(0), long(entries.length)];
    directory = Buffer.concat([directory, littleEndian(long(0x02014b50), short(10), ...header, ...place), name]);
    entries = Buffer.concat([entries, littleEndian(long(0x04034b50), ...header), name, data]);
  }
  const count = short(Object.keys(files).length);
  const end = [long(0x06054b50), long(0), count, count, long(directory.length), long(entries.length), short(0)];
  return Buffer.concat([entries, directory, littleEndian(...end)]);
}

function goMod(name, { go = "1.21", requires = [] }) {
  return [`module ${name}`, `go ${go}`, ...requires.map((each) => `require ${each.replace("@", " ")}`), ""].join("\n");
}

/** Its package prints its module and version when a program starts. */
function archive(name, version, release) {
  const imports = (release.imports ?? []).map((each) => `import _ "${each}"\n`).join("");
  const source = `package lib\n${imports}func init() { println("${name} ${version}") }\n${release.code ?? ""}`;
  const files = { "go.mod": goMod(name, release), ...(!release.empty && { "lib.go": source }) };
  return zip(Object.fromEntries(Object.entries(files).map(([file, text]) => [`${name}@${version}/${file}`, text])));
}

/** Gives a body, or the status of a refusal. */
function answer(modules, url) {
  const [, name, file] = /^\/(.+)\/@(?:v\/)?(.+)$/.exec(url) ?? [];
  const releases = modules[name];
  if (!releases) return 404;
  const info = (version) => JSON.stringify({ Version: version, Time: "2026-01-01T00:00:00Z" });
  const versions = Object.keys(releases);
  if (file === "list") return versions.filter((version) => !/\d{14}/.test(version)).join("\n");
  if (file === "latest") return info(versions.at(-1));
  const [, version, kind] = /^(.+)\.(info|mod|zip)$/.exec(file) ?? [];
  const release = releases[version];
  if (!release) return 404;
  if (release.refused) return release.refused;
  if (kind === "zip") return release.zipRefused ?? archive(name, version, release);
  return kind === "mod" ? goMod(name, release) : info(version);
}

/**
 * `modules` is {NAME: {VERSION: release}}, oldest first. A release may have `go`, `requires`, `imports`, `code` and
 * `empty`; and `refused` or `zipRefused`, a status. A pseudo-version is not listed, as on a real proxy.
 */
async function startGoProxy(modules) {
  const server = http.createServer((request, response) => {
    const body = answer(modules, decodeURIComponent(request.url));
    if (typeof body === "number") response.writeHead(body, { "content-type": "text/plain" }).end("not served");
    else response.end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}

module.exports = { startGoProxy };
