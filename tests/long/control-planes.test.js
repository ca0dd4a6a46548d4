// Several control planes. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { LiveCluster } = require("../support/cluster");
const { eventually, MINUTE, useLab } = require("../support/lab");
const { Project } = require("../support/project");
const { controlPlane, worker } = require("../support/world");

// .2 is a prefix of .21 and .22. The name a0 comes first in the list.
const HOSTS = {
  m1: controlPlane(2),
  m2: controlPlane(21),
  m3: controlPlane(22),
  a0: controlPlane(23),
  n1: worker(31),
  n2: worker(32),
};

describe("a cluster of several control planes", function () {
  this.timeout(12 * MINUTE);
  this.bail(true);
  const lab = useLab("test-control-planes");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const caOf = (host) => lab.on(host, "sha256sum /etc/kubernetes/pki/ca.crt");
  let ca;

  function list(names, more) {
    project.write("hosts.yaml", { hosts: Object.fromEntries(names.map((name) => [name, HOSTS[name]])), ...more });
  }
  async function up(names, more) {
    list(names, more);
    const result = await project.succeed("up", "--diff");
    await cluster.connect();
    return result;
  }
  /** The addresses of etcd's members, as the control plane on `host` has them. */
  async function etcdMembers(host) {
    const pki = "/etc/kubernetes/pki/etcd";
    const tls = ["--cacert", `${pki}/ca.crt`, "--cert", `${pki}/peer.crt`, "--key", `${pki}/peer.key`];
    const listing = await cluster.kubectl(
      "-n",
      "kube-system",
      "exec",
      `etcd-${host}`,
      "--",
      "etcdctl",
      ...tls,
      "member",
      "list",
    );
    return [...listing.matchAll(/\/\/([\d.]+):2380/g)].map(([, address]) => address).sort();
  }
  const addressesOf = (...names) => names.map((name) => HOSTS[name].address).sort();

  before(async function () {
    this.timeout(50 * MINUTE);
    await project.boot({ hosts: HOSTS });
    await project.init();
  });
  after(() => project.remove());

  it("grows from one to three, and restarts no pod of a worker", async () => {
    await up(["m1", "n1"]);
    ca = await caOf("m1");
    const before = await eventually(async () =>
      (await cluster.containersOn(["n1"])).filter((each) => /flannel|proxy/.test(each)),
    );
    await up(["m1", "m2", "m3", "n1"]);
    assert.deepEqual(await etcdMembers("m1"), addressesOf("m1", "m2", "m3"));
    const now = await cluster.containersOn(["n1"]);
    assert.ok(before.length === 2 && before.every((each) => now.includes(each)), `${before} and ${now}`);
    assert.match(await lab.on("m1", "ls /var/lib/muster/kubernetes/snapshots"), /\.db$/);
  });

  it("takes a worker while its first control plane is off, and exports a live one", async () => {
    await lab.run(["off", "m1"]);
    const { output } = await up(["m1", "m2", "m3", "n1", "n2"]);
    assert.match(output, /warning: m1 .*stays a member/);
    assert.match((await project.outputs()).kubeconfig, /server: https:\/\/198\.51\.100\.21:6443/);
    await eventually(async () => assert.deepEqual(Object.keys(await cluster.readyNodes()), ["m2", "m3", "n1", "n2"]));
  });

  it("refuses to drop a live control plane while another is off", async () => {
    list(["m1", "m2", "n1", "n2"]);
    assert.match((await project.fail("preview")).output, /m3: without it only 1 of 2 etcd members would be up/);
  });

  it("replaces the dead one with a blank host that comes first in the list, under the old CA", async () => {
    await up(["a0", "m2", "m3", "n1", "n2"]);
    assert.deepEqual(await etcdMembers("m2"), addressesOf("a0", "m2", "m3"));
    assert.deepEqual(Object.keys(await cluster.readyNodes()), ["a0", "m2", "m3", "n1", "n2"]);
    assert.equal(await caOf("a0"), ca);
  });

  it("drops two of three at once", async () => {
    await up(["m3", "n1", "n2"]);
    assert.deepEqual(await etcdMembers("m3"), addressesOf("m3"));
    assert.deepEqual(await cluster.nodeNames(), ["m3", "n1", "n2"]);
    assert.equal(await lab.on("m2", "ls -A /var/lib/etcd"), "");
  });

  it("is restored from a backup after its last control plane is lost", async () => {
    await cluster.kubectl("create", "configmap", "memory", "--from-literal", "word=kept");
    await project.exec("muster", "backup", "-o", "backup.json");
    await assert.rejects(project.exec("muster", "restore", "backup.json"), /m3 .*is still a node/);
    await lab.run(["wipe", "m3"]);
    assert.match((await project.fail("preview")).output, /no listed control plane that answered has it/);
    await project.exec("muster", "restore", "backup.json");
    await up(["m3", "n1", "n2"]);
    assert.equal(await cluster.kubectl("get", "configmap", "memory", "-o", "jsonpath={.data.word}"), "kept");
    assert.equal(await caOf("m3"), ca);
    await cluster.kubectl("run", "proof", "--image", "registry.lab/k8s/music:v3");
    await cluster.kubectl("wait", "--for", "condition=Ready", "pod/proof", "--timeout", "180s");
  });
});
