// What a team has beside its cluster: the package, installed as they would, and a bucket for the state.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { cacheDir } = require("../../lab/settings");
const { eventually } = require("./lab");

const QUIET_NPM = ["--no-audit", "--no-fund", "--prefer-offline"];

/** Runs a program on this machine, outside the lab, where the package registries are. */
function here(cwd, program, ...args) {
  return execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" }).trim();
}

function commitAll(folder) {
  here(folder, "git", "init", "--quiet");
  here(folder, "git", "add", "--all");
  here(folder, "git", "-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "--quiet", "-m", "All");
}

/** Makes an empty folder, and installs the package there. */
function install(folder, source) {
  fs.mkdirSync(folder);
  here(folder, "npm", "init", "--yes");
  here(folder, "npm", "install", ...QUIET_NPM, source);
}

/** The path of a program from conda-forge. */
function fromConda(name, program = name) {
  const prefix = path.join(cacheDir(), `conda-${name}`);
  const file = path.join(prefix, "bin", program);
  const places = ["--root-prefix", path.join(cacheDir(), "conda"), "--prefix", prefix];
  if (!fs.existsSync(file))
    here(".", "micromamba", "create", "--yes", ...places, "--override-channels", "--channel", "conda-forge", name);
  return file;
}

/** Starts SeaweedFS on the lab's loopback, and gives the variables that lead Pulumi to it. It ends with the lab. */
async function startBucket(project, folder) {
  const keys = { AWS_ACCESS_KEY_ID: "team", AWS_SECRET_ACCESS_KEY: "lab-only" };
  const credentials = [{ accessKey: keys.AWS_ACCESS_KEY_ID, secretKey: keys.AWS_SECRET_ACCESS_KEY }];
  fs.mkdirSync(folder);
  fs.writeFileSync(
    `${folder}/s3.json`,
    JSON.stringify({ identities: [{ name: "team", credentials, actions: ["Admin", "Read", "Write", "List"] }] }),
  );
  const server = [fromConda("seaweedfs", "weed"), "server", `-dir=${folder}`, "-ip=127.0.0.1", "-ip.bind=127.0.0.1"];
  const flags = ["-master.volumeSizeLimitMB=64", "-volume.max=30", "-s3", `-s3.config=${folder}/s3.json`];
  await project.exec("sh", "-c", 'setsid "$@" >"$0/log" 2>&1 </dev/null &', folder, ...server, ...flags);
  const sign = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", Object.values(keys).join(":")];
  const create = [
    "curl",
    "-s",
    "-o",
    "/dev/null",
    "-w",
    "%{http_code}",
    ...sign,
    "-H",
    "x-amz-content-sha256: UNSIGNED-PAYLOAD",
    "-X",
    "PUT",
  ];
  await eventually(async () =>
    assert.match(await project.exec(...create, "http://127.0.0.1:8333/state"), /^(200|409)$/),
  );
  return {
    ...keys,
    PULUMI_BACKEND_URL: "s3://state?endpoint=http://127.0.0.1:8333&use_path_style=true&region=us-east-1",
  };
}

module.exports = { commitAll, fromConda, here, install, QUIET_NPM, startBucket };
