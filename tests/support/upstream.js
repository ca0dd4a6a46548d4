// A lab that stands in for upstream's servers. Its network has no route out, so nothing run on it can reach them.
const { execFileSync, spawn } = require("node:child_process");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const { imagesFor } = require("../../lab/images");
const { ARCH, GATEWAY, MIRROR_URL } = require("../../lab/settings");

const REGISTRIES = ["registry.k8s.io", "ghcr.io"];
const OTHER_ARCH = ARCH === "amd64" ? "arm64" : "amd64";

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

/** Makes the one image of an OCI layout the second of an index. The first, for another processor, has no layer. */
function addOtherProcessor(folder) {
  const store = (kind, value) => {
    const text = JSON.stringify(value);
    const hash = createHash("sha256").update(text).digest("hex");
    fs.writeFileSync(path.join(folder, "blobs/sha256", hash), text);
    return { mediaType: `application/vnd.oci.image.${kind}.v1+json`, digest: `sha256:${hash}`, size: text.length };
  };
  const file = path.join(folder, "index.json");
  const [own] = JSON.parse(fs.readFileSync(file, "utf8")).manifests;
  const config = store("config", { architecture: OTHER_ARCH, os: "linux", rootfs: { type: "layers", diff_ids: [] } });
  const manifests = [
    {
      ...store("manifest", { schemaVersion: 2, config, layers: [] }),
      platform: { os: "linux", architecture: OTHER_ARCH },
    },
    { ...own, platform: { os: "linux", architecture: ARCH } },
  ];
  const index = store("index", { schemaVersion: 2, manifests });
  fs.writeFileSync(file, JSON.stringify({ schemaVersion: 2, manifests: [index] }));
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
    const compress = ["--dest-compress-format=gzip", "--dest-compress-level=1"];
    copy("--src-tls-verify=false", ...compress, `docker://${GATEWAY}/${name}`, `oci:${folder}`);
    addOtherProcessor(folder);
    const format = upstreamName(name).startsWith("ghcr.io/") ? "oci" : "v2s2";
    const destination = `docker://${GATEWAY}/${upstreamName(name)}`;
    copy("--all", `--format=${format}`, "--dest-tls-verify=false", `oci:${folder}`, destination);
    fs.rmSync(folder, { recursive: true });
  }
}

module.exports = { publishLikeUpstream, runBeside, SITE };
