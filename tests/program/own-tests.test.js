// A program's own unit test, as docs/teams.md has it.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

const ROOT = path.join(__dirname, "../..");

describe("a program with a Cluster", () => {
  const [, example] = /```js\n([^`]*clusterMocks[^`]*)```/.exec(
    fs.readFileSync(path.join(ROOT, "docs/teams.md"), "utf8"),
  );
  const run = (code) =>
    execFileSync(
      process.execPath,
      ["--require", "./cli/typescript.js", "-e", code.replace('"pulumi-muster"', '"./components"')],
      { cwd: ROOT, encoding: "utf8" },
    );

  it("passes the documented test, with no host", () => assert.match(run(example), /# pass 1\n/));

  it("can tell the Cluster's children apart in a transformation", () => {
    const note =
      "transformations: [({ resource, name }) => void (resource instanceof Worker && console.log(`worker ${name}`))]";
    const code = example.replace("blankHosts, Cluster", "Worker, $&").replace("surveyWith: blankHosts", `$&, ${note}`);
    assert.deepEqual(run(code).match(/worker c-\S+/g), ["worker c-n1"]);
  });

  it("passes it with a Swarm too", () => {
    const withSwarm = example.replace('["worker"]', '["worker", "swarm-etcd", "swarm-manager", "swarm-node"]');
    assert.notEqual(withSwarm, example);
    assert.match(run(withSwarm), /Plan for the Swarm: join n1[^]*# pass 1\n/);
  });
});
