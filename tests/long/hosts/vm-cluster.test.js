// A cluster of virtual machines only. Its kubeadm is one that gives every node the control plane's resolver.
const assert = require("node:assert/strict");
const { MINUTE, useLab } = require("../../support/lab");
const { LiveCluster } = require("../../support/lab/cluster");
const { setUpGuests } = require("../../support/lab/faults");
const { daemonSet, manifest, ON_CONTROL_PLANES, service } = require("../../support/lab/objects");
const { assertClean } = require("../../support/lab/traces");
const { Project } = require("../../support/project");
const { controlPlane, worker } = require("../../support/world");

const hosts = { cp: controlPlane(10), w1: worker(21) };

describe("a cluster of virtual machines", function () {
  this.timeout(25 * MINUTE);
  this.bail(true);
  const lab = useLab("test-vm-cluster");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const kubernetes = { version: "v1.34.3", manifests: ["web.yaml"] };
  const up = (mode) => {
    project.write("hosts.yaml", { hosts, kubernetes: { ...kubernetes, kubeadm: { kubeProxy: { mode } } } });
    return project.succeed("up");
  };
  const virtualServers = () => lab.on("w1", "ipvsadm --save --numeric");

  before(async function () {
    this.timeout(60 * MINUTE);
    project.write("web.yaml", manifest(daemonSet("web", ON_CONTROL_PLANES), service("web", "web")));
    await project.boot({ hosts, kubernetes }, "--vm", "cp", "w1");
    await setUpGuests(lab, { w1: "no_resolved" });
    await project.init();
  });
  after(() => project.remove());

  it("has a control plane on cgroup v2 with systemd-resolved, a worker without it, and Services through IPVS", async () => {
    await up("ipvs");
    await cluster.connect();
    const settings = await cluster.kubectl("-n", "kube-system", "get", "configmap", "kubelet-config", "-o", "yaml");
    assert.match(settings, /resolvConf: \/run\/systemd\/resolve/);
    assert.match(await lab.on("cp", "cat /proc/$(pgrep -x etcd)/cgroup"), /^0::\/kubepods/);
    assert.match(await virtualServers(), /^-A -t 10\.96\.0\.1:443/m);
    await cluster.assertPodsTalk("app=web", "w1", "cp", "web");
  });

  it("changes to iptables, and leaves nothing of IPVS", async () => {
    assert.match((await up("iptables")).output, /restart kube-proxy without its old rules/);
    assert.equal(await virtualServers(), "");
    await cluster.assertPodsTalk("app=web", "w1", "cp", "web");
  });

  it("changes back, and is destroyed with its virtual servers", async () => {
    await up("ipvs");
    await cluster.assertPodsTalk("app=web", "w1", "cp", "web");
    await project.succeed("destroy");
    assert.equal(await virtualServers(), "");
    for (const name of Object.keys(hosts)) await assertClean(lab, name);
  });
});
