// Flags, older states and lost records that must cost no node. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { LiveCluster } = require("../support/lab/cluster");
const { eventually, MINUTE, useLab } = require("../support/lab");
const { budget, manifest, workload } = require("../support/lab/objects");
const { Project } = require("../support/project");
const { assertClean } = require("../support/lab/traces");
const { controlPlane, worker } = require("../support/world");

const OWN_LOGIN = { ssh: { keyPath: "~/.ssh/id_rsa" } };
const HOSTS = {
  cp1: controlPlane(10),
  cp2: controlPlane(11, OWN_LOGIN),
  cp3: controlPlane(12),
  w1: worker(21),
  w2: worker(22, OWN_LOGIN),
  w3: worker(23),
  w4: worker(24),
};
const LEFT_OUT = /the plan needs it, but this run leaves it out/;

describe("accidents with a cluster", function () {
  this.timeout(15 * MINUTE);
  this.bail(true);
  const lab = useLab("test-accidents");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  /** A reset, or a second join, would change it. */
  const joinsOf = (...names) =>
    Promise.all(names.map((name) => lab.on(name, "stat -c '%i %Y' /etc/kubernetes/pki/ca.crt")));
  const status = async () =>
    JSON.parse((await lab.muster(["lab", "exec", "--", "muster", "status", "--json"], { cwd: project.folder })).stdout);

  function list(names, more) {
    project.write("hosts.yaml", { hosts: Object.fromEntries(names.map((name) => [name, HOSTS[name]])), ...more });
  }
  async function up(names, more) {
    list(names, more);
    const { output } = await project.succeed("up");
    await cluster.connect();
    return output;
  }

  before(async function () {
    this.timeout(50 * MINUTE);
    await project.boot({ hosts: HOSTS });
    await project.init();
    await up(["cp1", "w1"]);
    await project.exportState("older.json");
  });
  after(() => project.remove());

  it("fails for --target on a new worker, in the preview too, and joins it without", async () => {
    list(["cp1", "w1", "w3"]);
    for (const verb of ["preview", "up"]) {
      for (const target of ["**cluster-w3**", "**cluster-w3-join"]) {
        assert.match((await project.fail(verb, "--target", target)).output, LEFT_OUT);
      }
    }
    await up(["cp1", "w1", "w2", "w3"]);
    assert.deepEqual(Object.keys(await cluster.readyNodes()), ["cp1", "w1", "w2", "w3"]);
  });

  it("fails for --target on a deleted line, and leaves that node as it is", async () => {
    const before = await joinsOf("w3");
    list(["cp1", "w1", "w2"]);
    assert.match((await project.fail("up", "--target", "**cluster-w3**")).output, LEFT_OUT);
    assert.deepEqual(await joinsOf("w3"), before);
    list(["cp1", "w1", "w2", "w3"]);
    assert.doesNotMatch((await project.succeed("up", "--target", "**cluster-w1**")).output, /Plan:/);
  });

  it("resets nothing for --replace or a partial destroy, whichever resources they name", async () => {
    const all = ["cp1", "w1", "w2", "w3"];
    const before = await joinsOf(...all);
    for (const flags of [
      ["--replace", "**cluster-id"],
      ["--replace", "**teardown-reset"],
      ["--target-replace", "**teardown-reset"],
    ]) {
      assert.match((await project.fail("up", ...flags)).output, /go only with the whole cluster/);
    }
    await project.succeed("destroy", "--target", "**cluster-w3-leave", "--target-dependents");
    await project.fail("destroy", "--target", "**teardown-reset", "--target-dependents");
    assert.deepEqual(await joinsOf(...all), before);
    assert.doesNotMatch(await up(all), /Plan:/);
  });

  it("lifts the cordon of a drain that was interrupted, once the line is back", async () => {
    const held = workload("Deployment", "held", { nodeSelector: { "kubernetes.io/hostname": "w3" } });
    project.write("held.yaml", manifest(held, budget(held, { minAvailable: 1 })));
    await cluster.kubectl("apply", "-f", "held.yaml");
    await cluster.kubectl("rollout", "status", "deployment/held");
    const cordoned = () => cluster.kubectl("get", "node", "w3", "-o", "jsonpath={.spec.unschedulable}");
    list(["cp1", "w1", "w2"]);
    await project.interruptUp(async () => assert.equal(await cordoned(), "true"), ["INT", "INT"]);
    // The script would outlive the run for as long as the drain may take.
    await lab.on("cp1", "pkill -KILL -f '^bash /dev/shm/|^kubectl .* drain' || true");
    list(["cp1", "w1", "w2", "w3"]);
    const { ok, nodes } = await status();
    assert.deepEqual([ok, nodes.at(-1).drift], [false, ["is still cordoned for a drain"]]);
    await cluster.kubectl("cordon", "w1");
    assert.match(await up(["cp1", "w1", "w2", "w3"]), /Plan: uncordon w3$/m);
    assert.equal(await cordoned(), "");
    assert.equal(await cluster.kubectl("get", "node", "w1", "-o", "jsonpath={.spec.unschedulable}"), "true");
    await cluster.kubectl("uncordon", "w1");
    await cluster.kubectl("delete", "-f", "held.yaml", "--now");
  });

  it("takes an older state while a newer member is off, and logs in to no healthy one", async () => {
    await project.importState("older.json");
    await lab.run(["off", "w3"]);
    const before = await lab.logins(["w2"]);
    assert.match(await up(["cp1", "w1", "w2", "w3"]), /w3 .*held back/);
    assert.deepEqual(await lab.logins(["w2"]), before);
    await lab.run(["on", "w3"]);
    await eventually(async () => assert.equal((await status()).ok, true));
  });

  it("resets a host that an older state has forgotten, and fails for one whose login is lost with it", async () => {
    await project.importState("older.json");
    list(["cp1", "w1"]);
    const { output } = await project.fail("up");
    assert.match(output, /Plan: drain and reset w2, w3/);
    assert.match(output, /w2 .*has an SSH login of its own[^]*list it again[^]*MUSTER_FORCE=1/);
    await assertClean(lab, "w3");
    await up(["cp1", "w1", "w2"]);
    await up(["cp1", "w1"]);
    await assertClean(lab, "w2");
    assert.deepEqual(await cluster.nodeNames(), ["cp1", "w1"]);
    assert.deepEqual((await project.succeed("preview")).changes, []);
  });

  it("leaves two control planes running whose lines go after the roster was lost", async () => {
    const all = ["cp1", "cp2", "cp3", "w1"];
    await up(all, { protect: true });
    const before = await joinsOf(...all);
    await cluster.kubectl("-n", "kube-system", "delete", "configmap", "muster-roster");
    assert.match((await project.fail("preview")).output, /Set adopt: true/);
    const output = await up(["cp1", "w1"], { protect: true, adopt: true });
    assert.match(output, /cp2 .*Muster leaves it alone/);
    assert.match(output, /cp2 .*left running, since its cluster has not let it go/);
    assert.deepEqual(await joinsOf(...all), before);
    assert.deepEqual(Object.keys(await cluster.readyNodes()), all);
  });

  it("removes them once they were listed again, also the one with a login of its own", async () => {
    await up(["cp1", "cp2", "cp3", "w1"], { protect: false });
    await up(["cp1", "w1"], { protect: false });
    for (const name of ["cp2", "cp3"]) await assertClean(lab, name);
  });

  it("keeps its cluster over a rename, and tells a new stack under the old name whose it is", async () => {
    const config = fs.readFileSync(path.join(project.folder, "Pulumi.test.yaml"), "utf8");
    const refusalOfNewStack = async () => {
      await project.pulumi("stack", "init", "test");
      await project.pulumi("config", "set", "muster:inventory", "hosts.yaml");
      const { output } = await project.fail("preview");
      await project.pulumi("stack", "rm", "--yes");
      await project.pulumi("stack", "select", "renamed");
      assert.doesNotMatch(output, /kubeadm reset/);
      return output;
    };
    await project.pulumi("stack", "rename", "renamed");
    project.write("Pulumi.renamed.yaml", config);
    assert.match(await refusalOfNewStack(), /cp1 .*If that stack was renamed, the cluster is still in its care/);
    assert.match((await project.fail("up", "--replace", "**teardown-reset")).output, /go only with the whole cluster/);
    await up(["cp1", "w1"], { protect: false });
    assert.match(await refusalOfNewStack(), /cp1 .*belongs to the stack muster\/renamed/);
  });

  it("keeps its whole state when a destroy reaches no host, or a host hangs up", async () => {
    await up(["cp1", "w1", "w4"], { protect: false });
    await project.exportState("before-w3.json");
    const hosts = { cp1: HOSTS.cp1, w1: HOSTS.w1, w3: HOSTS.w3, w4: { ...HOSTS.w4, retain: true } };
    await up([], { hosts, protect: false });
    await project.importState("before-w3.json");
    const before = await project.resourceNames();
    const ssh = (verb) => Promise.all(["cp1", "w1", "w4"].map((name) => lab.on(name, `systemctl ${verb} ssh`)));
    await ssh("stop");
    assert.match((await project.fail("destroy")).output, /No host of the cluster was reached[^]*MUSTER_FORCE=1/);
    for (const name of ["cp1", "w4"]) await lab.on(name, "systemctl start ssh");
    await lab.on("w1", "systemd-run --quiet --unit hang-up socat TCP-LISTEN:22,fork,reuseaddr /dev/null");
    assert.match((await project.fail("destroy")).output, /w1 .*hangs up before the login/);
    const spared = before.filter((name) => name !== "cluster-protection");
    assert.deepEqual(
      (await project.resourceNames()).filter((name) => name !== "cluster-protection"),
      spared,
    );
    assert.deepEqual(Object.keys(await cluster.readyNodes()), ["cp1", "w1", "w3", "w4"]);
  });

  it("is destroyed by force, with the host that its state forgot, and lists at the end what was not wiped", async () => {
    assert.match(await project.force("destroy"), /Diagnostics:[^]*warning: w1 .*not wiped/);
    for (const name of ["cp1", "w3"]) await assertClean(lab, name);
    await lab.on("w1", "test -f /etc/kubernetes/kubelet.conf");
    assert.deepEqual(await project.resourceNames(), []);
  });

  it("spares a host whose retain only the roster had, also when the destroy runs again with no roster", async () => {
    await project.importState("before-w3.json");
    assert.match(await project.force("destroy"), /w4 .*left running, since the roster marks it as retained/);
    await lab.on("w4", "test -f /etc/kubernetes/kubelet.conf");
  });
});
