// Servers that a story runs on the lab's own address. They end with the lab.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { outputOf } = require("../../../lab/build/step");
const { debian } = require("../../../lab/build/steps");
const { GATEWAY } = require("../../../lab/settings");
const { eventually } = require("./index");
const { fromConda } = require("./team");

const detached = (project, folder, ...command) =>
  project.exec("sh", "-c", 'setsid "$@" >"$0/log" 2>&1 </dev/null &', folder, ...command);

/** Starts SeaweedFS with one bucket. Gives its settings, and `request(PATH, ...CURL_FLAGS)`. */
async function startSeaweed(project, folder, bucket, address = GATEWAY) {
  const keys = { accessKey: "team", secretKey: "lab-only" };
  const identities = [{ name: "team", credentials: [keys], actions: ["Admin", "Read", "Write", "List"] }];
  fs.mkdirSync(folder);
  fs.writeFileSync(`${folder}/s3.json`, JSON.stringify({ identities }));
  // Its sockets in /tmp are named by their ports alone, so the servers of two labs would take each other's.
  const ownTmp = ["unshare", "--mount", "sh", "-c", 'mount --bind "$0" /tmp && exec "$@"', folder];
  const server = [fromConda("seaweedfs", "weed"), "server", "-dir=/tmp", `-ip=${address}`, `-ip.bind=${address}`];
  // The lab's mirror has the usual port of its volume server.
  const flags = [
    "-master.volumeSizeLimitMB=256",
    "-volume.max=40",
    "-volume.port=8088",
    "-s3",
    "-s3.config=/tmp/s3.json",
  ];
  await detached(project, folder, ...ownTmp, ...server, ...flags);
  const endpoint = `http://${address}:8333`;
  const sign = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", `${keys.accessKey}:${keys.secretKey}`];
  const request = (name, ...more) =>
    project.exec(
      "curl",
      "-s",
      ...sign,
      "-H",
      "x-amz-content-sha256: UNSIGNED-PAYLOAD",
      ...more,
      `${endpoint}/${bucket}${name}`,
    );
  await eventually(async () =>
    assert.match(await request("", "-o", "/dev/null", "-w", "%{http_code}", "-X", "PUT"), /^(200|409)$/),
  );
  const names = async () => [...(await request("")).matchAll(/<Key>([^<]+)/g)].map(([, name]) => name);
  return { s3: { endpoint, bucket, ...keys }, request, names };
}

/** Starts SeaweedFS on the lab's loopback, and gives the variables that lead Pulumi to it. */
async function startBucket(project, folder) {
  const { s3 } = await startSeaweed(project, folder, "state", "127.0.0.1");
  return {
    AWS_ACCESS_KEY_ID: s3.accessKey,
    AWS_SECRET_ACCESS_KEY: s3.secretKey,
    PULUMI_BACKEND_URL: `s3://state?endpoint=${s3.endpoint}&use_path_style=true&region=us-east-1`,
  };
}

/** Starts a stand-in for an OpenID Connect issuer, whose CA is FOLDER/cert.pem. Gives its URL, and `tokenFor(CLAIMS)`. */
async function startIssuer(project, folder) {
  fs.mkdirSync(folder);
  const subject = ["-subj", "/CN=issuer", "-addext", `subjectAltName=IP:${GATEWAY}`];
  const request = [
    "req",
    "-x509",
    "-newkey",
    "rsa:2048",
    "-nodes",
    "-keyout",
    "key.pem",
    "-out",
    "cert.pem",
    ...subject,
  ];
  execFileSync("openssl", request, { cwd: folder, stdio: "pipe" });
  const standIn = require.resolve("../../../lab/stand-ins/issuer");
  const url = `https://${GATEWAY}:8443`;
  await detached(project, folder, process.execPath, standIn, folder, url);
  return { url, tokenFor: (claims) => require(standIn).tokenFor(folder, { iss: url, ...claims }) };
}

/** Writes an identity file with Debian's age-keygen, and gives its recipient. */
function newAgeKey(file) {
  const keygen = path.join(outputOf(debian), "preloaded/usr/bin/age-keygen");
  execFileSync(keygen, ["-o", file], { stdio: "pipe" });
  return execFileSync(keygen, ["-y", file], { encoding: "utf8" }).trim();
}

module.exports = { newAgeKey, startBucket, startIssuer, startSeaweed };
