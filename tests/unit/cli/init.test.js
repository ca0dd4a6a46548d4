const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const yaml = require("js-yaml");
const { generated } = require("../../../cli/generate");
const { readHostList } = require("../../../config/load");
const { DEFAULT_VERSION } = require("../../../config/releases/versions");
const { useScratch } = require("../../support/scratch");

const CHECKOUT = path.join(__dirname, "../../..");

describe("muster init", () => {
  const write = useScratch();
  const init = (cwd, ...args) =>
    spawnSync(process.execPath, [path.join(CHECKOUT, "cli/muster.js"), "init", ...args], { cwd, encoding: "utf8" });

  it("writes a stack whose list is valid, and adds to the folder's own .gitignore", () => {
    const folder = path.dirname(write("a b/.gitignore", "mine"));
    assert.equal(init(folder).status, 0);
    assert.equal(readHostList(path.join(folder, "Pulumi.dev.yaml")).hosts.length, 2);
    assert.match(fs.readFileSync(path.join(folder, "Pulumi.yaml"), "utf8"), /^name: "a-b"/);
    assert.match(fs.readFileSync(path.join(folder, ".gitignore"), "utf8"), /^mine\n[^]*\n\*kubeconfig\n/);
  });

  it("uses another tool's inventory as it is, whatever its name", () => {
    const list = write(
      "theirs/#1: $x.ini",
      fs.readFileSync(path.join(CHECKOUT, "tests/fixtures/inventories/kubespray.ini")),
    );
    assert.equal(init(path.dirname(list), list, "--stack", "prod").status, 0);
    assert.deepEqual(readHostList(path.join(path.dirname(list), "Pulumi.prod.yaml")).hosts, readHostList(list).hosts);
  });

  it("turns ssh.config on, unless the list has decided", () => {
    const hosts = { cp1: { address: "198.51.100.10", roles: ["control-plane"] } };
    const stated = (name, ssh) => {
      const folder = path.dirname(write(`${name}/list.yaml`, yaml.dump({ hosts, ssh })));
      assert.equal(init(folder, "list.yaml").status, 0);
      return yaml.load(fs.readFileSync(path.join(folder, "Pulumi.dev.yaml"), "utf8")).config["muster:ssh"];
    };
    assert.deepEqual([stated("open", {}), stated("off", { config: false })], [{ config: true }, undefined]);
  });

  describe("and the Kubernetes version", () => {
    const HOSTS = { cp1: { address: "198.51.100.10", roles: ["control-plane"] } };
    const read = (folder, file) => yaml.load(fs.readFileSync(path.join(folder, file), "utf8"));
    function initFor(name, text) {
      const folder = path.dirname(write(name, text));
      const result = init(folder, path.basename(name));
      assert.equal(result.status, 0, result.stderr);
      return { ...result, folder, stated: read(folder, "Pulumi.dev.yaml").config["muster:kubernetes"] };
    }

    it("writes it into a new list", () => {
      const folder = path.dirname(write("new/.gitignore", ""));
      assert.equal(init(folder).status, 0);
      assert.equal(read(folder, "hosts.yaml").kubernetes.version, DEFAULT_VERSION);
      assert.deepEqual(read(folder, "Pulumi.dev.yaml").config, { "muster:inventory": "hosts.yaml" });
    });

    it("writes it into the stack for a list that has none, and says so", () => {
      const { stated, stdout, folder } = initFor("none/list.yaml", yaml.dump({ hosts: HOSTS }));
      assert.deepEqual(stated, { version: DEFAULT_VERSION });
      assert.ok(stdout.includes(`list.yaml names no Kubernetes version, so Pulumi.dev.yaml sets ${DEFAULT_VERSION}.`));
      assert.equal(readHostList(path.join(folder, "Pulumi.dev.yaml")).kubernetes.version, DEFAULT_VERSION);
    });

    it("does not warn of another tool's inventory that its version is unset", () => {
      const groups = ["kube_control_plane", "etcd", "kube_node"].map((group) => `[${group}]\ncp1\n`).join("");
      const { stated, stderr } = initFor("foreign/hosts.ini", `[all]\ncp1 ansible_host=198.51.100.10\n${groups}`);
      assert.deepEqual(stated, { version: DEFAULT_VERSION });
      assert.doesNotMatch(stderr, /kube_version|kubernetes\.version/);
    });

    it("leaves it to a list that has one, and out for a Swarm", () => {
      const own = yaml.dump({ hosts: HOSTS, kubernetes: { version: "v1.35.12" } });
      assert.equal(initFor("own/list.yaml", own).stated, undefined);
      const swarm = { hosts: { m1: { ...HOSTS.cp1, roles: ["swarm-etcd", "swarm-manager", "swarm-node"] } } };
      assert.equal(initFor("swarm/list.yaml", yaml.dump(swarm)).stated, undefined);
    });

    it("takes it from the site defaults, where they have one", () => {
      const defaults = write("site/defaults.yaml", "kubernetes: {version: v1.36.8}");
      const options = { cwd: path.dirname(defaults), env: { ...process.env, MUSTER_DEFAULTS: defaults } };
      assert.equal(spawnSync(process.execPath, [path.join(CHECKOUT, "cli/muster.js"), "init"], options).status, 0);
      assert.equal(read(options.cwd, "hosts.yaml").kubernetes.version, "v1.36.8");
    });
  });

  it("writes the commands of the project's package manager, for a supported Node", () => {
    const commandsFor = (lockFile) => {
      const folder = path.dirname(write(`${lockFile}-project/${lockFile}`, ""));
      const { stdout } = init(folder);
      const { steps } = yaml.load(fs.readFileSync(`${folder}/.github/workflows/cluster.yml`, "utf8")).jobs.cluster;
      assert.equal(steps.find(({ uses }) => uses?.startsWith("actions/setup-node")).with["node-version"], 24);
      return [...steps.map(({ run = "" }) => run), ...stdout.split("\n  ")].filter((line) => /^p?np[mx] /.test(line));
    };
    assert.deepEqual(commandsFor("package-lock.json"), [
      "npm ci",
      "npx --no muster status --unless-running",
      "npx muster check hosts.yaml --hosts",
    ]);
    assert.deepEqual(commandsFor("pnpm-lock.yaml"), [
      "npm install --global pnpm",
      "pnpm install --frozen-lockfile",
      "pnpm exec muster status --unless-running",
      "pnpm exec muster check hosts.yaml --hosts",
    ]);
  });

  it("writes nothing beside a file of its own names, for a broken list, or for a bad stack name", () => {
    const folder = path.dirname(write("taken/index.ts", "mine"));
    assert.match(init(folder).stderr, /index\.ts: exists already, so nothing was written/);
    assert.match(init(folder, write("broken.yaml", "hosts: {a: {}}")).stderr, /hosts\.a\.address/);
    assert.match(init(folder, "--stack", "../x").stderr, /cannot name a stack/);
    assert.deepEqual(fs.readdirSync(folder), ["index.ts"]);
  });
});

