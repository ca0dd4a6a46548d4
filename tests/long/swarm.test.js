// A Swarm grows, meets faults and shrinks. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { setTimeout: sleep } = require("node:timers/promises");
const { host, LiveSwarm } = require("../lab/swarm-support");
const { eventually, MINUTE, useLab } = require("../support/lab");
const { Project } = require("../support/project");

const SMALL = { a: host(2, "etcd", "manager"), b: host(21, "node"), c: host(22, "node"), d: host(23, "node") };
const LARGE = { ...SMALL, b: host(21, "etcd", "manager", "node"), c: host(22, "etcd", "node") };
const MANAGERS = ["tcp://198.51.100.2:2376", "tcp://198.51.100.21:2376"];

describe("a classic Swarm over time", function () {
  this.timeout(5 * MINUTE);
  this.bail(true);
  const lab = useLab("test-swarm-long");
  const project = new Project(lab);
  const swarm = new LiveSwarm(project);

  const askEtcd = async (name, path, ...options) => {
    const url = `https://${LARGE[name].address}:2379/v2/${path}`;
    const curl = "cd /etc/muster/swarm/etcd && curl -fsS --cacert ca.pem --cert cert.pem --key key.pem";
    return JSON.parse(await lab.on(name, `${curl} ${options.join(" ")} ${url}`));
  };
  const members = async (name) => (await askEtcd(name, "members")).members.map((member) => member.name).sort();
  const engineId = (name) => lab.on(name, "docker info -f '{{.ID}}'");
  async function assertOnePrimaryAndAllNodes() {
    const infos = await Promise.all(MANAGERS.map((manager) => swarm.dockerAt(manager, "info")));
    assert.deepEqual(infos.map((info) => /Role: (\w+)/.exec(info)[1]).sort(), ["primary", "replica"]);
    for (const manager of MANAGERS) await swarm.assertHealthy(manager);
  }
  async function assertFinding(pattern) {
    const { code, output } = await swarm.doctor();
    assert.equal(code, 1, output);
    assert.match(output, pattern);
  }

  before(async () => {
    await project.boot({ hosts: SMALL });
    swarm.list(SMALL);
    await project.init();
  });
  after(() => project.remove());

  it("takes in hosts that were cloned with one engine ID", async () => {
    const key = await lab.on("c", "systemctl start docker && cat /etc/docker/key.json");
    await lab.on("d", "mkdir -p /etc/docker && cat >/etc/docker/key.json", key);
    await swarm.up();
    assert.equal(await engineId("c"), await engineId("d"));
    await swarm.assertHealthy();
    assert.deepEqual(await swarm.ports("a"), [2376, 2379, 2380, 4001]);
  });

  it("is examined with its containers' own certificates, as one built by hand would be", async () => {
    await lab.on("a", "mv /etc/muster/swarm /etc/by-hand");
    const { code, output } = await swarm.doctor();
    await lab.on("a", "mv /etc/by-hand /etc/muster/swarm");
    assert.equal(code, 0, output);
  });

  it("grows to three etcd members and two managers, keeping etcd's keys and restarting no engine", async () => {
    await askEtcd("a", "keys/owners", "-X PUT -d value=kept");
    const engines = () =>
      Promise.all(Object.keys(SMALL).map((name) => lab.on(name, "systemctl show -p MainPID docker")));
    const before = await engines();
    swarm.list(LARGE);
    await swarm.up();
    assert.deepEqual(await members("c"), ["etcd0", "etcd0-b", "etcd0-c"]);
    assert.equal((await askEtcd("c", "keys/owners")).node.value, "kept");
    await assertOnePrimaryAndAllNodes();
    assert.deepEqual(await engines(), before);
  });

  it("gets a primary and all nodes back after etcd has stopped for a minute", async () => {
    const etcd = (verb) => Promise.all(["a", "b", "c"].map((name) => lab.on(name, `docker ${verb} muster-swarm-etcd`)));
    await etcd("stop");
    await Promise.all([assertFinding(/b .*etcd container "muster-swarm-etcd" has died/), sleep(MINUTE)]);
    await etcd("start");
    await eventually(async () => {
      const { code, output } = await swarm.doctor();
      assert.equal(code, 0, output);
      await assertOnePrimaryAndAllNodes();
    });
  });

  it("names a join container that died and a changed engine ID, and repairs both", async () => {
    await lab.on("d", "rm /etc/docker/key.json && systemctl restart docker && docker stop muster-swarm-join");
    await assertFinding(/d .*engine ID has changed[^]*d .*join container "muster-swarm-join" has died/);
    await eventually(async () => assert.equal((await swarm.nodes())["198.51.100.23"], undefined));
    await swarm.up();
    await assertOnePrimaryAndAllNodes();
    assert.ok((await swarm.docker("info")).includes(await engineId("d")));
  });

  it("warns of a member that is off, and refuses once the quorum is gone", async () => {
    await lab.run(["off", "c"]);
    const { output, changes } = await swarm.up();
    assert.match(output, /warning: c \(198.51.100.22\): unreachable.*stays in the Swarm/);
    assert.deepEqual(changes, []);
    await lab.run(["off", "b"]);
    assert.match((await project.fail("preview")).output, /b \(198.51.100.21\): unreachable.*needs it for a quorum/);
    await lab.run(["on", "b"]);
    await eventually(() => askEtcd("a", "keys/owners?quorum=true", "-m 3"));
  });

  it("replaces the etcd member of a host that was reinstalled", async () => {
    await lab.run(["wipe", "c"]);
    await swarm.up();
    assert.deepEqual(await members("c"), ["etcd0", "etcd0-b", "etcd0-c"]);
    await assertOnePrimaryAndAllNodes();
  });

  it("refuses a new name for a member, and a change of swarm.tls", async () => {
    const { d, ...others } = LARGE;
    swarm.list({ ...others, renamed: d }, { tls: false });
    const { output } = await project.fail("preview");
    assert.match(output, /renamed \(198.51.100.23\): it is in the Swarm as d/);
    assert.match(output, /built with swarm.tls: true, which cannot become false/);
  });

  it("shrinks to one member and one manager, by a deleted line and a lost role", async () => {
    swarm.list({ b: LARGE.b, c: SMALL.c, d: SMALL.d });
    await swarm.up();
    assert.equal(swarm.endpoint, MANAGERS[1]);
    assert.deepEqual(await members("b"), ["etcd0-b"]);
    await swarm.assertHealthy();
    await swarm.assertReset("a");
    assert.deepEqual(await swarm.ports("c"), [2375]);
    assert.deepEqual((await swarm.up()).changes, []);
  });

  it("moves its only etcd member to another host", async () => {
    swarm.list({ b: host(21, "manager", "node"), c: SMALL.c, d: host(23, "etcd", "node") });
    await swarm.up();
    assert.deepEqual(await members("d"), ["etcd0-d"]);
    assert.equal((await askEtcd("d", "keys/owners")).node.value, "kept");
    await swarm.assertHealthy();
  });

  it("is taken over by another stack only with adopt, and then spared by the first one's destroy", async () => {
    const heir = new LiveSwarm(new Project(lab, "heir"));
    heir.list(swarm.hosts);
    await heir.project.init();
    assert.match((await heir.project.fail("up")).output, /in the Swarm of the stack muster\/test/);
    heir.list(swarm.hosts, {}, { adopt: true });
    await heir.up();
    await project.succeed("destroy");
    await heir.assertHealthy();
    heir.project.remove();
  });
});
