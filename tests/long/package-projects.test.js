// Projects on each Node, package manager and module type. They share one lab, which their own `muster` drives.
const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const { createRequire } = require("node:module");
const os = require("node:os");
const path = require("node:path");
const yaml = require("js-yaml");
const semver = require("semver");
const { DEFAULT_VERSION } = require("../../config/releases/versions");
const { LiveCluster } = require("../support/lab/cluster");
const { CHECKOUT, Lab, MINUTE, useLab } = require("../support/lab");
const { Project } = require("../support/project");
const { fromConda, here, pack, pathWith, publish } = require("../support/lab/team");

/** The last one that runs on Node 20. */
const OLDEST_SDK = "3.248.0";
const RELEASE = "900f96c";

const PROJECTS = [
  { node: 20, manager: "npm@11", type: "commonjs", from: "tarball" },
  { node: 20, manager: "pnpm@12", type: "module", from: "tarball" },
  { node: 22, manager: "npm@12", type: "module", from: "tarball" },
  { node: 22, manager: "pnpm@12", type: "commonjs", from: "tarball" },
  { node: 24, manager: "npm@11", type: "module", from: "tarball" },
  { node: 24, manager: "npm@12", type: "commonjs", from: "git URL" },
  { node: 24, manager: "pnpm@12", type: "module", from: "git URL" },
];

/** An operator's shell in a project's folder. As a lab, it is driven by the `muster` that is installed there. */
class Shell extends Lab {
  constructor({ name }, folder, { node, manager }) {
    super(name);
    fs.mkdirSync(folder, { recursive: true });
    this.folder = folder;
    this.isPnpm = manager.startsWith("pnpm");
    // Less what `npm test` tells its children of the checkout.
    const inherited = Object.entries(process.env).filter(([key]) => !key.startsWith("npm_"));
    const quiet = { npm_config_audit: "false", npm_config_fund: "false" };
    this.env = { ...Object.fromEntries(inherited), ...quiet, PATH: pathWith(node, manager), MUSTER_LAB: name };
  }

  attempt([program, ...args], { input, env } = {}) {
    const options = { cwd: this.folder, env: { ...this.env, ...env }, input, encoding: "utf8", timeout: 50 * MINUTE };
    const { status, stdout, stderr, error } = spawnSync(program, args, options);
    assert.ifError(error);
    return { code: status, stdout, output: stdout + stderr };
  }

  /** Runs lines that must succeed, and gives their stdout. */
  type(lines) {
    const { code, stdout, output } = this.attempt(["bash", "-ec", lines]);
    assert.equal(code, 0, `${lines}\n${output}`);
    return stdout.trim();
  }

  muster(args, options) {
    // pnpm's NODE_PATH would let the project find packages that a `pulumi` typed in the shell does not.
    const words = args[0] === "lab" && args[1] === "exec" ? args.toSpliced(3, 0, "env", "-u", "NODE_PATH") : args;
    return this.attempt([...(this.isPnpm ? ["pnpm", "exec"] : ["npx", "--no"]), "muster", ...words], options);
  }

  read(file) {
    return yaml.load(fs.readFileSync(path.join(this.folder, file), "utf8"));
  }
}

/** The README's lines for a package manager, up to `muster init`. */
function readmeLines(manager) {
  const readme = fs.readFileSync(path.join(CHECKOUT, "README.md"), "utf8");
  return new RegExp(`^${manager.split("@")[0]} init[^\`]*? muster init`, "m").exec(readme)[0];
}

