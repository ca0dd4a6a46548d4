// The parts that tests/run.js runs, each in a process of its own, and the record of those that have passed.
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const TESTS = path.join(__dirname, "..");
const HOSTLESS = ["unit", "program"];
const ON_HOSTS = ["lab", "long", "vm", "scale", "conformance"];

const needsLab = (part) => !HOSTLESS.includes(part);

/** A story stops at its first failure, and mocha would then skip the other stories of its process too. */
const storiesOf = (suite) =>
  fs
    .readdirSync(path.join(TESTS, suite), { recursive: true })
    .filter((file) => file.endsWith(".test.js"))
    .sort()
    .map((file) => `${suite}/${file}`);

/** A story's name narrows the suites that are named with it, so `npm run test:long -- etcd` runs that story alone. */
function partsFor(names) {
  if (names.length === 0) return HOSTLESS;
  const suites = names.filter((name) => [...HOSTLESS, ...ON_HOSTS].includes(name));
  const stories = names.filter((name) => !suites.includes(name));
  if (stories.length === 0) return suites.flatMap((suite) => (needsLab(suite) ? storiesOf(suite) : [suite]));
  const known = (suites.length > 0 ? suites : ON_HOSTS).flatMap(storiesOf);
  const nameOf = (part) => path.basename(part, ".test.js");
  return stories.flatMap((story) => {
    const found = known.filter((part) => [nameOf(part), `${part.split("/")[0]}/${nameOf(part)}`].includes(story));
    if (found.length === 0) throw new Error(`No story is called ${story}. There are: ${known.map(nameOf).join(", ")}.`);
    return found;
  });
}

/** What `--resume` skips. A story's last run is what counts, so one that fails or is skipped is taken off the record. */
function passedParts(file = path.join(TESTS, "../node_modules/.cache/muster-passed.json")) {
  const read = () => (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : {});
  return {
    get: (part) => read()[part],
    record(part, counts) {
      const commit = spawnSync("git", ["describe", "--always", "--dirty"], { encoding: "utf8" }).stdout?.trim();
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(
        file,
        JSON.stringify({ ...read(), [part]: counts.failures || !counts.passes ? undefined : { ...counts, commit } }),
      );
    },
  };
}

module.exports = { needsLab, partsFor, passedParts };
