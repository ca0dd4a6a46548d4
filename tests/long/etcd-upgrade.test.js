// A separate etcd and an owner's containerd in an upgrade. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { LiveCluster } = require("../support/lab/cluster");
const { MINUTE, useLab } = require("../support/lab");
const { Project } = require("../support/project");
const { controlPlane, etcdHost } = require("../support/world");

const HOSTS = { e1: etcdHost(21), e2: etcdHost(22), e3: etcdHost(23), m1: controlPlane(10) };
const [OLD, NEW] = ["v1.34.3", "v1.35.12"];

describe("an upgrade of a cluster whose etcd is separate", function () {
  this.timeout(15 * MINUTE);
  this.bail(true);
  const lab = useLab("test-etcd-upgrade");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const list = (version, more) => project.write("hosts.yaml", { hosts: HOSTS, kubernetes: { version }, ...more });
  const lineOn = async (host) => /(\d+\.\d+)\./.exec(await lab.on(host, "/proc/$(pgrep -x etcd)/exe --version"))[1];
  const lines = () => Promise.all(["e1", "e2", "e3"].map(lineOn));
  const containerd = { containerd: { version: "2.3.9" } };

  before(async function () {
    this.timeout(70 * MINUTE);
    for (const version of [OLD, NEW]) await project.boot({ hosts: HOSTS, kubernetes: { version } });
    list(OLD);
    await project.init();
    await project.succeed("up");
    await cluster.connect();
    await cluster.kubectl("create", "configmap", "memory", "--from-literal", "word=kept");
  });
  after(() => project.remove());

  it("is refused for the owner's old containerd, before etcd is touched", async () => {
    list(NEW);
    assert.match((await project.fail("up")).output, /m1 .*containerd 1\.6\.\d+ is too old for Kubernetes v1\.35\.12/);
    assert.deepEqual(await lines(), ["3.5", "3.5", "3.5"]);
  });

  it("takes the members to the next line, with their data, once containerd.version replaces that one", async () => {
    list(NEW, containerd);
    assert.match((await project.succeed("up")).output, /Plan: upgrade etcd on e1, e2, e3; upgrade m1/);
    assert.deepEqual(await lines(), ["3.6", "3.6", "3.6"]);
    const snapshots = "find /var/lib/muster-etcd/member/snap -name '*.snap' -newer /var/lib/muster/etcd/bin/etcd";
    assert.notEqual(await lab.on("e3", snapshots), "");
    assert.equal(await cluster.kubectl("get", "configmap", "memory", "-o", "jsonpath={.data.word}"), "kept");
    assert.match(await project.exec("muster", "status"), /The cluster matches the list/);
    assert.deepEqual((await project.succeed("preview")).changes, []);
  });

  it("gives a member that is rebuilt the line of the others", async () => {
    await lab.run(["wipe", "e2"]);
    assert.match((await project.succeed("up")).output, /Plan: add an etcd member on e2/);
    assert.deepEqual(await lines(), ["3.6", "3.6", "3.6"]);
  });
});
