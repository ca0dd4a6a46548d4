// `npm run demo -- --upstream`, with a second lab as upstream. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const yaml = require("js-yaml");
const { readHostList } = require("../../config/load");
const { releaseFor } = require("../../config/releases/versions");
const { outputOf } = require("../../lab/build/step");
const { debian } = require("../../lab/build/steps");
const { ARCH } = require("../../lab/settings");
const { chooseTools } = require("../../lab/tools");
const { CHECKOUT, eventually, MINUTE, useLab } = require("../support/lab");
const { publishLikeUpstream, runBeside, SITE } = require("../support/lab/upstream");
const { controlPlane, worker } = require("../support/world");

describe("the demo with --upstream", function () {
  this.timeout(20 * MINUTE);
  this.bail(true);
  const lab = useLab("test-upstream");
  const standIn = useLab("test-upstream-servers");
  let folder, env, version;

  const inFolder = (...names) => path.join(folder, ...names);
  const run = (command, more) => runBeside(standIn, command, { cwd: CHECKOUT, env: { ...env, ...more } });
  const muster = (args, more) => run([process.execPath, "cli/muster.js", "lab", ...args], more);
  const demo = () => run(["npm", "run", "demo", "--", "--upstream"]);
  async function succeed(running) {
    const { code, output } = await running;
    assert.equal(code, 0, output);
    return output;
  }
  const kubectl = (...args) => lab.run(["exec", "--", "kubectl", ...args], { env });
  const list = async (kind) => JSON.parse(await kubectl("get", kind, "--all-namespaces", "-o", "json")).items;
  const inStandIn = (...names) => path.join("/var/lib/muster-lab", standIn.name, ...names);

  /** Even a step that failed leaves a log. */
  function assertNothingCompiled() {
    const steps = fs.readdirSync(inFolder("cache")).filter((name) => name.endsWith(".log"));
    assert.deepEqual(
      steps.map((name) => name.replace(/-\w+\.log$/, "")),
      ["common-layers"],
    );
  }

  before(async function () {
    this.timeout(50 * MINUTE);
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "muster-upstream-"));
    version = readHostList(path.join(CHECKOUT, "Pulumi.dev.yaml")).kubernetes.version;
    fs.writeFileSync(inFolder("one.yaml"), yaml.dump({ hosts: { m1: controlPlane(10) }, kubernetes: { version } }));
    await standIn.run(["up", inFolder("one.yaml")]);
    await standIn.run(["off", "m1"]);
    publishLikeUpstream(standIn, version, folder);

    // A newcomer's machine, with Pulumi installed. Its cache has only Debian, to save time, and its Go does not work.
    for (const name of ["cache", "bin"]) fs.mkdirSync(inFolder(name));
    fs.symlinkSync(outputOf(debian), inFolder("cache", path.basename(outputOf(debian))));
    for (const { name, file, origin } of chooseTools()) {
      if (origin === "built") fs.symlinkSync(file, inFolder("bin", name));
    }
    for (const name of ["go", "micromamba"]) fs.symlinkSync("/bin/false", inFolder("bin", name));
    fs.writeFileSync(inFolder("site.yaml"), yaml.dump(SITE));
    env = {
      MUSTER_LAB: lab.name,
      MUSTER_LAB_CACHE: inFolder("cache"),
      MUSTER_DEFAULTS: inFolder("site.yaml"),
      PATH: `${inFolder("bin")}${path.delimiter}${process.env.PATH}`,
      npm_config_update_notifier: "false",
    };
  });
  after(() => folder && !process.env.MUSTER_KEEP_LAB && fs.rmSync(folder, { recursive: true }));

  it("is refused in a lab that has its own builds, and with --slim", async () => {
    const mixed = await muster(["up", "--upstream", inFolder("one.yaml")], { MUSTER_LAB: standIn.name });
    assert.equal(mixed.code, 1);
    assert.match(mixed.output, /--upstream: this lab's hosts have its own builds\. Run `muster lab down`/);
    assert.match((await muster(["up", "--upstream", "--slim"])).output, /--slim needs the lab's own builds/);
  });

  it("names a download that fails, before it builds or boots anything", async () => {
    const kubelet = inStandIn("mirror/dl.k8s.io/release", version, "bin/linux", ARCH, "kubelet");
    fs.renameSync(kubelet, `${kubelet}.away`);
    const { code, output } = await demo();
    fs.renameSync(`${kubelet}.away`, kubelet);
    assert.equal(code, 1);
    assert.match(output, /cannot download \S+\/kubelet: .*404[^]*could not be gathered.*leave out --upstream/);
    assert.doesNotMatch(output, /lab: building|is up|^\s+at /m);
  });

  it("ends in three Ready nodes with their DaemonSets, and compiles nothing", async () => {
    const output = await succeed(demo());
    assert.match(output, /none is compiled[^]*pulumi \((installed|MUSTER_LAB_TOOLS)\)[^]*The cluster is up/);
    assert.doesNotMatch(output, /fetching \S+\/kubectl$/m, "the first run fetched it");
    assertNothingCompiled();
    const nodes = (await list("nodes")).map(({ metadata, status }) => [
      metadata.name,
      status.conditions.find(({ type }) => type === "Ready").status,
      status.nodeInfo.kubeletVersion,
    ]);
    assert.deepEqual(
      nodes,
      ["cp1", "worker1", "worker2"].map((name) => [name, "True", version]),
    );
    const ready = (await list("daemonsets")).map(({ metadata, status }) => [metadata.name, status.numberReady]);
    assert.deepEqual(Object.fromEntries(ready), { "kube-flannel-ds": 3, "kube-proxy": 3, "log-agent": 3, web: 1 });
    await eventually(async () => assert.equal((await list("deployments"))[0].status.readyReplicas, 2, "CoreDNS"));
  });

  it("runs the containerd and kubectl that it gathered", async () => {
    const running = await lab.on("worker1", "readlink /proc/$(systemctl show -P MainPID containerd)/exe");
    const gathered = `/opt/muster/containerd/${releaseFor(version).containerd}`;
    await lab.on("worker1", `cmp ${running} "$(find ${gathered} -type f -name containerd)"`);
    const program = await lab.run(["exec", "--", "sh", "-c", 'readlink "$(command -v kubectl)"'], { env });
    assert.ok(program.startsWith(inFolder("cache", `upstream-${version}-`)), program);
  });

  it("boots another host without the flag, and neither fetches nor compiles for it", async () => {
    await standIn.run(["offline"]);
    const hosts = { m4: controlPlane(20), worker3: worker(13) };
    fs.writeFileSync(inFolder("more.yaml"), yaml.dump({ hosts, kubernetes: { version } }));
    const output = await succeed(muster(["up", inFolder("more.yaml")]));
    assert.match(output, /worker3 \(198\.51\.100\.13\) is up/);
    assert.doesNotMatch(output, /fetching|building/);
    assert.equal(await lab.on("worker3", "command -v containerd || true"), "");
    assertNothingCompiled();
  });
});
