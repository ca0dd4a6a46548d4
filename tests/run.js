// `npm test [-- SUITE...]`: installs the packages if need be, runs the suites, and ends on their totals.
// With none named, it runs those that need no host.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

const LAB_SUITES = ["lab", "long", "scale"];
const suites = process.argv.length > 2 ? process.argv.slice(2) : ["unit", "program"];
const start = ([program, ...args], env) =>
  spawnSync(program, args, { stdio: "inherit", env: { ...process.env, ...env }, shell: program === "npm" }).status;

process.chdir(path.join(__dirname, ".."));
// npm writes this file last, so it is missing after an interrupted install too.
if (!fs.existsSync("node_modules/.package-lock.json") && start(["npm", "ci", "--no-audit", "--no-fund"]) !== 0)
  process.exit(1);

// The lab has a closed network of its own. The other suites get one too, wherever this user may make it.
const offline = ["unshare", "--net", "sh", "tests/support/loopback-only.sh"];
const canGoOffline = spawnSync(offline[0], [...offline.slice(1), "true"]).status === 0;

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "muster-totals-"));
const totals = { passes: 0, failures: 0, pending: 0 };
// A story stops at its first failure, and mocha would then skip the other stories of its process too.
const partsOf = (suite) =>
  LAB_SUITES.includes(suite) ? fs.readdirSync(`tests/${suite}`).filter((name) => name.endsWith(".test.js")) : [""];
for (const [suite, part] of suites.flatMap((suite) => partsOf(suite).map((part) => [suite, part]))) {
  const file = path.join(folder, suite + part);
  const mocha = [
    process.execPath,
    "node_modules/mocha/bin/mocha.js",
    "--reporter",
    "tests/support/reporter.js",
    `tests/${suite}/${part}`,
  ];
  const status = start([...(canGoOffline && !LAB_SUITES.includes(suite) ? offline : []), ...mocha], {
    MUSTER_TOTALS: file,
  });
  const counts = fs.existsSync(file)
    ? JSON.parse(fs.readFileSync(file, "utf8"))
    : { passes: 0, failures: 0, pending: 0 };
  // A suite that crashes has failed, though no test did.
  if (status !== 0) counts.failures ||= 1;
  for (const key of Object.keys(totals)) totals[key] += counts[key];
}
fs.rmSync(folder, { recursive: true });

if (totals.pending) console.log(`${totals.pending} skipped`);
console.log(`${totals.passes} passed, ${totals.failures} failed`);
process.exitCode = totals.failures > 0 ? 1 : 0;
