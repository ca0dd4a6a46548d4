// A KubeKey file of 60 hosts, first without the two that its installer skipped, and then whole.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const yaml = require("js-yaml");
const { LiveCluster } = require("../support/lab/cluster");
const { MINUTE, useLab } = require("../support/lab");
const { daemonSet, manifest } = require("../support/lab/objects");
const { Project } = require("../support/project");
const { EXAMPLE, likeTheExample, LOST } = require("../support/sixty-hosts");

const FILE = fs.existsSync(EXAMPLE) ? fs.readFileSync(EXAMPLE, "utf8") : likeTheExample();
const { hosts, roleGroups } = yaml.load(FILE).spec;
const isOld = (text) => !LOST.some((name) => text.includes(name));

for (const version of ["v1.34.3", "v1.18.8"]) {
  describe(`60 hosts on ${version}`, function () {
    this.timeout(30 * MINUTE);
    this.bail(true);
    const lab = useLab("test-sixty");
    const project = new Project(lab);
    const cluster = new LiveCluster(project);

    before(async function () {
      this.timeout(50 * MINUTE);
      project.write("hosts.yaml", FILE);
      project.write("agent.yaml", manifest(daemonSet("agent")));
      const kubernetes = { version, network: "flannel", manifests: ["agent.yaml"] };
      project.write("Pulumi.test.yaml", {
        config: { "muster:inventory": "hosts.yaml", "muster:kubernetes": kubernetes },
      });
      await lab.run(["up", "--slim", "Pulumi.test.yaml"], { cwd: project.folder });
      await project.init();
    });
    after(() => project.remove());

    it("are built without two of them", async () => {
      project.write("hosts.yaml", FILE.split("\n").filter(isOld).join("\n"));
      await project.succeed("up");
      await cluster.connect();
      assert.equal(Object.keys(await cluster.readyNodes()).length, 58);
    });

    it("get exactly those two from the whole file, with no login to an old worker", async () => {
      const old = roleGroups.worker.filter(isOld);
      const logins = await lab.logins(old);
      assert.ok(Object.values(logins).every((count) => count > 0));
      project.write("hosts.yaml", FILE);
      assert.match((await project.succeed("preview")).output, /Plan: join ick-n40, ick-n57\s/);
      const { changes } = await project.succeed("up");
      const created = LOST.flatMap((name) =>
        ["", "-host-key", "-join", "-leave", "-prepare"].map((part) => `create cluster-${name}${part}`),
      );
      assert.deepEqual(changes, [
        ...created,
        ...["admit", "check-pods", "proof", "roll-call", "teardown-reach", "teardown-reset"].map(
          (step) => `update cluster-${step}`,
        ),
      ]);
      assert.deepEqual(
        await cluster.readyNodes(),
        Object.fromEntries(hosts.map(({ name, address }) => [name, address])),
      );
      assert.deepEqual(await cluster.nodesRunning("app=agent"), roleGroups.worker.toSorted());
      assert.deepEqual(await lab.logins(old), logins);
    });
  });
}
