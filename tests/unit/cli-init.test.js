const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { generated } = require("../../cli/generate");
const { readHostList } = require("../../config/load");
const { useScratch } = require("../support/scratch");

const CHECKOUT = path.join(__dirname, "../..");

describe("muster init", () => {
  const write = useScratch();
  const init = (cwd, ...args) =>
    spawnSync(process.execPath, [path.join(CHECKOUT, "cli/muster.js"), "init", ...args], { cwd, encoding: "utf8" });

  it("writes a stack whose list is valid, and adds to the folder's own .gitignore", () => {
    const folder = path.dirname(write("a b/.gitignore", "mine"));
    assert.equal(init(folder).status, 0);
    assert.equal(readHostList(path.join(folder, "Pulumi.dev.yaml")).hosts.length, 2);
    assert.match(fs.readFileSync(path.join(folder, "Pulumi.yaml"), "utf8"), /^name: "a-b"/);
    assert.match(fs.readFileSync(path.join(folder, ".gitignore"), "utf8"), /^mine\n[^]*\nkubeconfig\n/);
  });

  it("uses another tool's inventory as it is, whatever its name", () => {
    const list = write(
      "theirs/#1: $x.ini",
      fs.readFileSync(path.join(CHECKOUT, "tests/fixtures/inventories/kubespray.ini")),
    );
    assert.equal(init(path.dirname(list), list, "--stack", "prod").status, 0);
    assert.deepEqual(readHostList(path.join(path.dirname(list), "Pulumi.prod.yaml")).hosts, readHostList(list).hosts);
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
    const accepts = new (require("ajv"))().compile(require("../../schema.json"));
    const { load } = require("js-yaml");
    for (const file of [
      "cli/templates/hosts.yaml",
      "examples/environments/cluster.yaml",
      "tests/fixtures/inventories/native.yaml",
    ]) {
      assert.ok(accepts(load(fs.readFileSync(path.join(CHECKOUT, file), "utf8"))), JSON.stringify(accepts.errors));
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
