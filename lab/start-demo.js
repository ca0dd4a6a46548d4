// `npm run demo [-- --upstream]`. Plain JavaScript, because in a fresh clone nothing is installed yet.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { whyLabCannotRun } = require("./can-run");

function run(program, ...args) {
  const { status, error } = spawnSync(program, args, { stdio: "inherit", shell: process.platform === "win32" });
  if (error) console.error(`demo: cannot run ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

const USAGE = `Usage: npm run demo [-- --upstream]

  --upstream  download upstream's own releases and images, and compile no Kubernetes`;

const args = process.argv.slice(2);
if (args.includes("--help") || args.includes("-h")) {
  console.log(USAGE);
  process.exit(0);
}
const unknown = args.find((arg) => arg !== "--upstream");
if (unknown !== undefined) {
  console.error(`demo: unknown argument ${JSON.stringify(unknown)}.\n${USAGE}`);
  process.exit(2);
}
// Without the "--" before it, npm keeps the flag and sets this variable.
const upstream = args.length > 0 || process.env.npm_config_upstream === "true";

process.chdir(path.join(__dirname, ".."));

const why = whyLabCannotRun();
if (why) {
  console.log(`The lab cannot run here: ${why}.\nShowing the dev stack's plan instead, which needs no host.\n`);
} else {
  console.log(
    "This boots three hosts on this machine and makes them a Kubernetes cluster with `pulumi up`.\n" +
      "On two cores that takes about a minute, once the lab is built.\n" +
      (upstream
        ? ""
        : "With the internet, `npm run demo -- --upstream` downloads Kubernetes and does not compile it.\n"),
  );
}

// npm writes this file last, so it is missing after an interrupted install too.
if (!fs.existsSync("node_modules/.package-lock.json")) run("npm", "ci", "--no-audit", "--no-fund");

if (why) {
  run("node", "cli/muster.js", "plan", "Pulumi.dev.yaml");
} else {
  require("tsx/cjs");
  require("./demo.ts").demo(upstream);
}
