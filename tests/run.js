// `npm test [-- NAME...] [--grep TEXT] [--resume]`: installs the packages if need be, runs the tests, and ends on their
// totals. A NAME is a suite (`long`), a story (`accidents`), or both (`long/swarm`). With none, all that needs no host.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { parseArgs } = require("node:util");
const { needsLab, partsFor, passedParts } = require("./support/parts");

const { values: flags, positionals: names } = parseArgs({
  options: { grep: { type: "string" }, resume: { type: "boolean" } },
  allowPositionals: true,
});
const start = ([program, ...args], env) =>
  spawnSync(program, args, { stdio: "inherit", env: { ...process.env, ...env }, shell: program === "npm" }).status;

process.chdir(path.join(__dirname, ".."));
// npm writes this file last, so it is missing after an interrupted install too.
if (!fs.existsSync("node_modules/.package-lock.json") && start(["npm", "ci", "--no-audit", "--no-fund"]) !== 0)
  process.exit(1);

// The lab has a closed network of its own. The other suites get one too, wherever this user may make it.
const offline = ["unshare", "--net", "sh", "tests/support/loopback-only.sh"];
const canGoOffline = spawnSync(offline[0], [...offline.slice(1), "true"]).status === 0;
const MOCHA = [process.execPath, "node_modules/mocha/bin/mocha.js", "--reporter", "tests/support/reporter.js"];

function runPart(part) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "muster-totals-"));
  const file = path.join(folder, "totals.json");
  const files = needsLab(part) ? `tests/${part}` : `tests/${part}/**/*.test.js`;
  const only = flags.grep === undefined ? [] : ["--fgrep", flags.grep];
  const status = start([...(canGoOffline && !needsLab(part) ? offline : []), ...MOCHA, ...only, files], {
    MUSTER_TOTALS: file,
  });
  const counts = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : { passes: 0, pending: 0 };
  fs.rmSync(folder, { recursive: true });
  // A part that crashes has failed, though no test did.
  return { ...counts, failures: counts.failures || (status === 0 ? 0 : 1) };
}

const passed = passedParts();
const totals = { passes: 0, failures: 0, pending: 0 };
for (const part of partsFor(names)) {
  const earlier = flags.resume ? passed.get(part) : undefined;
  if (earlier) console.log(`${part}: passed on ${earlier.commit}, and is not run again`);
  const counts = earlier ?? runPart(part);
  if (!earlier && flags.grep === undefined && needsLab(part)) passed.record(part, counts);
  for (const key of Object.keys(totals)) totals[key] += counts[key];
}

if (totals.pending) console.log(`${totals.pending} skipped`);
console.log(`${totals.passes} passed, ${totals.failures} failed`);
process.exitCode = totals.failures > 0 || totals.passes + totals.pending === 0 ? 1 : 0;
