// The package as a team gets it, with no clone of this repository. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const yaml = require("js-yaml");
const { LiveCluster } = require("../support/lab/cluster");
const { CHECKOUT, eventually, MINUTE, useLab } = require("../support/lab");
const { Project } = require("../support/project");
const { commitAll, fromConda, here, install, publish, QUIET_NPM } = require("../support/lab/team");
const { startBucket } = require("../support/lab/services");
const { controlPlane, worker } = require("../support/world");

const HOSTS = { cp1: controlPlane(10), worker1: worker(11) };

describe("the package", function () {
  this.timeout(10 * MINUTE);
  this.bail(true);
  const lab = useLab("test-package");
  let scratch;
  const at = (...inside) => path.join(scratch, ...inside);

  before(async function () {
    this.timeout(50 * MINUTE);
    scratch = fs.mkdtempSync(path.join(os.tmpdir(), "muster-package-"));
    await new Project(lab, "dev", scratch).boot({ hosts: HOSTS });
  });
  after(() => scratch && !process.env.MUSTER_KEEP_LAB && fs.rmSync(scratch, { recursive: true }));

  describe("from a git URL, in CI", () => {
    let bucket, steps;

    /** As on a runner: no terminal, a home with no key, and only the checkout and the workflow's variables. */
    function runner(checkout, command) {
      fs.mkdirSync(at(`${checkout}-home`), { recursive: true });
      const variables = Object.entries({ ...bucket, STACK: "prod", HOME: at(`${checkout}-home`) }).map((pair) =>
        pair.join("="),
      );
      return lab.muster(["lab", "exec", "--", "env", ...variables, "bash", "-ec", command], { cwd: at(checkout) });
    }
    const job = (checkout, name) => runner(checkout, `${steps.select}\n${steps[name]}`);
    async function passed(run) {
      const { code, output } = await run;
      assert.equal(code, 0, output);
      return output;
    }

    it("installs, and writes a project for an inventory, with a workflow that actionlint accepts", async () => {
      install(at("first"), publish(at("upstream")));
      fs.writeFileSync(at("first/list.yaml"), yaml.dump({ hosts: { cp1: HOSTS.cp1 } }));
      here(at("first"), "npx", "--no", "muster", "init", "list.yaml", "--stack", "prod");
      const workflow = at("first/.github/workflows/cluster.yml");
      assert.equal(here(scratch, fromConda("actionlint"), workflow), "");
      steps = Object.fromEntries(
        yaml.load(fs.readFileSync(workflow, "utf8")).jobs.cluster.steps.map(({ name, run }) => [name, run]),
      );
    });

    it("builds a cluster by the workflow's commands, and refuses a second run meanwhile", async () => {
      bucket = await startBucket(new Project(lab, "prod", scratch), at("bucket"));
      const key = `/var/lib/muster-lab/${lab.name}/home/.ssh/id_rsa`;
      await passed(runner("first", `pulumi stack init prod; pulumi config set --secret --path muster:ssh.key <${key}`));
      commitAll(at("first"));
      here(scratch, "git", "clone", "--quiet", "first", "second");
      here(at("second"), ...steps.install.split(" "), ...QUIET_NPM);

      assert.match(await passed(job("first", "preview")), /Plan: start a cluster on cp1/);
      const first = job("first", "up");
      await eventually(() => lab.on("cp1", "test -f /var/lib/muster/kubernetes/mark"));
      const second = await job("second", "up");
      assert.notEqual(second.code, 0);
      assert.match(second.output, /the stack is currently locked/);
      await passed(first);
    });

    it("goes on from a second checkout, once the first is gone", async () => {
      for (const folder of ["first", "first-home"]) fs.rmSync(at(folder), { recursive: true });
      assert.match(await passed(job("second", "status")), /cp1 +198\.51\.100\.10 +Ready/);
      fs.writeFileSync(at("second/list.yaml"), yaml.dump({ hosts: HOSTS }));
      assert.equal((await job("second", "status")).code, 1);
      assert.match(await passed(job("second", "up")), /Plan: join worker1\s/);
      await passed(job("second", "status"));
      await passed(runner("second", "pulumi destroy --yes --skip-preview --non-interactive"));
      for (const name of Object.keys(HOSTS)) assert.equal(await lab.on(name, "ls -A /etc/kubernetes"), "");
    });
  });

  describe("from a tarball", () => {
    let project, cluster;

    it("installs, and writes a project that builds a cluster as it is", async () => {
      const tarball = here(CHECKOUT, "npm", "pack", "--silent", "--pack-destination", scratch).split("\n").at(-1);
      install(at("own"), at(tarball));
      here(at("own"), "npx", "--no", "muster", "init");
      project = new Project(lab, "dev", at("own"));
      cluster = new LiveCluster(project);
      await project.pulumi("stack", "init", "dev");
      await project.succeed("up");
      await cluster.connect();
      assert.deepEqual(Object.keys(await cluster.readyNodes()), ["cp1", "worker1"]);
      await project.succeed("destroy");
    });

    it("is typed", () => {
      const check = () => here(at("own"), process.execPath, require.resolve("typescript/bin/tsc"));
      const example = fs.readFileSync(path.join(CHECKOUT, "examples/own-program/index.ts"), "utf8");
      project.write("index.ts", example.replace('["worker"]', '["wroker"]'));
      assert.throws(check, ({ stdout }) => /index\.ts.*wroker/s.test(stdout));
      project.write("index.ts", example);
      assert.equal(check(), "");
    });

    it("takes addresses from other resources, and deploys through the cluster's provider", async () => {
      await project.pulumi("config", "rm", "muster:inventory");
      await project.pulumi(
        "config",
        "set",
        "addresses",
        JSON.stringify({ cp1: HOSTS.cp1.address, worker1: HOSTS.worker1.address }),
      );
      const preview = await project.succeed("preview");
      assert.match(preview.output, /Plan: start a cluster on cp1; join worker1/);
      assert.ok(preview.changes.includes("create greeting"));
      assert.doesNotMatch(preview.output, /240\.0\./);
      await project.succeed("up");
      await cluster.connect();
      assert.equal(await cluster.kubectl("get", "configmap", "greeting", "-o", "jsonpath={.data.text}"), "hello");
      assert.deepEqual((await project.succeed("preview")).changes, []);
      const { output } = await project.succeed("destroy", "--diff");
      assert.match(output, /::greeting[^]*::cluster-cp1-leave[^]*::machine-cp1/);
    });
  });
});
