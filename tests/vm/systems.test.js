// Two workers with kernels of their own: ub has what Ubuntu has, and el what RHEL has. Each test goes on from where the one
// before it ended.
const assert = require("node:assert/strict");
const { eventually, MINUTE, useLab } = require("../support/lab");
const { LiveCluster } = require("../support/lab/cluster");
const { setUpGuests } = require("../support/lab/faults");
const { daemonSet, manifest, ON_CONTROL_PLANES, service } = require("../support/lab/objects");
const { assertClean } = require("../support/lab/traces");
const { Project } = require("../support/project");
const { controlPlane, worker } = require("../support/world");

const GUESTS = ["ub", "el"];
const OPTED_IN = { openFirewall: true, permissiveSelinux: true };

describe("workers on real kernels", function () {
  this.timeout(35 * MINUTE);
  this.bail(true);
  const lab = useLab("test-vm-systems");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const hosts = { cp: controlPlane(10), ub: worker(21, { ssh: { user: "admin" } }), el: worker(22) };
  const list = (system, kubeProxy = {}, listed = hosts) =>
    project.write("hosts.yaml", {
      hosts: listed,
      system,
      kubernetes: { manifests: ["web.yaml"], kubeadm: { kubeProxy } },
    });
  const refusal = async () => (await project.fail("preview")).output;
  const firewalls = () =>
    Promise.all([
      lab.on("ub", "ufw status"),
      lab.on("el", "firewall-cmd --list-all-zones --permanent; firewall-cmd --list-all"),
    ]);
  const onEach = (command) => Promise.all(["cp", ...GUESTS].map((name) => lab.on(name, command)));
  const modes = () => onEach("curl -s 127.0.0.1:10249/proxyMode");
  let ownersRules;

  async function assertTraffic() {
    await cluster.assertPodsTalk("app=web", "ub", "el", "web");
    await cluster.assertPodsTalk("app=web", "el", "cp", "web");
  }

  /** Whether a process of `kubectl exec` may signal its own child, under the profile that it then has. */
  async function assertSignals() {
    const { ub } = await cluster.readyPods("app=web");
    const script = "cat /proc/self/attr/current; sleep 20 & kill $!";
    assert.match(
      await cluster.kubectl("exec", ub.metadata.name, "--", "sh", "-c", script),
      /^cri-containerd\S*\/\/&unconfined/,
    );
  }

  before(async function () {
    this.timeout(60 * MINUTE);
    project.write("web.yaml", manifest(daemonSet("web", ON_CONTROL_PLANES), service("web", "web")));
    await project.boot({ hosts }, "--vm", ...GUESTS);
    const likeRhel = async () => {
      await setUpGuests(lab, {
        el: "no_resolved; network_manager; dnf_for_apt; systemctl enable --quiet firewalld; sync",
      });
      await lab.run(["off", "el"]);
      await lab.run(["on", "el", "--kernel-args", "security=selinux"]);
      await eventually(() => lab.on("el", "firewall-cmd --state"));
    };
    const ufw = "ufw allow 22/tcp && ufw --force enable";
    await Promise.all([likeRhel(), setUpGuests(lab, { ub: `swap_in_fstab; stacked_profiles; ${ufw}; rust_programs` })]);
    ownersRules = await firewalls();
    // Last, since Debian's policy keeps firewalld from answering firewall-cmd.
    await setUpGuests(lab, { el: "selinux_enforcing" });
    await project.init();
  });
  after(() => project.remove());

  it("names sudo-rs's wish for a password, and its refusal of a wrong one", async () => {
    await lab.on("ub", "echo admin:right | chpasswd && echo 'admin ALL=(ALL) ALL' >/etc/sudoers.d/lab");
    assert.match(await lab.on("ub", "sudo --version 2>&1; realpath $(command -v df)"), /^sudo-rs.*\n.*\/coreutils$/);
    list(OPTED_IN);
    assert.match(await refusal(), /ub \(.*sudo asks admin for a password\. Set ssh\.sudoPassword/);
    hosts.ub.ssh.sudoPassword = "wrong";
    list(OPTED_IN);
    assert.match(await refusal(), /ub \(.*sudo rejects the password of admin/);
    hosts.ub.ssh.sudoPassword = "right";
  });

  it("refuses ufw, firewalld, SELinux and a clock that is off, each by name", async () => {
    assert.equal(await lab.on("el", "getenforce"), "Enforcing");
    await lab.on("ub", "/usr/bin/date -s '+1 hour'");
    list({});
    const output = await refusal();
    assert.match(output, /4 problems/);
    assert.match(output, /ub \(.*ufw is on/);
    assert.match(output, /ub \(.*its clock is 3[56]\d\d s ahead of cp's/);
    assert.match(output, /el \(.*firewalld is running/);
    assert.match(output, /el \(.*SELinux is enforcing/);
    await lab.on("ub", "/usr/bin/date -s '-1 hour'");
  });

  it("joins them once the list opts in, and their pods carry traffic through both firewalls", async () => {
    list(OPTED_IN);
    await project.succeed("up");
    await cluster.connect();
    await assertTraffic();
    assert.match(await lab.on("ub", "ufw status"), /^Status: active[^]*^8472\/udp +ALLOW/m);
    assert.match(await lab.on("el", "firewall-cmd --list-ports"), /8472\/udp/);
    for (const name of GUESTS) {
      assert.match(await lab.on(name, "cat /proc/$(pgrep -x kubelet)/cgroup"), /^0::\/system\.slice\/kubelet/);
      assert.doesNotMatch(await lab.on(name, "cat /var/lib/kubelet/config.yaml"), /failCgroupV1: false/);
    }
  });

  it("has had dnf install the tools and the kernel's extra modules", async () => {
    const kernel = await lab.on("el", "uname -r");
    assert.deepEqual((await lab.on("el", "rpm -qa --qf '%{NAME}\\n' | sort")).split("\n"), [
      "ca-certificates",
      "conntrack-tools",
      `kernel-modules-extra-${kernel}`,
    ]);
  });

  it("keeps NetworkManager off the pod network's devices, and no others", async () => {
    await lab.on("el", "ip link add owners0 up type dummy");
    const stateOf = (device) => lab.on("el", `nmcli -g GENERAL.REASON,GENERAL.STATE device show ${device}`);
    assert.match(await stateOf("flannel.1"), /unmanaged/);
    await eventually(async () => assert.doesNotMatch(await stateOf("owners0"), /unmanaged/), 30);
    assert.match(await stateOf("eth0"), /unmanaged/);
  });

  it("lets a process under a stacked AppArmor profile signal its child", assertSignals);

  it("gives each kubelet its own host's resolver, and crictl its endpoint", async () => {
    assert.deepEqual(await onEach("sed -n 's/^resolvConf: //p' /var/lib/kubelet/config.yaml"), [
      "/etc/resolv.conf",
      "/run/systemd/resolve/resolv.conf",
      "/etc/resolv.conf",
    ]);
    assert.deepEqual(await onEach("crictl ps 2>&1 >/dev/null"), ["", "", ""]);
  });

  it("puts kube-proxy's old mode back if the new one cannot start", async () => {
    list(OPTED_IN, { mode: "nftables", nftables: { syncPeriod: "-1s" } });
    const { output } = await project.fail("up");
    assert.match(output, /kube-proxy does not start on cp with the new settings: .*its log says: .*SyncPeriod/i);
    assert.match(output, /Its old settings are back/);
    await eventually(async () => assert.deepEqual(await modes(), Array(3).fill("iptables")));
  });

  it("changes kube-proxy from iptables to nftables", async () => {
    list(OPTED_IN, { mode: "nftables" });
    const { output } = await project.succeed("up");
    assert.match(output, /Plan: restart kube-proxy on cp, el, ub; check the pod traffic of cp, el, ub/);
    assert.match(output, /kubernetes\.kubeadm\.kubeProxy\.mode: iptables → nftables/);
    assert.deepEqual(await modes(), Array(3).fill("nftables"));
    assert.deepEqual(await onEach("iptables-save | grep -c KUBE-SVC || true"), ["0", "0", "0"]);
    await assertTraffic();
  });

  it("has all of that after a real reboot, with swap off and still in fstab", async () => {
    const before = await cluster.containersOn(GUESTS);
    await lab.run(["reboot", ...GUESTS]);
    await eventually(async () => {
      assert.ok((await cluster.containersOn(GUESTS)).every((each) => !before.includes(each)));
      assert.deepEqual(await cluster.nodesRunning("app=web"), ["cp", "el", "ub"]);
    }, 600);
    await assertTraffic();
    await assertSignals();
    assert.equal(await lab.on("ub", "swapon --show; grep -c swapfile /etc/fstab"), "1");
    assert.equal(await lab.on("el", "getenforce; firewall-cmd --state"), "Permissive\nrunning");
    for (const name of GUESTS) assert.equal(await lab.on(name, "lsmod | grep -cE '^(overlay|br_netfilter) '"), "2");
    assert.match(await project.exec("muster", "status", "--hosts"), /The cluster matches the list/);
    assert.deepEqual((await project.succeed("preview")).changes, []);
  });

  it("takes back its rules and its files when they are removed", async () => {
    list(OPTED_IN, { mode: "nftables" }, { cp: hosts.cp });
    await project.pulumi("config", "set", "muster:allowMassRemoval", "true");
    await project.succeed("up");
    assert.deepEqual(await firewalls(), ownersRules);
    for (const name of GUESTS) {
      await assertClean(lab, name);
      assert.equal(await lab.on(name, "find /etc -name '*muster*' -o -name crictl.yaml"), "");
    }
    assert.match(await lab.on("el", "cat /etc/selinux/config"), /^SELINUX=enforcing/m);
  });

  it("gives a virtual machine a fresh disk", async () => {
    await lab.run(["wipe", "el"]);
    assert.equal(await lab.on("el", "getenforce; ls /usr/sbin/conntrack"), "Disabled\n/usr/sbin/conntrack");
  });
});
