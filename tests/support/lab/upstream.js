// A lab that stands in for upstream's servers. Its network has no route out, so nothing run on it can reach them.
const assert = require("node:assert/strict");
const { execFileSync, spawn } = require("node:child_process");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const { imagesFor } = require("../../../lab/services/images");
const { ARCH, GATEWAY, MIRROR_URL } = require("../../../lab/settings");

const REGISTRIES = ["registry.k8s.io", "ghcr.io"];
const OTHER_ARCH = ARCH === "amd64" ? "arm64" : "amd64";
const MEDIA_TYPES = {
  oci: { manifest: "application/vnd.oci.image.manifest.v1+json", index: "application/vnd.oci.image.index.v1+json" },
  v2s2: {
    manifest: "application/vnd.docker.distribution.manifest.v2+json",
    index: "application/vnd.docker.distribution.manifest.list.v2+json",
  },
};

/** Site defaults that lead each of upstream's names to the stand-in. */
const SITE = {
  downloads: { mirror: MIRROR_URL },
  registries: Object.fromEntries(REGISTRIES.map((name) => [name, { mirrors: [`http://${GATEWAY}/v2/${name}`] }])),
};

const onNetworkOf = (lab) => [`--net=/run/netns/muster-lab-${lab.name}`, "--"];
const withoutProxies = () => Object.fromEntries(Object.entries(process.env).filter(([name]) => !/_proxy$/i.test(name)));

/** Runs a command on the stand-in's network, and gives {code, output}. */
function runBeside(lab, command, { env, cwd }) {
  const child = spawn("nsenter", [...onNetworkOf(lab), ...command], { cwd, env: { ...withoutProxies(), ...env } });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (output += text));
  child.stdin.end();
  return new Promise((resolve) => child.on("close", (code) => resolve({ code, output })));
}

function upstreamName(name) {
  return name.startsWith("flannel-io/")
    ? `ghcr.io/${name}`
    : `registry.k8s.io/${name.replace(/^coredns:/, "coredns/coredns:")}`;
}

/** Makes the image in a folder of skopeo's the second of an index. The first, for another processor, has no layer. */
function addOtherProcessor(folder, format) {
  const types = MEDIA_TYPES[format];
  const store = (mediaType, text, ending = "") => {
    const hash = createHash("sha256").update(text).digest("hex");
    fs.writeFileSync(path.join(folder, hash + ending), text);
    return { mediaType, digest: `sha256:${hash}`, size: Buffer.byteLength(text) };
  };
  const entry = (text, architecture) => ({
    ...store(types.manifest, text, ".manifest.json"),
    platform: { os: "linux", architecture },
  });
  const file = path.join(folder, "manifest.json");
  const own = fs.readFileSync(file, "utf8");
  const { config, layers } = JSON.parse(own);
  for (const { mediaType } of layers) assert.match(mediaType, /gzip$/);
  const empty = { architecture: OTHER_ARCH, os: "linux", rootfs: { type: "layers", diff_ids: [] } };
  const other = { schemaVersion: 2, mediaType: types.manifest, config: store(config.mediaType, JSON.stringify(empty)) };
  const manifests = [entry(JSON.stringify({ ...other, layers: [] }), OTHER_ARCH), entry(own, ARCH)];
  fs.writeFileSync(file, JSON.stringify({ schemaVersion: 2, mediaType: types.index, manifests }));
}

/**
 * Publishes the lab's images as upstream does its own: under its paths, compressed, and for several processors.
 * registry.k8s.io's are in Docker's format, and ghcr.io's in OCI's.
 */
function publishLikeUpstream(lab, version, scratch) {
  const copy = (...args) =>
    execFileSync("nsenter", [...onNetworkOf(lab), "skopeo", "--insecure-policy", "copy", "--quiet", ...args], {
      env: withoutProxies(),
    });
  for (const [index, { name }] of imagesFor(version).entries()) {
    const folder = path.join(scratch, `image${index}`);
    const format = upstreamName(name).startsWith("ghcr.io/") ? "oci" : "v2s2";
    const compress = ["--dest-compress", "--dest-compress-format=gzip", "--dest-compress-level=1"];
    copy("--src-tls-verify=false", `--format=${format}`, ...compress, `docker://${GATEWAY}/${name}`, `dir:${folder}`);
    addOtherProcessor(folder, format);
    // Without --preserve-digests, skopeo would take the plain layers that this registry has already.
    const destination = `docker://${GATEWAY}/${upstreamName(name)}`;
    copy("--all", "--preserve-digests", "--dest-tls-verify=false", `dir:${folder}`, destination);
    fs.rmSync(folder, { recursive: true });
  }
}

module.exports = { publishLikeUpstream, runBeside, SITE };
