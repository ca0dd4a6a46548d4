// A Swarm grows, meets faults and shrinks. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { setTimeout: sleep } = require("node:timers/promises");
const { findProgram } = require("../../../lab/processes");
const { host, LiveSwarm, WEB } = require("../../lab/swarm-support");
const { eventually, MINUTE, useLab } = require("../../support/lab");
const { Project } = require("../../support/project");

const SMALL = { a: host(2, "etcd", "manager"), b: host(21, "node"), c: host(22, "node"), d: host(23, "node") };
const LARGE = { ...SMALL, b: host(21, "etcd", "manager", "node"), c: host(22, "etcd", "node") };
const MANAGERS = ["tcp://198.51.100.2:2376", "tcp://198.51.100.21:2376"];

// Neither the lab's stand-in for Swarm nor any of its own programs can run swarm.containers.
const TOOLS = process.env.MUSTER_LAB_TOOLS;
const RUNS_CONTAINERS = !!TOOLS && ["swarm", "pulumi-resource-docker"].every((name) => findProgram(name, [TOOLS]));
const withContainers = RUNS_CONTAINERS ? it : it.skip;
const web = (port) => ({ image: WEB, env: { WORD: "a secret" }, ports: [`${port}:80`], constraints: ["zone==d"] });
const SETTINGS = RUNS_CONTAINERS ? { containers: { web: web(8081) } } : {};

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
  const webState = () => lab.on("d", "docker inspect -f '{{.Id}} {{.State.Status}}' web");
  const page = (port) =>
    project.exec("curl", "-fsS", "--retry", "3", "--retry-all-errors", `http://198.51.100.23:${port}/`);
  const authorities = (name) => lab.on(name, "cat /etc/muster/swarm/*/ca.pem");
  let firstWeb;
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
    // The engine's own log settings come back from the provider as the container's.
    await lab.on("d", "cat >/etc/docker/daemon.json", `{"labels": ["zone=d"], "log-opts": {"max-size": "1m"}}`);
    swarm.list(SMALL, RUNS_CONTAINERS ? { containers: { web: web(8080) } } : {});
    assert.match((await project.succeed("preview")).output, /Plan for the Swarm: join a, b, c, d/);
    await swarm.up();
    assert.equal(await engineId("c"), await engineId("d"));
    await swarm.assertHealthy();
    assert.deepEqual(await swarm.ports("a"), [2376, 2379, 2380, 4001]);
  });

  withContainers("runs a container where its constraint says, and replaces it for a new port", async () => {
    assert.equal(await page(8080), (await webState()).slice(0, 12));
    assert.equal(await lab.on("d", "docker exec web sh -c 'echo $WORD'"), "a secret");
    swarm.list(SMALL, SETTINGS);
    // An operator's own Docker settings must not lead the provider elsewhere.
    const own = ["DOCKER_CONTEXT=absent", `DOCKER_CERT_PATH=${project.folder}`];
    const output = await project.exec("env", ...own, "pulumi", "up", "-y", "-f", "--diff", "--non-interactive");
    firstWeb = await webState();
    assert.equal(await page(8081), firstWeb.slice(0, 12));
    assert.doesNotMatch(
      output + project.transcript + (await project.pulumi("stack", "export")),
      /a secret|PRIVATE KEY/,
    );
  });

  withContainers("names, with no long delay, the engines that cannot pull a container's image", async function () {
    this.timeout(40_000);
    swarm.list(SMALL, { containers: { ...SETTINGS.containers, typo: { image: "registry.lab/absent" } } });
    const { output, changes } = await project.fail("up");
    assert.match(output, /b \(198.51.100.21\): cannot pull registry.lab\/absent/);
    assert.deepEqual(changes, ["update cluster-swarm-roll-call"]);
    swarm.list(SMALL, SETTINGS);
  });

  withContainers("fails for a new container that does not stay up, and afterwards warns of it", async () => {
    const crash = { image: WEB, command: ["/bin/sh", "-c", "sleep 2; echo no database; exit 3"] };
    swarm.list(SMALL, { containers: { ...SETTINGS.containers, crash } });
    const fault = /swarm\.containers\.crash: does not stay up on .*its last output: "no database"/;
    assert.match((await project.fail("up")).output, fault);
    assert.match((await swarm.up()).output, fault);
    const { code, output } = await lab.muster(["lab", "exec", "--", "muster", "status"], { cwd: project.folder });
    assert.deepEqual([code, fault.test(output)], [1, true], output);
    swarm.list(SMALL, SETTINGS);
    await swarm.up();
  });

  it("renews certificates with 30 days left, one host at a time, and logs in to no other node", async () => {
    await swarm.ageCertificates(["c", "d"], 30);
    await eventually(() => swarm.assertHealthy());
    const observe = () =>
      Promise.all([lab.logins(["b"]), swarm.processes("a"), swarm.processes("b"), authorities("c")]);
    const before = await observe();
    assert.match((await swarm.up()).output, /Plan for the Swarm: renew the certificates of c, d$/m);
    await swarm.assertHealthy();
    assert.deepEqual(await observe(), before);
    const cEnded = Date.parse(await lab.on("c", "docker inspect -f '{{.State.StartedAt}}' muster-swarm-join"));
    const dBegan = 1000 * (await lab.on("d", "stat -c %.3Y /etc/muster/swarm/etcd/cert.pem"));
    assert.ok(cEnded < dBegan, `${cEnded} < ${dBegan}`);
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
    swarm.list(LARGE, SETTINGS);
    assert.doesNotMatch((await swarm.up()).output, /renew/);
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

  it("names certificates that have all expired, and renews them under the same CAs", async () => {
    const before = [swarm.credentials, await authorities("b")];
    await swarm.ageCertificates(Object.keys(LARGE), -0.5);
    await assertFinding(/4 problems[^]*a .*its certificates expired on .*Run pulumi up/);
    await swarm.up();
    await assertOnePrimaryAndAllNodes();
    assert.deepEqual(await members("c"), ["etcd0", "etcd0-b", "etcd0-c"]);
    assert.deepEqual([swarm.credentials, await authorities("b")], before);
  });

  it("warns of a member that is off, and changes nothing", async () => {
    await lab.run(["off", "c"]);
    const { output, changes } = await swarm.up();
    assert.match(output, /warning: c \(198.51.100.22\): unreachable.*stays in the Swarm/);
    assert.deepEqual(changes, []);
  });

  it("names a join container that died and a changed engine ID", async () => {
    await lab.on("d", "rm /etc/docker/key.json && systemctl restart docker && docker stop muster-swarm-join");
    await assertFinding(/d .*engine ID has changed[^]*d .*join container "muster-swarm-join" has died/);
  });

  it("refuses a run once etcd's quorum is gone", async () => {
    await lab.run(["off", "b"]);
    assert.match((await project.fail("preview")).output, /b \(198.51.100.21\): unreachable.*needs it for a quorum/);
    await lab.run(["on", "b"]);
    await eventually(() => askEtcd("a", "keys/owners?quorum=true", "-m 3"));
  });

  it("repairs that node, and replaces the etcd member of a host that was reinstalled", async () => {
    await lab.run(["wipe", "c"]);
    await eventually(async () => assert.equal((await swarm.nodes())["198.51.100.23"], undefined));
    await swarm.up();
    assert.deepEqual(await members("c"), ["etcd0", "etcd0-b", "etcd0-c"]);
    await assertOnePrimaryAndAllNodes();
    assert.ok((await swarm.docker("info")).includes(await engineId("d")));
  });

  it("refuses a new name for a member, and a change of swarm.tls", async () => {
    const { d, ...others } = LARGE;
    swarm.list({ ...others, renamed: d }, { tls: false });
    const { output } = await project.fail("preview");
    assert.match(output, /renamed \(198.51.100.23\): it joined as d/);
    assert.match(output, /built with swarm.tls: true, which cannot become false/);
  });

  it("shrinks to one member and one manager, by a deleted line and a lost role", async () => {
    swarm.list({ b: LARGE.b, c: SMALL.c, d: SMALL.d }, SETTINGS);
    await swarm.up();
    assert.equal(swarm.endpoint, MANAGERS[1]);
    assert.deepEqual(await members("b"), ["etcd0-b"]);
    await swarm.assertHealthy();
    await swarm.assertReset("a");
    assert.deepEqual(await swarm.ports("c"), [2375]);
    assert.deepEqual((await project.succeed("preview")).changes, []);
  });

  it("refuses a list that has lost its way to etcd", async () => {
    swarm.list({ a: host(2, "etcd", "manager", "node") });
    assert.match(
      (await project.fail("preview")).output,
      /b: no listed host knows of the Swarm's etcd.*allowMassRemoval/,
    );
  });

  it("moves its only etcd member to another host", async () => {
    const c = { ...SMALL.c, retain: false };
    swarm.list({ b: host(21, "manager", "node"), c, d: host(23, "etcd", "node") }, SETTINGS, { retain: true });
    await swarm.up();
    assert.deepEqual(await members("d"), ["etcd0-d"]);
    assert.equal((await askEtcd("d", "keys/owners")).node.value, "kept");
    await swarm.assertHealthy();
  });

  withContainers("has kept its container through all that", async () => {
    assert.equal(await webState(), firstWeb);
  });

  it("leaves its retained hosts running when it is destroyed", async () => {
    const observe = () => Promise.all(["b", "d"].map((name) => swarm.processes(name)));
    const before = await observe();
    await project.succeed("destroy");
    await swarm.assertReset("c");
    assert.deepEqual(await observe(), before);
  });

  it("is taken back only with adopt, keeping etcd's keys", async () => {
    const { b, d } = swarm.hosts;
    swarm.list({ b, d });
    assert.match((await project.fail("preview")).output, /b .*If the state was lost.*adopt: true/);
    swarm.list({ b, d }, {}, { adopt: true });
    await swarm.up();
    await swarm.assertHealthy();
    assert.equal((await askEtcd("d", "keys/owners")).node.value, "kept");
  });
});
