// An upgrade of Kubernetes in a cluster that has the add-ons, and a flannel that is out of date.
const assert = require("node:assert/strict");
const { eventually, MINUTE, useLab } = require("../../support/lab");
const { stockAddons } = require("../../support/lab/charts");
const { LiveCluster } = require("../../support/lab/cluster");
const { Project } = require("../../support/project");
const { controlPlane, worker } = require("../../support/world");

const hosts = { m1: controlPlane(10), n1: worker(11) };
const addons = { metricsServer: true, localPath: true, loadBalancer: { addresses: ["198.51.100.200"] } };
const [OLD, NEW] = ["v1.36.8", "v1.37.3"];

describe("an upgrade of a hardened cluster with add-ons", function () {
  this.timeout(30 * MINUTE);
  this.bail(true);
  const lab = useLab("test-network-upgrade");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const list = (more) => project.write("hosts.yaml", { hosts, kubernetes: { addons, hardening: "cis", ...more } });
  const roster = (verb, ...args) => cluster.kubectl("-n", "kube-system", verb, "configmap", "muster-roster", ...args);
  const assertMetrics = () =>
    eventually(async () => assert.match(await cluster.kubectl("top", "node", "n1"), /^n1 +\d+m/m));

  before(async function () {
    this.timeout(90 * MINUTE);
    await project.boot({ hosts, kubernetes: { version: OLD } });
    await stockAddons(lab);
    list({ version: OLD, flannel: { version: "0.28.10" } });
    await project.init();
  });
  after(() => project.remove());

  it("starts with a metrics-server that checks the kubelets' certificates", async () => {
    await project.succeed("up");
    await cluster.connect();
    await assertMetrics();
    assert.doesNotMatch(
      await cluster.kubectl("-n", "kube-system", "get", "deploy", "metrics-server", "-o", "json"),
      /kubelet-insecure/,
    );
  });

  it("leaves alone a flannel that an earlier release chose, in a list that names no version at all", async () => {
    const record = JSON.parse(await roster("get", "-o", "jsonpath={.data.network-settings}"));
    const data = { "network-settings": JSON.stringify({ ...record, isPinned: false }) };
    await roster("patch", "--patch", JSON.stringify({ data }));
    list({});
    assert.deepEqual((await project.succeed("preview")).changes, []);
  });

  it("moves flannel with Kubernetes, as its plan says", async () => {
    list({ version: NEW });
    const { output } = await project.succeed("up");
    assert.match(output, /Plan: upgrade m1, n1;.* roll flannel 0\.28\.11 out to m1, n1/);
    const pods = await cluster.list("pods", "-n", "kube-flannel");
    assert.deepEqual(
      pods.map(({ spec }) => spec.containers[0].image),
      Array(2).fill("registry.lab/flannel-io/flannel:v0.28.11"),
    );
    await assertMetrics();
    assert.match(await eventually(() => project.exec("muster", "status", "--probe")), /Pod traffic works on: m1, n1/);
  });
});
