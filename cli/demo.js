#!/usr/bin/env node
// `npm run demo`. Plain JavaScript, because in a fresh clone nothing is installed yet.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { whyLabCannotRun } = require("../lab/can-run");

function run(program, ...args) {
  const { status, error } = spawnSync(program, args, { stdio: "inherit", shell: process.platform === "win32" });
  if (error) console.error(`demo: cannot run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

process.chdir(path.join(__dirname, ".."));

const why = whyLabCannotRun();
if (why) {
  console.log(`The lab cannot run here: ${why}.\nShowing the dev stack's plan instead, which needs no host.\n`);
} else {
  console.log(
    "This boots three hosts on this machine and makes them a Kubernetes cluster with `pulumi up`.\n" +
      "On two cores that takes about 3 minutes, and up to 20 more the first time, to build the lab.\n",
  );
}

// npm writes this file last, so it is missing after an interrupted install too.
if (!fs.existsSync("node_modules/.package-lock.json")) run("npm", "ci", "--no-audit", "--no-fund");

if (why) {
  run("node", "cli/muster.js", "plan", "Pulumi.dev.yaml");
} else {
  require("./typescript");
  require("../lab/demo.ts");
}