describe("the files that follow from the validator", () => {
  it("are up to date", () => {
    for (const [file, text] of Object.entries(generated())) {
      assert.ok(fs.readFileSync(file, "utf8") === text, `${file} is stale. Run npm run generate.`);
    }
  });

  it("give every setting a meaning", () => {
    assert.doesNotMatch(fs.readFileSync(path.join(CHECKOUT, "docs/settings.md"), "utf8"), /^\| `.*\| +\|$/m);
  });

  it("let an editor accept a list or a part of one, and mark a slip", () => {
    const accepts = new (require("ajv"))().compile(require("../../../schema.json"));
    for (const file of [
      "cli/templates/hosts.yaml",
      "examples/environments/cluster.yaml",
      "tests/fixtures/inventories/native.yaml",
    ]) {
      const text = fs.readFileSync(path.join(CHECKOUT, file), "utf8").replace("__VERSION__", DEFAULT_VERSION);
      assert.ok(accepts(yaml.load(text)), JSON.stringify(accepts.errors));
    }
    for (const slip of [{ lables: {} }, { roles: ["wroker"] }, { ssh: { port: 0 } }])
      assert.ok(!accepts({ hosts: { a: slip } }));
  });
});

describe("the example environments", () => {
  it("share one list, under each stack's own addresses and settings", () => {
    const seen = ["dev", "staging", "production"].map((stack) => {
      const { hosts, kubernetes } = readHostList(path.join(CHECKOUT, `examples/environments/Pulumi.${stack}.yaml`));
      const { address, labels, ssh } = hosts.find(({ name }) => name === "web1");
      return [hosts.length, kubernetes.version, address, labels.tier, ssh.user].join(" ");
    });
    assert.deepEqual(seen, [
      "2 v1.37.3 198.51.100.11 web deploy",
      "2 v1.36.8 198.51.100.21 web deploy",
      "6 v1.36.8 198.51.100.41 web deploy",
    ]);
  });
});
