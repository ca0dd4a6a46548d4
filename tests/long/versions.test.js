// From the last version of the first release to the default one. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { minorOf, releaseFor } = require("../../config/releases/versions");
const { SITE_DEFAULTS } = require("../../lab/site-defaults");
const { LiveCluster } = require("../support/lab/cluster");
const { MINUTE, useLab } = require("../support/lab");
const { daemonSet, manifest } = require("../support/lab/objects");
const { Project } = require("../support/project");
const { keepAsking, shop } = require("../support/lab/shop");
const { VERSIONS } = require("../support/lab/versions");
const { controlPlane, worker } = require("../support/world");

const HOSTS = { m1: controlPlane(10), n1: worker(11), n2: worker(12) };
const NAMES = Object.keys(HOSTS);
const ETCD_LINES = { 35: "3.6", 36: "3.6", 37: "3.7" };
/** 1.37 no longer has it. */
const BETA_API = "networking.k8s.io/v1beta1";

describe("a cluster that goes through every later version", function () {
  this.timeout(20 * MINUTE);
  this.bail(true);
  const lab = useLab("test-versions");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);

  function list(version, more, system) {
    const kubeadm = { cluster: { apiServer: { extraArgs: { "runtime-config": "api/beta=true" } } } };
    const kubernetes = { version, manifests: ["objects.yaml"], kubeadm, ...more };
    project.write("hosts.yaml", { hosts: HOSTS, kubernetes, ...(system && { system }) });
  }

  before(async function () {
    this.timeout(90 * MINUTE);
    // Blank, so that containerd and runc are Muster's.
    for (const version of VERSIONS) await project.boot({ hosts: HOSTS, kubernetes: { version } }, "--blank");
    project.write("objects.yaml", manifest(...shop(), daemonSet("agent")));
    list(VERSIONS[0]);
    await project.init();
    const { output } = await project.succeed("up");
    assert.match(output, /v1\.34\.3 is past its end of life/);
    await cluster.connect();
    await cluster.kubectl("rollout", "status", "deployment/shop");
  });
  after(() => project.remove());

  it("refuses a removed flag in the preview", async () => {
    list(VERSIONS[1], { kubeletArgs: { "pod-infra-container-image": "pause" } });
    assert.match((await project.fail("preview")).output, /1\.35 removed the flag --pod-infra-container-image/);
  });

  it("refuses cgroup v1 on every host before any is changed, and the setting alone changes nothing", async function () {
    if (!SITE_DEFAULTS.system) this.skip();
    list(VERSIONS[1], {}, { allowCgroupV1: false });
    const { output } = await project.fail("up");
    for (const name of NAMES) {
      assert.match(output, new RegExp(`${name} \\(.*has cgroup v1.*system\\.allowCgroupV1`));
      assert.equal(await lab.on(name, "ls /opt/muster/kubeadm"), VERSIONS[0]);
    }
    list(VERSIONS[0], {}, { allowCgroupV1: false });
    assert.deepEqual((await project.succeed("preview")).changes, []);
  });

  for (const version of VERSIONS.slice(1)) {
    it(`goes to ${version} with its containerd, runc and etcd, while a Service keeps answering`, async () => {
      await cluster.kubectl("get", "--raw", `/apis/${BETA_API}/servicecidrs`);
      const assertNoneLost = await keepAsking(lab, "m1");
      list(version);
      const { output } = await project.succeed("up");
      await assertNoneLost();
      assert.match(output, /Plan: upgrade m1, n1, n2; bring containerd and runc up to date on m1, n1, n2/);
      assert.equal(output.includes(`a client still asks for servicecidrs of ${BETA_API}`), minorOf(version) === 37);

      const nodes = (await cluster.list("nodes")).map(({ status: { nodeInfo }, spec }) => [
        nodeInfo.kubeletVersion,
        /^containerd:\/\/(\d+\.\d+)/.exec(nodeInfo.containerRuntimeVersion)[1],
        spec.unschedulable,
      ]);
      assert.deepEqual(nodes, Array(3).fill([version, "2.3", undefined]));
      const { containerd, runc, crictl } = releaseFor(version);
      const programs =
        "readlink /proc/$(pgrep -x containerd)/exe /usr/local/sbin/runc /usr/local/bin/crictl | cut -d/ -f4,5";
      for (const name of NAMES) {
        assert.equal(await lab.on(name, programs), `containerd/${containerd}\nrunc/${runc}\ncrictl/${crictl}`);
      }
      const metrics = await lab.on("m1", "curl -fsS http://127.0.0.1:2381/metrics");
      assert.ok(metrics.includes(`etcd_server_version{server_version="${ETCD_LINES[minorOf(version)]}.`));
      await cluster.assertPodsTalk("app=agent", "n1", "n2", "shop");
    });
  }

  it("stays on its version when the list no longer names one", async () => {
    list(undefined);
    assert.deepEqual((await project.succeed("up")).changes, []);
    assert.match(await project.exec("muster", "status"), /The cluster matches the list/);
  });
});
