// What a team has beside its cluster: the package, installed as they would, and a bucket for the state.
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { cacheDir } = require("../../../lab/settings");
const { CHECKOUT } = require("./index");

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

/** Makes a repository of the checkout's files as they are now, committed or not, and gives its URL. */
function publish(folder) {
  for (const file of here(CHECKOUT, "git", "ls-files", "--cached", "--others", "--exclude-standard").split("\n")) {
    if (fs.existsSync(path.join(CHECKOUT, file))) fs.cpSync(path.join(CHECKOUT, file), path.join(folder, file));
  }
  commitAll(folder);
  return `git+file://${folder}`;
}

/** Packs a copy of the source, which is compiled with the checkout's packages, and gives the tarball's path. */
function pack(folder) {
  fs.symlinkSync(path.join(CHECKOUT, "node_modules"), path.join(folder, "node_modules"));
  return path.join(folder, here(folder, "npm", "pack", "--silent").split("\n").at(-1));
}

/** Makes an empty folder, and installs the package there. */
function install(folder, source) {
  fs.mkdirSync(folder);
  here(folder, "npm", "init", "--yes");
  here(folder, "npm", "install", ...QUIET_NPM, source);
}

/** The path of a program from conda-forge. `name` may have a version, as in "nodejs=24". */
function fromConda(name, program = name) {
  const prefix = path.join(cacheDir(), `conda-${name.replace("=", "-")}`);
  const file = path.join(prefix, "bin", program);
  const places = ["--root-prefix", path.join(cacheDir(), "conda"), "--prefix", prefix];
  if (!fs.existsSync(file))
    here(".", "micromamba", "create", "--yes", ...places, "--override-channels", "--channel", "conda-forge", name);
  return file;
}

/** A PATH that leads to this major version of Node, and to a package manager such as "npm@12". */
function pathWith(node, manager) {
  const isRunning = process.versions.node.startsWith(`${node}.`);
  const nodeFolder = path.dirname(isRunning ? process.execPath : fromConda(`nodejs=${node}`, "node"));
  const [program, major] = manager.split("@");
  const prefix = path.join(cacheDir(), `npm-${program}-${major}`);
  const managerFolder = path.join(prefix, "node_modules/.bin");
  if (!fs.existsSync(path.join(managerFolder, program)))
    here(".", "npm", "install", "--prefix", prefix, ...QUIET_NPM, manager);
  // `npm test` adds the checkout's own programs.
  const others = process.env.PATH.split(path.delimiter).filter((folder) => !folder.includes("node_modules"));
  return [managerFolder, nodeFolder, ...others].join(path.delimiter);
}

module.exports = { commitAll, fromConda, here, install, pack, pathWith, publish, QUIET_NPM };
