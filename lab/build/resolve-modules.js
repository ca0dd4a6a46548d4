// resolve-modules.js SCRIPT ARGUMENT...: runs `go ARGUMENT...` in a module, until the proxy refuses none of its versions.
// Each refused one gives way to the nearest later one that is listed, with a line in notes.txt.
const { execFileSync, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const semver = require("semver");

const MOST_ROUNDS = 60;
const REFUSAL = /([\w.~/-]+)@(v[\w.+-]+)\)?: reading \S+: (?:403|404|410)\b/g;
const [script, ...command] = process.argv.slice(2);

function fail(message) {
  console.error(message);
  process.exit(1);
}

/** Asked outside the module, whose own requirements may be what is refused. A module without tags lists none. */
function listedVersions(name) {
  const ask = (...words) => {
    const options = { cwd: "/", encoding: "utf8", env: { ...process.env, GOFLAGS: "" } };
    return JSON.parse(spawnSync("go", ["list", "-m", "-e", "-json", ...words], options).stdout || "{}");
  };
  const releases = (ask("-versions", name).Versions ?? []).filter((version) => !semver.prerelease(version));
  return releases.length > 0 ? releases : [ask(`${name}@latest`).Version].filter(semver.valid);
}

function replace(name, refused) {
  const [later] = semver.sort(listedVersions(name).filter((version) => semver.gt(version, refused)));
  const remedy = `name one that works in ${script}, after new_module: go mod edit -replace ${name}=${name}@VERSION`;
  if (!later) fail(`The Go proxy serves neither ${name} ${refused} nor a later version.\nTo go on, ${remedy}`);
  const { Replace } = JSON.parse(execFileSync("go", ["mod", "edit", "-json"], { encoding: "utf8" }));
  const earlier = (Replace ?? []).filter(({ New }) => New.Path === name && New.Version === refused);
  const sources = earlier.map(({ Old }) => (Old.Version ? `${Old.Path}@${Old.Version}` : Old.Path));
  const edits = [...sources, `${name}@${refused}`].map((source) => `-replace=${source}=${name}@${later}`);
  execFileSync("go", ["mod", "edit", ...edits]);
  fs.appendFileSync("notes.txt", `the Go proxy no longer serves ${name} ${refused}; taking ${later} (${script})\n`);
}

for (let round = 0; round < MOST_ROUNDS; round++) {
  const { status, stderr } = spawnSync("go", command, { stdio: ["ignore", "inherit", "pipe"], encoding: "utf8" });
  if (status === 0) process.exit(0);
  const refused = new Map([...stderr.matchAll(REFUSAL)].map(([, name, version]) => [name, version]));
  if (refused.size === 0) fail(stderr.replace(/^go: downloading .*\n/gm, ""));
  for (const [name, version] of refused) replace(name, version);
}
fail(
  `The Go proxy still refuses modules after ${MOST_ROUNDS} rounds of replacements. Pin newer versions in ${script}.`,
);
