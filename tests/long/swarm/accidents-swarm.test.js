// The accidents of accidents.test.js, with a Swarm. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { host, LiveSwarm } = require("../../lab/swarm-support");
const { eventually, MINUTE, useLab } = require("../../support/lab");
const { Project } = require("../../support/project");

const HOSTS = {
  a: host(10, "etcd", "manager", "node"),
  b: host(11, "etcd", "node"),
  e: host(14, "etcd"),
  c: host(12, "node"),
  // With a login of its own, only the state can reach it once its line is gone.
  d: { ...host(13, "node"), ssh: { keyPath: "~/.ssh/id_rsa" } },
};

describe("accidents with a Swarm", function () {
  this.timeout(10 * MINUTE);
  this.bail(true);
  const lab = useLab("test-accidents-swarm");
  const project = new Project(lab);
  const swarm = new LiveSwarm(project);
  const list = (names, more) => swarm.list(Object.fromEntries([...names].map((name) => [name, HOSTS[name]])), {}, more);
  const up = async (names, more) => (list(names, more), (await swarm.up()).output);
  const processes = (names) => Promise.all([...names].map((name) => swarm.processes(name)));

  before(async function () {
    this.timeout(50 * MINUTE);
    await project.boot({ hosts: HOSTS });
    await project.init();
    await up("abe");
    await project.exportState("older.json");
  });
  after(() => project.remove());

  it("fails for --target on a new host, and on a deleted line", async () => {
    list("abec");
    assert.match(
      (await project.fail("up", "--target", "**-c", "--target", "**-c-host-key")).output,
      /this run leaves it out/,
    );
    await up("abecd");
    const before = await processes("c");
    list("abed");
    assert.match((await project.fail("up", "--target", "**-c")).output, /this run leaves it out/);
    assert.deepEqual(await processes("c"), before);
  });

  it("resets a host with a login of its own when its line goes", async () => {
    await up("abec");
    await swarm.assertReset("d");
  });

  it("takes an older state while a newer member is off", async () => {
    await project.importState("older.json");
    await lab.run(["off", "c"]);
    assert.match(await up("abec"), /c .*stays in the Swarm/);
    await lab.run(["on", "c"]);
  });

  it("resets a host that an older state has forgotten", async () => {
    await project.importState("older.json");
    assert.match(await up("abe"), /Plan for the Swarm: reset c/);
    await swarm.assertReset("c");
    await eventually(() => swarm.assertHealthy(), 60);
  });

  it("drops no etcd member and resets no host whose line goes after the roster was lost", async () => {
    await up("abec");
    const before = await processes("bce");
    const curl = "cd /etc/muster/swarm/etcd && curl -fsS --cacert ca.pem --cert cert.pem --key key.pem";
    await lab.on("a", `${curl} -X DELETE 'https://${HOSTS.a.address}:2379/v2/keys/muster/swarm?recursive=true'`);
    list("a", { adopt: true });
    assert.match(
      (await project.fail("up")).output,
      /198\.51\.100\.11\): would be left running, but the Swarm's etcd cannot keep/,
    );
    assert.match(await up("abe", { adopt: true }), /Muster leaves it alone[^]*c .*left running/);
    assert.deepEqual(await processes("bce"), before);
  });

  it("keeps its state when a destroy reaches no host, and then resets a host that the state forgot", async () => {
    await up("abec");
    await project.importState("older.json");
    const ssh = (verb) => Promise.all(["a", "b", "e"].map((name) => lab.on(name, `systemctl ${verb} ssh`)));
    await ssh("stop");
    assert.match((await project.fail("destroy")).output, /No host of the cluster was reached[^]*MUSTER_FORCE=1/);
    assert.ok((await project.resourceNames()).includes("cluster-swarm-authorities"));
    await ssh("start");
    await project.succeed("destroy");
    for (const name of "abce") await swarm.assertReset(name);
  });
});
