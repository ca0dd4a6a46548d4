// resolve-modules.js SCRIPT ARGUMENT...: runs `go ARGUMENT...` in a module, until the proxy refuses none of its versions.
// Each refused one is replaced by the nearest later one that is listed, with a line in notes.txt.
const { execFileSync, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const semver = require("semver");

const REFUSAL = /([\w.~/-]+)@(v[\w.+-]+)\)?: reading \S+: (?:403|404|410)\b/g;
const NEEDS_NEWER_GO = /([\w.~/-]+)@(v[\w.+-]+)\)?:? requires go >= (\S+)/g;
const RECORD = "replacements.json";
const [script, ...command] = process.argv.slice(2);

/** Each is {name, wanted, taken}. A step runs this once for each of its programs. */
const replacements = fs.existsSync(RECORD) ? JSON.parse(fs.readFileSync(RECORD, "utf8")) : [];
const leadingTo = (name, version) => replacements.filter((each) => each.name === name && each.taken === version);
/** By module: the first version that was passed over for the Go that it needs. */
const tooNew = new Map();
/** As NAME@VERSION. */
const replaced = new Set();

function fail(...lines) {
  console.error(lines.join("\n"));
  process.exit(1);
}

function remedy(name = "MODULE") {
  return `To go on, edit ${script}. Where it has required its modules, add: go mod edit -replace ${name}=${name}@VERSION`;
}

/** Asked outside the module, whose own requirements may be what is refused. */
function ask(...words) {
  const options = { cwd: "/", encoding: "utf8", env: { ...process.env, GOFLAGS: "" } };
  const answer = JSON.parse(spawnSync("go", ["list", "-m", "-e", "-json", ...words], options).stdout || "{}");
  const fault = answer.Error?.Err;
  // Any other error means that the proxy is broken, not that a version was withdrawn.
  if (fault && !/: (403|404|410)\b|no matching versions/.test(fault)) fail(fault);
  return answer;
}

/** A module without releases has only its latest revision. */
function listedVersions(name) {
  // Go reads the newest go.mod to leave out the retracted versions, and lists none if that one is refused.
  const listed = ask("-versions", name).Versions ?? ask("-versions", "-retracted", name).Versions ?? [];
  const releases = listed.filter((version) => !semver.prerelease(version));
  return releases.length > 0 ? releases : [ask(`${name}@latest`).Version].filter(semver.valid);
}

function record(name, unusable, later) {
  const earlier = leadingTo(name, unusable);
  for (const each of earlier) each.taken = later;
  if (earlier.length === 0) replacements.push({ name, wanted: unusable, taken: later });
  const notes = replacements.map(
    ({ name, wanted, taken }) => `the Go proxy no longer serves ${name} ${wanted}; taking ${taken} (${script})\n`,
  );
  fs.writeFileSync(RECORD, JSON.stringify(replacements));
  fs.writeFileSync("notes.txt", [...new Set(notes)].join(""));
}

function replace(name, unusable) {
  const mayWork = (version) => semver.gt(version, unusable) && !replaced.has(`${name}@${version}`);
  const [later] = semver.sort(listedVersions(name).filter(mayWork));
  if (!later) {
    const wanted = leadingTo(name, unusable)[0]?.wanted ?? unusable;
    const reason = tooNew.has(name) ? ` that this Go can build: ${tooNew.get(name)}` : "";
    fail(`The Go proxy serves neither ${name} ${wanted} nor a later version${reason}.`, remedy(name));
  }
  // Go does not replace a replacement, so earlier replacements that point at this version are redirected.
  const { Replace } = JSON.parse(execFileSync("go", ["mod", "edit", "-json"], { encoding: "utf8" }));
  const earlier = (Replace ?? []).filter(({ New }) => New.Path === name && New.Version === unusable);
  const sources = earlier.map(({ Old }) => (Old.Version ? `${Old.Path}@${Old.Version}` : Old.Path));
  const edits = [...sources, `${name}@${unusable}`].map((source) => `-replace=${source}=${name}@${later}`);
  execFileSync("go", ["mod", "edit", ...edits]);
  record(name, unusable, later);
}

/** As NAME@VERSION: those that are refused, and those that were taken in their place but need a newer Go. */
function unusableIn(stderr) {
  const ours = [...stderr.matchAll(NEEDS_NEWER_GO)].filter(([, name, version]) => leadingTo(name, version).length > 0);
  for (const [, name, version, go] of ours) if (!tooNew.has(name)) tooNew.set(name, `${version} needs Go ${go}`);
  return [...new Set([...stderr.matchAll(REFUSAL), ...ours].map(([, name, version]) => `${name}@${version}`))];
}

function giveUp(stderr) {
  const cause = stderr.replace(/^go: (downloading|finding) .*\n/gm, "").trimEnd();
  if (replacements.length === 0) fail(cause);
  const list = replacements.map(({ name, wanted, taken }) => `${name} ${taken} for ${wanted}`).join(", ");
  fail(cause, `The cause may be a version that stands in for a withdrawn one: ${list}.`, remedy());
}

// This ends, because each round replaces a version that no round before it has.
for (;;) {
  const options = { stdio: ["ignore", "inherit", "pipe"], encoding: "utf8", maxBuffer: Infinity };
  const { status, stderr, error } = spawnSync("go", command, options);
  if (error) fail(`cannot run go: ${error.message}`);
  if (status === 0) break;
  const unusable = unusableIn(stderr).filter((each) => !replaced.has(each));
  if (unusable.length === 0) giveUp(stderr);
  for (const each of unusable) {
    replaced.add(each);
    replace(...each.split("@"));
  }
}
