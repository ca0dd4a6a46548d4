// Hosts that look Ready and cannot do a node's work. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { build, outputOf } = require("../../../lab/build/step");
const { ufw } = require("../../../lab/build/steps");
const { LiveCluster } = require("../../support/lab/cluster");
const { eventually, MINUTE, useLab } = require("../../support/lab");
const { Project } = require("../../support/project");
const { controlPlane, worker } = require("../../support/world");

const HOSTS = { cp: controlPlane(10), w1: worker(11), w2: worker(12), w3: worker(13) };
const DROP_INS = "/etc/systemd/system/kubelet.service.d";

describe("a cluster on hosts with hidden faults", function () {
  this.timeout(10 * MINUTE);
  this.bail(true);
  const lab = useLab("test-causes");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const list = (names, kubernetes = {}, system = {}) =>
    project.write("hosts.yaml", {
      hosts: Object.fromEntries(names.map((name) => [name, HOSTS[name]])),
      kubernetes,
      system,
    });
  const failure = async () => (await project.fail("up")).output;
  const status = async (...flags) =>
    JSON.parse(
      (await lab.muster(["lab", "exec", "--", "muster", "status", "--json", ...flags], { cwd: project.folder })).stdout,
    );
  const assertNoPodLeft = async () => assert.deepEqual(await cluster.list("pods", "-A", "-l", "muster/proof"), []);
  const briefly = { timeouts: { ready: 60 } };

  before(async function () {
    this.timeout(50 * MINUTE);
    await build([ufw]);
    await project.boot({ hosts: HOSTS });
    await project.init();
  });
  after(() => project.remove());

  it("refuses each by name before it changes a host", async () => {
    await lab.on("cp", "cp /etc/resolv.conf /root/resolv.conf && : >/etc/resolv.conf");
    await lab.on("w1", `mkdir -p /etc/cni/net.d ${DROP_INS} && echo {} >/etc/cni/net.d/10-calico.conflist`);
    await lab.on("w1", `printf '[Service]\\nExecStart=\\nExecStart=/usr/bin/kubelet\\n' >${DROP_INS}/20-former.conf`);
    await lab.on("w2", "mount --bind -o ro /usr/local /usr/local && ip route delete default");
    await lab.on("w2", "mkdir -p /opt/cni && mount -t tmpfs -o size=1m tmpfs /opt/cni");
    list(["cp", "w1", "w2"]);
    const output = await failure();
    assert.match(output, /6 problems/);
    assert.match(output, /cp \(.*\/etc\/resolv\.conf has no name server/);
    assert.match(output, /w1 \(.*10-calico\.conflist belongs to another pod network/);
    assert.match(output, /w1 \(.*20-former\.conf replaces the kubelet's command/);
    assert.match(output, /w2 \(.*\/usr\/local is mounted read-only/);
    assert.match(output, /w2 \(.*\/opt\/cni has 1 MiB free/);
    assert.match(output, /w2 \(.*no route covers the service range 10\.96\.0\.0\/12/);
    for (const name of Object.keys(HOSTS))
      assert.equal(await lab.on(name, "ls /var/lib/muster 2>/dev/null || true"), "");
    await lab.on("cp", "cat /root/resolv.conf >/etc/resolv.conf");
    await lab.on("w1", `rm /etc/cni/net.d/10-calico.conflist ${DROP_INS}/20-former.conf`);
    await lab.on("w2", "umount /usr/local /opt/cni && ip route add 10.96.0.0/12 via 198.51.100.1");
  });

  it("quotes the log of an API server that cannot start", async () => {
    await lab.on(
      "cp",
      "mkdir -p /var/lib/etcd && mount -t tmpfs tmpfs /var/lib/etcd && mkdir /var/lib/etcd/lost+found",
    );
    list(["cp"], { kubeadm: { cluster: { apiServer: { extraArgs: { "no-such-flag": "true" } } } } });
    assert.match(
      await failure(),
      /its control plane does not start:\s+kube-apiserver has ended: .*unknown flag: --no-such-flag/,
    );
  });

  it("builds one node on an etcd mount that has lost+found, with no shell in pause", async () => {
    list(["cp"]);
    await project.succeed("up");
    await cluster.connect();
    await assertNoPodLeft();
    const sandbox =
      "$(crictl inspectp -o go-template --template '{{.info.pid}}' $(crictl pods -q --name coredns --state ready | head -1))";
    assert.equal(await lab.on("cp", `find /proc/${sandbox}/root/ -xdev -type f -perm /111 -printf '%P\\n'`), "pause");
  });

  it("names a step's own error and a kubelet's, each on its worker", async () => {
    await lab.on("w1", "mkdir -p /usr/local/bin/kubeadm/kubeadm");
    list(["cp", "w1", "w2"]);
    await lab.on(
      "w2",
      `mkdir -p ${DROP_INS} && printf '[Service]\\nEnvironment=KUBELET_KUBEADM_ARGS=\\nEnvironmentFile=/etc/former\\n' >${DROP_INS}/20-former.conf`,
    );
    await lab.on("w2", "echo MUSTER_KUBELET_ARGS=--no-such-flag >/etc/former");
    const output = await failure();
    assert.match(output, /roll call failed for 2 of 3 nodes/);
    assert.match(output, /w1 \(.*failed while installing kubeadm: ln: .*\/usr\/local\/bin\/kubeadm/);
    assert.match(output, /w2 \(.*kubelet does not start: .*unknown flag: --no-such-flag/);
    await lab.on("w2", `rm ${DROP_INS}/20-former.conf`);
    await lab.on("w1", "rm -r /usr/local/bin/kubeadm /var/lib/muster/kubernetes/originals/usr");
  });

  it("clears a former cluster's bridge, and fails only the worker that no pod can reach", async () => {
    await lab.on("w1", "ip link add cni0 type bridge && ip address add 10.244.77.1/24 dev cni0");
    await lab.on("w2", "iptables -I INPUT -p udp --dport 8472 -j DROP");
    list(["cp", "w1", "w2"], briefly);
    const output = await failure();
    assert.match(output, /roll call failed for 1 of 3 nodes/);
    assert.match(
      output,
      /w2 \(198\.51\.100\.12\): a pod on it \(10\.244\.[\d.]+\) does not reach a pod on cp \(10\.244\.0\.\d+, TCP port 53\).*8472\/udp/,
    );
    await assertNoPodLeft();
    const { ok, nodes } = await status();
    const unfinished = ["its join has not finished", "lacks label node-role.kubernetes.io/worker="];
    assert.deepEqual([ok, nodes.map(({ drift }) => drift)], [false, [[], [], unfinished]]);
  });

  it("finishes that worker on a rerun, with no login to the other", async () => {
    await lab.on("w2", "iptables -D INPUT -p udp --dport 8472 -j DROP");
    const before = await lab.logins(["w1"]);
    await project.succeed("up");
    assert.deepEqual(await lab.logins(["w1"]), before);
    assert.equal((await status()).ok, true);
  });

  it("refuses a worker with ufw, opens that if it may, and takes back only its own rules", async () => {
    const packages = execFileSync("tar", ["-cC", outputOf(ufw), "."], { maxBuffer: Infinity });
    await lab.on("w3", "mkdir /root/debs && tar -xC /root/debs", packages);
    await lab.on("w3", "DEBIAN_FRONTEND=noninteractive apt-get -y install /root/debs/*.deb");
    // The kernel is the machine's, so ufw sets none of its parameters and writes nothing to its log.
    await lab.on("w3", "sed -i 's/^IPV6=.*/IPV6=no/; s/^IPT_SYSCTL=.*/IPT_SYSCTL=/' /etc/default/ufw");
    await lab.on("w3", "ufw logging off && ufw allow 22/tcp && ufw allow 10250/tcp && ufw --force enable");
    const owners = await lab.on("w3", "ufw status");
    list(["cp", "w1", "w2", "w3"]);
    assert.match(await failure(), /w3 \(.*ufw is on.*system\.openFirewall/);

    list(["cp", "w1", "w2", "w3"], {}, { openFirewall: true });
    await project.succeed("up");
    assert.match(await lab.on("w3", "ufw status"), /^Status: active[^]*^8472\/udp +ALLOW/m);
    assert.equal((await status("--probe")).traffic.w3, "ok");

    list(["cp", "w1", "w2"]);
    await project.succeed("up");
    assert.equal(await lab.on("w3", "ufw status"), owners);
  });

  it("finds with --probe a node whose pods cannot start, and one that resolves no name", async () => {
    await lab.on("w1", "mv /opt/cni/bin/bridge /root");
    await lab.on("w2", "iptables -t raw -I PREROUTING -i cni0 -p udp --dport 53 -j DROP");
    const { ok, traffic } = await status("--probe");
    assert.deepEqual([ok, traffic.cp], [false, "ok"]);
    assert.match(traffic.w1, /no pod can start on it: .*failed to find plugin .*bridge/);
    assert.match(
      traffic.w2,
      /cannot resolve kubernetes\.default through the cluster's DNS \(10\.96\.0\.10, UDP port 53\)/,
    );
    await assertNoPodLeft();
    await lab.on("w1", "mv /root/bridge /opt/cni/bin");
    await lab.on("w2", "iptables -t raw -F PREROUTING");
  });

  it("shows a CoreDNS that crashes, a cordon and a pending setting in status", async () => {
    const corefile = JSON.stringify({ data: { Corefile: ".:53 {\n no_such_plugin\n}\n" } });
    await cluster.kubectl("-n", "kube-system", "patch", "configmap", "coredns", "--patch", corefile);
    await cluster.kubectl("-n", "kube-system", "delete", "pods", "-l", "k8s-app=kube-dns", "--force");
    await cluster.kubectl("cordon", "w2");
    list(["cp", "w1", "w2"], { kubeletArgs: { v: "1" } });
    await eventually(async () =>
      assert.match((await status()).failing.join(), /pod kube-system\/coredns-.*: (CrashLoopBackOff|Error)/),
    );
    const { nodes, traffic } = await status("--probe");
    assert.deepEqual(nodes[2].drift, ["is cordoned", "lacks the listed settings of its kubelet or control plane"]);
    assert.match(traffic.w1, /the cluster's DNS does not run.*its log says: .*no_such_plugin/);
  });
});
