// Muster as it was released, from git history, with the packages of its own lock file.
const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { cacheDir } = require("../../../lab/settings");
const { CHECKOUT, Lab } = require("./index");
const { Project } = require("../project");
const { here, QUIET_NPM } = require("./team");

/** The folder of a commit's files and packages, which is made once and kept in the lab's cache. */
function unpack(commit) {
  const folder = path.join(cacheDir(), `release-${commit}`);
  if (fs.existsSync(folder)) return folder;
  assert.ok(
    spawnSync("git", ["cat-file", "-e", `${commit}^{commit}`], { cwd: CHECKOUT }).status === 0,
    `${CHECKOUT} lacks the released commit ${commit}. Use a git clone with its whole history: git fetch --unshallow.`,
  );
  fs.mkdirSync(cacheDir(), { recursive: true });
  const partial = fs.mkdtempSync(`${folder}.`);
  try {
    here(CHECKOUT, "git", "archive", "--output", path.join(partial, "release.tar"), commit);
    here(partial, "tar", "-xf", "release.tar");
    fs.rmSync(path.join(partial, "release.tar"));
    here(partial, "npm", "ci", ...QUIET_NPM);
    // Another test run may have made it meanwhile.
    if (!fs.existsSync(folder)) fs.renameSync(partial, folder);
  } finally {
    fs.rmSync(partial, { recursive: true, force: true });
  }
  return folder;
}

/** The same lab, in which `lab exec` runs its command under other site defaults. */
class LabWithDefaults extends Lab {
  constructor({ name }, file) {
    super(name);
    this.file = file;
  }

  muster(args, options) {
    const isExec = args[0] === "lab" && args[1] === "exec";
    return super.muster(isExec ? args.toSpliced(3, 0, "env", `MUSTER_DEFAULTS=${this.file}`) : args, options);
  }
}

/** A release's own Pulumi program, under the site defaults of that release's lab. */
class ReleasedProject extends Project {
  constructor(lab, commit, stack) {
    const release = unpack(commit);
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), "muster-release-"));
    super(new LabWithDefaults(lab, path.join(folder, "defaults.yaml")), stack, folder);
    const packages = path.join(release, "node_modules");
    fs.cpSync(release, folder, { recursive: true, filter: (file) => file !== packages });
    fs.symlinkSync(packages, path.join(folder, "node_modules"));
    const print = 'JSON.stringify(require("./lab/site-defaults.ts").SITE_DEFAULTS)';
    this.write("defaults.yaml", JSON.parse(here(folder, process.execPath, "-r", "./cli/typescript.js", "-p", print)));
  }

  /** Runs the release's `muster`. The one on the lab's PATH is today's. */
  muster(...args) {
    return this.exec("node", "cli/muster.js", ...args);
  }

  /** Today's program on the same stack and site defaults, with these files of the operator's. It runs none of it. */
  async handOver(...files) {
    const project = new Project(this.lab, this.stack);
    for (const file of [`Pulumi.${this.stack}.yaml`, ...files]) {
      fs.copyFileSync(path.join(this.folder, file), path.join(project.folder, file));
    }
    await project.pulumi("stack", "select", this.stack);
    return project;
  }
}

module.exports = { ReleasedProject };
