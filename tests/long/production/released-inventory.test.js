// A cluster that release 900f96c built from a Kubespray inventory. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { MINUTE, useLab } = require("../../support/lab");
const { LiveCluster } = require("../../support/lab/cluster");
const { assertMatches, storedAs } = require("../../support/lab/production");
const { ReleasedProject } = require("../../support/lab/releases");
const { controlPlane, worker } = require("../../support/world");

const VERSION = "v1.34.3";
const FLOATING = "198.51.100.100";
const HOSTS = { cp: controlPlane(10), w1: worker(11) };

const inventoryWith = (more = {}) => ({
  all: {
    hosts: Object.fromEntries(Object.entries(HOSTS).map(([name, { address }]) => [name, { ansible_host: address }])),
    vars: {
      kube_version: VERSION,
      kube_network_plugin: "flannel",
      kube_encrypt_secret_data: true,
      kubernetes_audit: true,
      kube_vip_enabled: true,
      kube_vip_controlplane_enabled: true,
      kube_vip_arp_enabled: true,
      kube_vip_address: FLOATING,
      ...more,
    },
    children: {
      kube_control_plane: { hosts: { cp: {} } },
      etcd: { hosts: { cp: {} } },
      kube_node: { children: { small: { hosts: { w1: {} }, vars: { kubelet_max_pods: 30 } } } },
    },
  },
});

describe("an inventory that release 900f96c read", function () {
  this.timeout(20 * MINUTE);
  this.bail(true);
  const lab = useLab("test-released-inventory");
  let released, project, cluster;
  const running = () =>
    Promise.all(
      Object.keys(HOSTS).map((name) =>
        lab.on(name, "systemctl show -P InvocationID kubelet containerd; crictl ps -q | sort"),
      ),
    );
  const maxPods = async () => (await cluster.list("nodes")).map(({ status }) => status.capacity.pods);
  const server = async () => /server: (\S+)/.exec((await project.outputs()).kubeconfig)[1];

  before(async function () {
    // The first run builds the lab.
    this.timeout(60 * MINUTE);
    released = new ReleasedProject(lab, "900f96c", "inventory");
    await released.boot({ hosts: HOSTS, kubernetes: { version: VERSION } });
    released.write("hosts.yaml", inventoryWith({ etcd_data_dir: "/var/lib/etcd-elsewhere" }));
    await released.init();
    await released.succeed("up");
    project = await released.handOver("hosts.yaml");
    cluster = new LiveCluster(project);
    await cluster.connect();
    await cluster.kubectl("rollout", "status", "--namespace=kube-system", "deployment/coredns");
    await cluster.kubectl("create", "secret", "generic", "db", "--from-literal", "password=swordfish");
  });
  after(() => [released, project].forEach((each) => each?.remove()));

  it("is not read anew where that dataDir would move its data", async () => {
    await project.pulumi("config", "set", "muster:inventoryReading", "3");
    assert.match((await project.fail("preview")).output, /cp .*dataDir would move its data from \/var\/lib\/etcd to/);
    await project.pulumi("config", "rm", "muster:inventoryReading");
  });

  it("keeps its reading, with a warning, and nothing restarts", async () => {
    const before = await running();
    const { output } = await project.succeed("up");
    assert.match(
      output,
      /keeps reading 1 .*etcd_data_dir, kube_encrypt_secret_data, kube_vip_address, kubelet_max_pods, kubernetes_audit/,
    );
    assert.deepEqual(await running(), before);
    assert.deepEqual([await maxPods(), await storedAs(lab, "cp")], [["30", "30"], ["plain"]]);
    assert.equal(await server(), `https://${HOSTS.cp.address}:6443`);
    await assertMatches(project);
    await project.exec("muster", "kubeconfig", "--user", "ann", "-o", "ann.conf");
    assert.ok(!fs.readFileSync(path.join(project.folder, "ann.conf"), "utf8").includes(FLOATING));
  });

  it("keeps it through a backup and a restore", async () => {
    await project.exec("muster", "backup", "-o", "backup.tar.gz");
    assert.equal(JSON.parse(await project.exec("tar", "-xzOf", "backup.tar.gz", "backup.json")).reading, 1);
    await lab.run(["wipe", "cp"]);
    await project.exec("muster", "restore", "backup.tar.gz");
    assert.match((await project.succeed("up")).output, /keeps reading 1/);
    await lab.on("cp", "test -d /var/lib/etcd/member && test ! -e /var/lib/etcd-elsewhere");
    assert.deepEqual(await storedAs(lab, "cp"), ["plain"]);
  });

  it("gets its pool, audit log, encryption and floating address once the stack opts in", async () => {
    project.write("hosts.yaml", inventoryWith());
    await project.pulumi("config", "set", "muster:inventoryReading", "3");
    assert.doesNotMatch((await project.succeed("up")).output, /keeps reading/);
    await cluster.connect();
    assert.equal(await server(), `https://${FLOATING}:6443`);
    assert.deepEqual([await maxPods(), await storedAs(lab, "cp")], [["110", "30"], ["1"]]);
    assert.equal(atob(await cluster.kubectl("get", "secret", "db", "-o", "jsonpath={.data.password}")), "swordfish");
    await lab.on("cp", "test -s /var/log/kubernetes/audit/audit.log");
  });

  it("keeps the new reading without the setting", async () => {
    await project.pulumi("config", "rm", "muster:inventoryReading");
    const before = await running();
    assert.doesNotMatch((await project.succeed("up")).output, /keeps reading/);
    assert.deepEqual(await running(), before);
    await assertMatches(project);
  });
});
