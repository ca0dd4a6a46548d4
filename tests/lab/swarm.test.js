// Two Swarms on the same hosts, one after the other. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { eventually, MINUTE, useLab } = require("../support/lab");
const { Project } = require("../support/project");
const { ETCD, host, LiveSwarm, LOGS, SWARM, WEB } = require("./swarm-support");

// .10 is a prefix of the other addresses.
const THREE = { node1: host(100, "etcd", "node"), node2: host(101, "manager", "node"), node3: host(102, "node") };
const FOUR = { ...THREE, node4: host(10, "node") };
const NAMES = Object.keys(THREE);

describe("a classic Swarm", function () {
  this.timeout(4 * MINUTE);
  this.bail(true);
  const lab = useLab("test-swarm");
  const project = new Project(lab);
  const swarm = new LiveSwarm(project);
  const onAll = (command) => Promise.all(NAMES.map((name) => lab.on(name, command)));

  before(async () => {
    await project.boot({ hosts: THREE });
    swarm.list(THREE, { tls: false });
    await project.init();
  });
  after(() => project.remove());

  describe("built by hand, in plain HTTP", () => {
    const REJECT = "INPUT -p tcp --dport 2375 -j REJECT --reject-with icmp-host-prohibited";
    const CONFIGS = {
      node1: `{\n  "insecure-registries": ["registry.lab"],\n  "labels": ["owner=ann"]\n}\n`,
      node2: `{"insecure-registries": ["registry.lab"]}`,
      node3: `{"insecure-registries": ["registry.lab"]}`,
    };
    const FIREWALL = /node3 \(198.51.100.102\): a firewall rejects .* from node2 \(198.51.100.101\) .* port 2375/;

    before(async () => {
      const build = async (name, listens, ...containers) => {
        await lab.on(name, "mkdir -p /etc/docker && cat >/etc/docker/daemon.json", CONFIGS[name]);
        if (listens) await lab.on(name, `echo 'DOCKER_OPTS="-H tcp://0.0.0.0:2375"' >>/etc/default/docker`);
        const join = `--name join ${SWARM} join --addr=${THREE[name].address}:2375 --heartbeat=2s etcd://198.51.100.100:2379/swarm`;
        await lab.on(name, "systemctl enable --now docker");
        for (const each of [...containers, join]) await lab.on(name, `docker run -d --restart always ${each}`);
      };
      const etcd =
        `--name etcd -p 2379:2379 -p 2380:2380 -p 4001:4001 ${ETCD} etcd --name etcd0 --enable-v2 ` +
        "--listen-client-urls http://0.0.0.0:2379,http://0.0.0.0:4001 --advertise-client-urls http://198.51.100.100:2379";
      await Promise.all([
        build("node1", false, etcd),
        build("node2", true, `--name manage -p 2376:2375 ${SWARM} manage -H :2375 etcd://198.51.100.101:2379/swarm`),
        build("node3", true),
      ]);
      await lab.on("node1", `docker run -d --name owners ${LOGS}`);
      await lab.on("node3", `iptables -I ${REJECT}`);
    });

    it("has each cause named by muster doctor, which changes nothing", async () => {
      const before = await Promise.all(NAMES.map((name) => swarm.processes(name)));
      const { code, output } = await swarm.doctor();
      assert.equal(code, 1, output);
      assert.match(output, /node1 .*: Docker has no listener on 198.51.100.100:2375.*-H tcp:\/\/198.51.100.100:2375/);
      assert.match(output, /node2 .*"manage" uses the wrong etcd, etcd:\/\/198.51.100.101:2379\/swarm.* is on node1/);
      assert.match(output, FIREWALL);
      assert.match(output, /3 problems/);
      assert.deepEqual(await Promise.all(NAMES.map((name) => swarm.processes(name))), before);
      assert.deepEqual(await onAll("ls /var/lib/muster 2>/dev/null || true"), ["", "", ""]);
    });

    it("is refused without adopt, and for the firewall", async () => {
      const { output } = await project.fail("up");
      assert.match(output, /node1 .*did not build \((etcd, join|join, etcd)\)\. Set adopt: true/);
      assert.match(output, FIREWALL);
      swarm.list(THREE, { tls: false }, { adopt: true });
      assert.match((await project.fail("up")).output, FIREWALL);
      assert.deepEqual(await onAll("ls /var/lib/muster 2>/dev/null || true"), ["", "", ""]);
    });

    it("warns in the preview of the restart and of the open port", async () => {
      await lab.on("node3", `iptables -D ${REJECT}`);
      const { output } = await project.succeed("preview");
      assert.match(output, /node1 .*Docker will be restarted.*\(owners\)/);
      assert.doesNotMatch(output, /node[23] .*Docker will be restarted/);
      assert.match(output, /swarm.tls is false/);
      assert.match(output, /Plan for the Swarm: join node1, node2, node3/);
    });

    it("is adopted, and ends with 3 Healthy nodes that pull and run", async () => {
      await swarm.up();
      assert.equal(swarm.endpoint, "tcp://198.51.100.101:2376");
      assert.equal(swarm.credentials, undefined);
      await swarm.assertHealthy();
      await swarm.assertWorks();
      const { code, output } = await swarm.doctor();
      assert.equal(code, 0, output);
      assert.match(await lab.on("node1", "docker info -f '{{.Labels}}'; docker ps"), /owner=ann[^]*owners/);
      assert.match(await project.exec("curl", "-s", "http://198.51.100.100:4001/v2/members"), /"name":"etcd0"/);
    });

    it("is protected, and once that is lifted is destroyed, leaving all that is the owner's", async () => {
      const { output, changes } = await project.fail("destroy");
      assert.match(output, /protected/);
      assert.deepEqual(changes, ["delete cluster-swarm-protection"]);
      swarm.list(THREE, { tls: false }, { protect: false });
      await project.succeed("up");
      await project.succeed("destroy");
      for (const name of NAMES) {
        await swarm.assertReset(name);
        assert.equal(await lab.on(name, "cat /etc/docker/daemon.json"), CONFIGS[name].trim());
      }
      assert.deepEqual(await Promise.all(NAMES.map((name) => swarm.ports(name))), [[], [2375], [2375]]);
      assert.equal(await lab.on("node1", "docker ps --format '{{.Names}}'"), "owners");
      assert.match(await lab.on("node1", "docker ps -a --format '{{.Names}}'"), /^etcd$/m);
    });

    it("has an etcd without the v2 API named by muster doctor", async () => {
      const urls = "--listen-client-urls http://0.0.0.0:2379 --advertise-client-urls http://198.51.100.100:2379";
      await lab.on("node1", `docker run -d --network host ${ETCD} etcd ${urls}`);
      await eventually(async () => assert.match((await swarm.doctor()).output, /node1 .*has no v2 API/), 30);
    });
  });

  describe("with mutual TLS", () => {
    const SETTINGS = { images: [LOGS] };
    const CONFIG = `{"hosts": ["unix:///var/run/docker.sock"], "insecure-registries": [], "debug": false}`;

    before(async () => {
      await lab.run(["wipe", ...NAMES]);
      // This owner names the sockets in daemon.json, where a flag would clash with them.
      await lab.on("node3", "mkdir -p /etc/docker && cat >/etc/docker/daemon.json", CONFIG);
      const unit = "[Service]\nExecStart=\nExecStart=/usr/sbin/dockerd \\\n  --label zone=b\n";
      await lab.on("node3", "cd /etc/systemd/system; mkdir docker.service.d; cat >docker.service.d/owner.conf", unit);
      await lab.on("node3", "systemctl daemon-reload");
    });

    it("has 3 Healthy nodes that pull and run", async () => {
      swarm.list(THREE, SETTINGS);
      await swarm.up();
      await swarm.assertHealthy();
      await swarm.assertPulled(LOGS);
      await swarm.assertWorks();
      assert.equal(await lab.on("node3", "docker info -f '{{.Labels}}'"), "[zone=b]");
    });

    it("refuses a client with no certificate at the engine, the manager and etcd", async () => {
      const withKey = ["--cert", "cert.pem", "--key", "key.pem"];
      for (const address of ["198.51.100.102:2375", "198.51.100.101:2376"]) {
        await project.exec("curl", "-fsS", "--cacert", "ca.pem", ...withKey, `https://${address}/version`);
      }
      for (const address of ["102:2375", "101:2376", "100:2379", "100:2380", "100:4001"]) {
        const url = `198.51.100.${address}/version`;
        // Under TLS 1.3 the refusal comes after the handshake, and curl words it in many ways.
        const { stdout, output } = await swarm.attempt(
          "curl",
          "-fsSk",
          "--tls-max",
          "1.2",
          `https://${url}`,
          `http://${url}`,
        );
        assert.equal(stdout, "");
        assert.match(output, /alert (bad certificate|handshake failure)/);
      }
    });

    it("is shown by muster status", async () => {
      const table = await project.exec("muster", "status");
      assert.match(table, /^node1 +198.51.100.100 +Healthy +healthy +729 +-$/m);
      assert.match(table, /^node3 +198.51.100.102 +Healthy +- +729 +-$/m);
    });

    it("changes nothing in a second run, and shows no key", async () => {
      assert.deepEqual((await swarm.up()).changes, []);
      const state = await project.pulumi("stack", "export");
      for (const text of [state, project.transcript]) assert.doesNotMatch(text, /PRIVATE KEY/);
    });

    it("resets no host and replaces no CA for --replace", async () => {
      const observe = () => Promise.all(NAMES.map((name) => swarm.processes(name)));
      const before = await observe();
      assert.match((await project.succeed("up", "--replace", "**swarm-*-node*")).output, /node1 .*left running/);
      assert.match((await project.fail("up", "--replace", "**authorities")).output, /go only with the whole cluster/);
      assert.deepEqual((await swarm.up()).changes, []);
      await swarm.assertHealthy();
      assert.deepEqual(await observe(), before);
    });

    it("fails for a new host whose firewall poses as a closed port, and names both hosts", async () => {
      await project.boot({ hosts: FOUR }, "--blank");
      await lab.on("node4", "apt-get -qq update && apt-get -qq install iptables iproute2 >/dev/null");
      await lab.on("node4", "iptables -I INPUT -p tcp -s 198.51.100.101 --dport 2375 -j REJECT");
      swarm.list(FOUR, { ...SETTINGS, timeouts: { ready: 10 } });
      const { output } = await project.fail("up");
      assert.match(output, /node4 \(198.51.100.10\): a firewall rejects .* from node2 \(198.51.100.101\) .* port 2375/);
      assert.notEqual((await swarm.nodes())["198.51.100.10"], "Healthy");
    });

    it("adds that host, with Docker and the images, and touches no other engine", async () => {
      await lab.on("node4", "iptables -F INPUT");
      const observe = () => Promise.all([lab.logins(["node3"]), ...NAMES.map((name) => swarm.processes(name))]);
      const before = await observe();
      swarm.list(FOUR, SETTINGS);
      await swarm.up();
      await swarm.assertHealthy();
      await swarm.assertPulled(LOGS, ["node4"]);
      assert.deepEqual(await observe(), before);
    });

    it("names the engine whose pull fails", async () => {
      await lab.on("node4", "iptables -I OUTPUT -p tcp -d 198.51.100.1 --dport 80 -j REJECT");
      swarm.list(FOUR, { images: [LOGS, WEB] });
      const { output } = await project.fail("up");
      assert.match(output, /node4 \(198.51.100.10\): cannot pull registry.lab\/k8s\/music:v3: .*refused/);
      assert.doesNotMatch(output, /node[123] .*cannot pull|serializing/);
    });

    it("removes a host whose line is deleted", async () => {
      swarm.list(THREE, SETTINGS);
      await swarm.up();
      await eventually(() => swarm.assertHealthy(), 20);
      await swarm.assertReset("node4");
      assert.deepEqual(await swarm.ports("node4"), []);
    });

    it("comes back by itself when all hosts reboot", async () => {
      await lab.run(["off", ...NAMES]);
      await lab.run(["on", ...NAMES]);
      await eventually(() => swarm.assertHealthy());
      assert.deepEqual((await swarm.up()).changes, []);
    });

    it("is destroyed, and keeps what the owner has added to daemon.json since", async () => {
      await lab.on("node3", `sed -i 's/"debug": false/"debug": true/' /etc/docker/daemon.json`);
      await project.succeed("destroy");
      for (const name of NAMES) {
        await swarm.assertReset(name);
        assert.deepEqual(await swarm.ports(name), []);
      }
      assert.equal(await lab.on("node3", "cat /etc/docker/daemon.json"), CONFIG.replace("false", "true"));
    });
  });
});
