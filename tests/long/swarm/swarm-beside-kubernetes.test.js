// One list with both kinds of cluster, on hosts that start with neither containerd nor Docker.
const assert = require("node:assert/strict");
const { LiveSwarm } = require("../../lab/swarm-support");
const { LiveCluster } = require("../../support/lab/cluster");
const { eventually, MINUTE, useLab } = require("../../support/lab");
const { Project } = require("../../support/project");

const SWARM_ROLES = ["swarm-etcd", "swarm-manager", "swarm-node"];
const SETTINGS = { etcd: { clientPort: 12379, peerPort: 12380 } };
const only = (...roles) => ({ both: { address: "198.51.100.30", roles } });

describe("a Swarm beside Kubernetes", function () {
  this.timeout(5 * MINUTE);
  this.bail(true);
  const lab = useLab("test-swarm-beside");
  const project = new Project(lab);
  const swarm = new LiveSwarm(project);
  const cluster = new LiveCluster(project);
  const assertReady = async () => assert.deepEqual(await cluster.readyNodes(), { both: "198.51.100.30" });

  before(async () => {
    await project.boot({ hosts: only("control-plane", ...SWARM_ROLES), swarm: SETTINGS }, "--blank");
    swarm.list(only("control-plane"));
    await project.init();
  });
  after(() => project.remove());

  it("is refused in the preview for etcd's ports", async () => {
    swarm.list(only("control-plane", ...SWARM_ROLES));
    assert.match((await project.fail("preview")).output, /on both, port 2379 also belongs to Kubernetes's own etcd/);
  });

  it("is built on other ports, in the same run", async () => {
    swarm.list(only("control-plane", ...SWARM_ROLES), SETTINGS);
    await swarm.up();
    await swarm.assertHealthy();
    await swarm.assertWorks();
    await cluster.connect();
    await assertReady();
  });

  it("leaves only with allowMassRemoval, and Kubernetes stays", async () => {
    swarm.list(only("control-plane"));
    assert.match((await project.fail("preview")).output, /lists no Swarm host any more/);
    swarm.list(only("control-plane"), {}, { allowMassRemoval: true, retain: true });
    assert.match((await project.fail("up")).output, /The Swarm hosts: would be reset, since retain was not set/);
    swarm.list(only("control-plane"), {}, { allowMassRemoval: true });
    assert.match((await swarm.up()).output, /Plan: reset every Swarm host/);
    await swarm.assertReset("both");
    await eventually(assertReady);
  });
});
