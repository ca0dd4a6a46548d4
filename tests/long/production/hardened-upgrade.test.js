// A hardened cluster through an upgrade, a renewal and an add. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { MINUTE, useLab } = require("../../support/lab");
const { manifest } = require("../../support/lab/objects");
const { assertMatches, hasKubeBench, kubeBench } = require("../../support/lab/production");
const { Project } = require("../../support/project");
const { controlPlane, worker } = require("../../support/world");

const hosts = { cp: controlPlane(11, { kubelet: { maxPods: 70 } }), w1: worker(21) };
// Two that the lab need not compile. The production example has kube-bench on the default version.
const [OLD, NEW] = ["v1.33.4", "v1.34.3"];

(hasKubeBench ? describe : describe.skip)("a hardened cluster fails no check of kube-bench", function () {
  this.timeout(20 * MINUTE);
  this.bail(true);
  const lab = useLab("test-hardened-upgrade");
  const project = new Project(lab);
  const maxPodsOf = (name) => lab.on(name, "sed -n 's/^maxPods: //p' /var/lib/kubelet/config.yaml");

  async function up(version, listed = { cp: hosts.cp }) {
    project.write("hosts.yaml", { hosts: listed, kubernetes: { version, hardening: "cis" } });
    return (await project.succeed("up")).output;
  }

  async function assertPasses(host, targets) {
    const { passed, failed } = await kubeBench(lab, host, targets);
    console.log(`      ${host}: ${passed.length} pass`);
    assert.deepEqual(failed, []);
    assert.ok(passed.includes("4.1.9"));
  }

  before(async function () {
    this.timeout(70 * MINUTE);
    await project.boot({ hosts, kubernetes: { version: OLD } });
    await project.init();
    await up(OLD);
  });
  after(() => project.remove());

  it("after an upgrade", async () => {
    await project.boot({ hosts, kubernetes: { version: NEW } });
    await lab.on("cp", "rm /etc/crictl.yaml");
    await up(NEW);
    await assertPasses("cp", "master,etcd,node");
    assert.deepEqual([await maxPodsOf("cp"), await lab.on("cp", "crictl ps 2>&1 >/dev/null")], ["70", ""]);
  });

  it("after a renewal and an add", async () => {
    const brief = {
      apiVersion: "kubeadm.k8s.io/v1beta4",
      kind: "ClusterConfiguration",
      certificateValidityPeriod: "24h",
    };
    const config = manifest({ ...brief, kubernetesVersion: NEW });
    await lab.on("cp", "cat >brief.yaml && kubeadm certs renew all --config brief.yaml", config);
    assert.match(await up(NEW, hosts), /Plan: renew the certificates of cp; join w1/);
    await assertPasses("cp", "master,etcd,node");
    await assertPasses("w1", "node");
    assert.equal(await maxPodsOf("w1"), "");
    await assertMatches(project, "--hosts");
  });
});