describe("a project that depends on the package", function () {
  this.timeout(10 * MINUTE);
  const lab = useLab("test-package-projects");
  const served = new Set();
  let scratch, sources, newestSdk;
  const at = (...inside) => path.join(scratch, ...inside);

  before(() => {
    scratch = fs.mkdtempSync(path.join(os.tmpdir(), "muster-projects-"));
    sources = { "git URL": publish(at("upstream")), tarball: pack(at("upstream")) };
    newestSdk = here(scratch, "npm", "view", "@pulumi/pulumi", "version");
  });
  after(() => scratch && !process.env.MUSTER_KEEP_LAB && fs.rmSync(scratch, { recursive: true }));

  /** The project, Muster and the providers have one SDK between them, of this version. */
  function assertSdk(shell, version) {
    const find = (name, from) => createRequire(`${from}/`).resolve(`${name}/package.json`);
    const muster = path.dirname(find("pulumi-muster", shell.folder));
    const providers = ["command", "docker", "kubernetes"].map((name) => path.dirname(find(`@pulumi/${name}`, muster)));
    const copies = new Set([shell.folder, muster, ...providers].map((from) => find("@pulumi/pulumi", from)));
    assert.deepEqual(
      [...copies].map((file) => JSON.parse(fs.readFileSync(file, "utf8")).version),
      [version],
    );
  }

  /** Each command that a state may hold finds its code, and reads its order. */
  function assertStoredCommandsRun(shell) {
    const run = (name, payload) =>
      shell.attempt(["node", "-e", `require('pulumi-muster/${name}')`], { input: JSON.stringify(payload) }).output;
    assert.equal(run("rollout", { stages: [] }), "{}\n");
    assert.equal(run("supply", { deliveries: [] }), "");
    assert.match(run("leave", { format: 3, host: { name: "a", address: "198.51.100.9" } }), /by a newer Muster/);
  }

  async function assertPreviews(shell, node) {
    const project = new Project(shell, "dev", shell.folder);
    const { version } = shell.read("hosts.yaml").kubernetes;
    if (!served.has(version)) await shell.run(["up", "Pulumi.dev.yaml"]);
    served.add(version);
    const used = await project.exec("sh", "-ec", "pulumi stack select --create dev >&2; node --version");
    assert.equal(semver.major(used), node);
    const { output } = await project.succeed("preview");
    assert.match(output, /Plan: start a cluster on cp1; join worker1/);
    const outputs = /^Outputs:\n((?: .*\n)+)/m.exec(output)?.[1] ?? "";
    assert.deepEqual(outputs.match(/(?<=^ {4})\w+/gm), ["kubeconfig", "nodes"], output);
    assert.doesNotMatch(output, /Warning:|\(node:\d+\)/, "a warning of Node's");
    return project;
  }

  it("gets one copy of the code, which is compiled, with every file that it reads", () => {
    const shipped = here(scratch, "tar", "-tzf", sources.tarball)
      .replaceAll(/^package\//gm, "")
      .split("\n");
    assert.deepEqual(
      shipped.filter((file) => /(?<!\.d)\.ts$/.test(file)),
      ["dist/cli/templates/index.ts"],
    );
    const entries = ["leave", "load", "muster", "proof", "removal", "rollout", "supply", "teardown", "typescript"].map(
      (name) => `cli/${name}.js`,
    );
    assert.deepEqual(shipped.filter((file) => !/^(dist|docs)\//.test(file)).sort(), [
      "LICENSE",
      "README.md",
      ...entries,
      ...["README.md", "admission.yaml", "hosts.yaml", "manifests.yaml"].map((name) => `examples/production/${name}`),
      "package.json",
      "schema.json",
    ]);
    const folders = ["cli/templates", "components", "config", "lab", "plan", "ssh", "survey"];
    const read = here(at("upstream"), "git", "ls-files", ...folders).split("\n");
    assert.deepEqual(
      read.filter((file) => !file.endsWith(".ts") && !shipped.includes(`dist/${file}`)),
      [],
    );
  });

  describe("written by muster init", () => {
    let last;

    for (const { node, manager, type, from } of PROJECTS) {
      it(`previews on Node ${node} under ${manager}, as ${type}, from a ${from}`, async function () {
        // The first one may have to build the lab.
        this.timeout(60 * MINUTE);
        const shell = new Shell(lab, at(`node${node}-${manager.replace("@", "")}`), { node, manager });
        const sdk = node === 20 ? `@pulumi/pulumi@${OLDEST_SDK}` : "@pulumi/pulumi";
        shell.type(readmeLines(manager).replace("@pulumi/pulumi", sdk).replaceAll("PACKAGE", sources[from]));
        // After `muster init`, whose program must suit either type.
        const manifest = { ...shell.read("package.json"), type };
        fs.writeFileSync(path.join(shell.folder, "package.json"), JSON.stringify(manifest));

        assert.equal(shell.read("hosts.yaml").kubernetes.version, DEFAULT_VERSION);
        assertSdk(shell, node === 20 ? OLDEST_SDK : newestSdk);
        assertStoredCommandsRun(shell);
        last = await assertPreviews(shell, node);
      });
    }

    describe("under pnpm, as a module", () => {
      before(() => assert.ok(last?.folder.endsWith("node24-pnpm12"), "Its preview has failed."));

      it("is typed, and has a workflow whose install works and that actionlint accepts", () => {
        const workflow = ".github/workflows/cluster.yml";
        assert.equal(here(last.folder, process.execPath, require.resolve("typescript/bin/tsc")), "");
        assert.equal(here(last.folder, fromConda("actionlint"), workflow), "");
        fs.rmSync(path.join(last.folder, "node_modules"), { recursive: true });
        last.lab.type(last.lab.read(workflow).jobs.cluster.steps.find(({ name }) => name === "install").run);
      });

      it("builds a cluster, reports on it and destroys it", async () => {
        await last.succeed("up");
        assert.deepEqual(Object.keys(await last.outputs()), ["kubeconfig", "nodes"]);
        const cluster = new LiveCluster(last);
        await cluster.connect();
        assert.deepEqual(Object.keys(await cluster.readyNodes()), ["cp1", "worker1"]);
        assert.match(await last.exec("muster", "status"), /worker1 +198\.51\.100\.11 +Ready/);
        await last.succeed("destroy");
        for (const name of ["cp1", "worker1"]) assert.equal(await lab.on(name, "ls -A /etc/kubernetes"), "");
      });
    });
  });

  describe(`written by the release ${RELEASE}, whose package.json lists only the package`, () => {
    it("previews on Node 20 with today's package in place of that one", async () => {
      fs.mkdirSync(at("release"));
      here(CHECKOUT, "git", "archive", "--output", at("release.tar"), RELEASE);
      here(at("release"), "tar", "-xf", at("release.tar"));
      const shell = new Shell(lab, at("old"), { node: 20, manager: "npm@11" });
      shell.type(`npm init --yes; npm install ${pack(at("release"))}; npx --no muster init`);
      shell.type(`npm install ${sources.tarball}`);

      assert.deepEqual(Object.keys(shell.read("package.json").dependencies), ["pulumi-muster"]);
      assert.ok(fs.existsSync(at("old/node_modules/pulumi-muster/dist/cli/main.js")), "today's package");
      assertSdk(shell, OLDEST_SDK);
      assertStoredCommandsRun(shell);
      await assertPreviews(shell, 20);
    });

    it("previews on Node 24 under npm 12, installed afresh", async () => {
      const shell = new Shell(lab, at("old"), { node: 24, manager: "npm@12" });
      shell.type("rm -r node_modules package-lock.json; npm install");
      assert.equal(shell.read("node_modules/@pulumi/pulumi/package.json").version, newestSdk);
      assertStoredCommandsRun(shell);
      await assertPreviews(shell, 24);
    });
  });
});
