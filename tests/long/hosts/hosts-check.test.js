// Hosts as they really are, before there is a cluster: what is refused, and how they are reached.
const assert = require("node:assert/strict");
const { setUpFaults } = require("../../support/lab/faults");
const { MINUTE, useLab } = require("../../support/lab");
const { daemonSet, manifest } = require("../../support/lab/objects");
const { Project } = require("../../support/project");
const { controlPlane, worker } = require("../../support/world");

const HOSTS = {
  m1: controlPlane(11),
  m2: controlPlane(12),
  m3: controlPlane(13),
  late: worker(14),
  guarded: worker(15),
  full: worker(16),
  twin1: worker(17),
  twin2: worker(18),
  routed: worker(19),
  old: worker(20),
  wrong: worker(21, { ssh: { user: "ops", sudoPassword: "not-the-password" } }),
  tty: worker(22, { ssh: { user: "ops" } }),
};
const BASTION = worker(9, { ssh: { port: 2222 } });

/** A program that runs one step on every host at once, through the command provider. */
const STEPS = `import { readHostList } from "./config/load";
import { Step } from "./components/runtime/step";
for (const host of readHostList("hosts.yaml").hosts) {
  new Step(host.name, { host, title: ["touch"], needed: true, script: { file: "touch.sh", deadline: 60 } }, {});
}`;

describe("hosts that are not yet nodes", function () {
  this.timeout(5 * MINUTE);
  const lab = useLab("test-hosts-check");
  const project = new Project(lab);
  const check = (...flags) =>
    lab.muster(["lab", "exec", "--", "muster", "check", "hosts.yaml", "--hosts", ...flags], { cwd: project.folder });

  before(async function () {
    this.timeout(50 * MINUTE);
    await project.boot({ hosts: { ...HOSTS, bastion: BASTION } });
    await project.init();
  });
  after(() => project.remove());

  describe("behind a bastion with MaxStartups 3", () => {
    const ssh = { bastion: { address: BASTION.address, port: 2222, user: "root" } };
    const names = Object.keys(HOSTS);
    before(() => setUpFaults(lab, { bastion: "sshd_option 'MaxStartups 3'" }));

    it("are all checked, and pass", async () => {
      project.write("hosts.yaml", { ssh, hosts: HOSTS });
      const { code, output } = await check();
      assert.equal(code, 0, output);
      const from = `journalctl -t sshd -o cat | grep Accepted | grep -o 'from [0-9.]*' | sort -u`;
      const sources = await Promise.all(names.map((name) => lab.on(name, from)));
      assert.deepEqual(new Set(sources), new Set([`from ${BASTION.address}`]));
    });

    it("all get a step that runs on every one at once", async () => {
      const steps = new Project(lab, "steps");
      try {
        steps.write("hosts.yaml", { ssh, hosts: HOSTS });
        steps.write("touch.sh", "touch /run/touched\n");
        steps.write("index.ts", STEPS.replace("./config/load", require.resolve("../../../config/load")));
        await steps.pulumi("stack", "init", "steps");
        await steps.succeed("up", "--parallel", "12");
        await Promise.all(names.map((name) => lab.on(name, "test -f /run/touched")));
        assert.match(await lab.on("bastion", "journalctl -t sshd -o cat"), /MaxStartups/);
      } finally {
        steps.remove();
      }
    });

    it("are refused if manifests need an API that is out of reach, with the way to forward it", async () => {
      await lab.on("m1", "iptables -A INPUT -s 198.51.100.1 -j DROP");
      project.write("web.yaml", manifest(daemonSet("web")));
      project.write("hosts.yaml", { ssh, hosts: { m1: HOSTS.m1 }, kubernetes: { manifests: ["web.yaml"] } });
      const { output } = await project.fail("preview").finally(() => lab.on("m1", "iptables -F INPUT"));
      assert.match(output, /muster:kubernetes\.apiAddress 127\.0\.0\.1:6443\s+muster tunnel/);
    });
  });

  describe("with an RSA host key, given or their only one", () => {
    it("are refused, since the command provider cannot check it", async () => {
      const hostKey = await lab.on("m1", "cat /etc/ssh/ssh_host_rsa_key.pub");
      await setUpFaults(lab, { bastion: "sshd_option 'HostKey /etc/ssh/ssh_host_rsa_key'" });
      project.write("hosts.yaml", { hosts: { m1: { ...HOSTS.m1, ssh: { hostKey } }, bastion: BASTION } });
      const { code, output } = await check();
      assert.equal(code, 1, output);
      assert.match(output, /m1 .*only with SHA-1.*\n.*hostKey' 'ssh-ed25519 /);
      assert.match(output, /bastion .*no host key that Pulumi can check/);
    });
  });

  describe("with faults", () => {
    const sameId = "echo 0123456789abcdef0123456789abcdef >/etc/machine-id; product_uuid";
    const REFUSALS = {
      "a clock that is an hour off": /^late .*clock is (359\d|360\d) s ahead of m1's/,
      "SELinux, naming the opt-in": /^guarded .*SELinux is enforcing.*system\.permissiveSelinux/,
      "firewalld, naming the opt-in": /^guarded .*firewalld is running.*system\.openFirewall/,
      "50 MB free in /var/lib": /^full .*\/var\/lib has 50 MiB free and needs 2048/,
      "50 MB free in /opt": /^full .*\/opt has 50 MiB free and needs 512/,
      "noexec on /opt": /^full .*\/opt is mounted noexec/,
      "SELinux that enforces from the next boot": /^twin1 .*SELinux is enforcing, now or from the next boot/,
      "firewalld that starts at the next boot": /^twin1 .*firewalld is stopped, but starts at the next boot/,
      "a missing kernel module": /^old .*lacks the module br_netfilter/,
      "a shared machine ID": /^twin2 .*machine ID of twin1/,
      "a shared product_uuid": /^twin2 .*product_uuid of twin1.*system\.allowSharedUuid/,
      "a route in the pod range": /^routed .*route 10\.244\.7\.0\/24 on eth0 overlaps .*podsCidr 10\.244\.0\.0\/16/,
      "a route in the service range": /^routed .*route 10\.100\.0\.0\/16 on eth0 overlaps .*10\.96\.0\.0\/12/,
      "a taken port": /^routed .*listens on TCP port 10250/,
      "an old system": /^old .*runs debian 9, which is too old\. Upgrade it to 11/,
      "an old kernel": /^old .*kernel 4\.9\.0-19-amd64 is too old/,
      "a wrong sudo password": /^wrong .*sudo rejects the password of ops/,
      requiretty: /^tty .*sudoers has requiretty/,
      "a dropped port 2380": /^m3 .*from m1 \(.*\), m2 \(.*\) to 198\.51\.100\.13 TCP port 2380 are dropped/,
      "a rejected port 10250": /^late .*from m2 \([\d.]+\) to 198\.51\.100\.14 TCP port 10250 are rejected/,
    };
    let errors;

    before(async () => {
      const reject = "-s 198.51.100.12 -p tcp --dport 10250 -j REJECT --reject-with icmp-host-prohibited";
      await setUpFaults(lab, {
        m3: "iptables -A INPUT -p tcp --dport 2380 -j DROP",
        late: `clock_an_hour_ahead; iptables -A INPUT ${reject}`,
        guarded: "selinux; firewalld",
        full: "small_disk",
        twin1: `${sameId}; guards_paused`,
        twin2: sameId,
        routed: `ip route add 10.244.7.0/24 dev eth0; ip route add 10.100.0.0/16 dev eth0
          systemd-run --quiet socat TCP-LISTEN:10250,fork /dev/null`,
        old: "old_system; no_bridge_module",
        wrong: "sudo_password ops the-password",
        tty: "echo 'Defaults requiretty' >/etc/sudoers.d/tty",
      });
      project.write("hosts.yaml", { hosts: HOSTS });
      const { code, stdout, output } = await check("--json");
      assert.equal(code, 1, output);
      ({ errors } = JSON.parse(stdout));
    });

    for (const [fault, refusal] of Object.entries(REFUSALS)) {
      it(`are refused for ${fault}`, () => {
        assert.equal(errors.filter((error) => refusal.test(error)).length, 1, errors.join("\n"));
      });
    }

    it("are refused for nothing else", () => {
      assert.equal(errors.length, Object.keys(REFUSALS).length, errors.join("\n"));
    });

    it("are refused by pulumi up in the same words, and none is changed", async () => {
      const { output } = await project.fail("up");
      for (const refusal of Object.values(REFUSALS)) assert.match(output, new RegExp(refusal.source.slice(1)));
      assert.doesNotMatch(output, /not-the-password/);
      await Promise.all(Object.keys(HOSTS).map((name) => lab.on(name, "test ! -e /var/lib/muster")));
      assert.equal(await lab.on("guarded", "getenforce"), "Enforcing");
      assert.equal(await lab.on("tty", "cat /etc/sudoers.d/tty"), "Defaults requiretty");
    });

    it("are refused as the hosts of a separate etcd too", async () => {
      const etcd = Object.fromEntries(["m2", "m3", "late"].map((name) => [name, { ...HOSTS[name], roles: ["etcd"] }]));
      project.write("hosts.yaml", { hosts: { m1: HOSTS.m1, ...etcd } });
      const { output } = await check();
      assert.match(output, /late .*clock is \d+ s ahead/);
      assert.match(output, /m3 .*from late \(.*\), m2 \(.*\) to 198\.51\.100\.13 TCP port 2380 are dropped/);
    });

    it("are refused in the preview for the name db_1, and for ranges that overlap", async () => {
      project.write("hosts.yaml", { hosts: { db_1: HOSTS.m1 }, kubernetes: { podsCidr: "10.96.0.0/16" } });
      const { output } = await project.fail("preview");
      assert.match(output, /db_1.*db-1/);
      assert.match(output, /10\.96\.0\.0\/16 overlaps the service range 10\.96\.0\.0\/12/);
    });
  });
});
