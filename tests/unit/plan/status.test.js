const assert = require("node:assert/strict");
const { validate } = require("../../../config/schema/validate");
const { keptOffBy } = require("../../../plan/kubernetes/objects/placement");
const { statusOf } = require("../../../plan/kubernetes/status");
const { survey } = require("../../../survey/kubernetes");
const { daemonSet } = require("../../support/lab/objects");
const { controlPlane, worker, World } = require("../../support/world");

describe("the status", () => {
  const hosts = { m1: controlPlane(69), n1: worker(71, { labels: { disk: "ssd" }, taints: ["a=b:NoSchedule"] }) };
  const etcd = new Map([["https://198.51.100.69:2379", true]]);

  async function statusAfter(change, { listed = hosts, objects = [], empty = [], workloads, kubernetes = {} } = {}) {
    const world = new World();
    await world.up({ hosts });
    change(world);
    const spec = validate([{ source: "test", settings: { hosts: listed, kubernetes } }]);
    const seen = await survey({ nodes: spec.hosts, objects, needsProbe: () => false, run: world.run });
    return statusOf(spec, { objects, empty }, seen, {
      daemonSets: [],
      failing: [],
      systemPods: [],
      etcd,
      ...workloads,
    });
  }

  it("does not take the stack's secrets, which a list lacks, for drift", async () => {
    const world = new World();
    const backups = { schedule: "0 1 * * *", recipient: `age1${"q".repeat(58)}` };
    const list = (file, keys) => ({
      hosts,
      files: { "/etc/motd": file },
      backups: { ...backups, s3: { endpoint: "https://s3.example.com", bucket: "backups", ...keys } },
    });
    await world.up(list({ content: "hush" }, { accessKey: "a", secretKey: "b" }));
    const spec = validate([{ source: "test", settings: list({}) }]);
    const seen = await survey({ nodes: spec.hosts, objects: [], needsProbe: () => false, run: world.run });
    const workloads = { daemonSets: [], failing: [], systemPods: [], etcd };
    assert.equal(statusOf(spec, { objects: [], empty: [] }, seen, workloads).ok, true);
  });

  it("is ok for a cluster that matches its list", async () => {
    assert.equal((await statusAfter(() => {})).ok, true);
  });

  it("is not ok with a path that gives no object, or a node that a drain left cordoned", async () => {
    assert.equal((await statusAfter(() => {}, { empty: ["a.yaml"] })).ok, false);
    assert.equal(
      (await statusAfter((world) => (world.nodes.n1.annotations = { "muster/cordoned": "true" }))).ok,
      false,
    );
  });

  it("names each kind of drift", async () => {
    const change = (world) => {
      Object.assign(world.nodes.n1, { ready: false, taints: [] });
      world.nodes.guest = { address: "198.51.100.9" };
    };
    const listed = { m1: hosts.m1, n1: { ...hosts.n1, labels: {} }, n6: worker(6) };
    const { ok, nodes, missingObjects } = await statusAfter(change, {
      listed,
      objects: [daemonSet("gone")],
      workloads: { etcd: new Map([["https://198.51.100.69:2379", false]]) },
    });
    assert.deepEqual([ok, missingObjects], [false, ["DaemonSet.apps/gone"]]);
    assert.deepEqual(Object.fromEntries(nodes.map(({ name, drift }) => [name, drift])), {
      m1: ["its etcd member is unhealthy"],
      n1: ["not Ready", "still has label disk", "lacks taint a=b:NoSchedule"],
      n6: ["not in the cluster"],
      guest: ["not on the list"],
    });
  });

  it("shows a listed setting that a node lacks", async () => {
    const { ok, nodes } = await statusAfter(() => {}, { kubernetes: { kubeletArgs: { v: "1" } } });
    assert.deepEqual([ok, nodes[1].drift], [false, ["lacks the listed settings of its kubelet or control plane"]]);
  });

  it("names a failing system pod, and a failing workload only if it is listed", async () => {
    const objects = [{ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "mine" } }];
    const workloads = {
      failing: ["mine", "theirs"].map((name) => ({ id: `Deployment.apps/${name}`, fault: "has 0 of 1 pods Ready" })),
      systemPods: [{ name: "coredns-x", node: "n1", reason: "CrashLoopBackOff" }],
    };
    assert.deepEqual((await statusAfter(() => {}, { objects, workloads })).failing, [
      "Deployment.apps/mine has 0 of 1 pods Ready",
      "pod kube-system/coredns-x, on n1: CrashLoopBackOff",
    ]);
    assert.equal((await statusAfter(() => {}, { workloads })).ok, false);
  });

  it("tells a pod that is kept off from one that is missing", async () => {
    const daemonSets = [{ id: "default/a", template: { tolerations: [{ key: "a", value: "b" }] }, pods: new Map() }];
    const status = await statusAfter(() => {}, { workloads: { daemonSets } });
    assert.deepEqual(status.daemonSets["default/a"], {
      m1: "off: taint node-role.kubernetes.io/control-plane:NoSchedule",
      n1: "missing",
    });
    assert.equal(status.ok, false);
  });

  it("finds the selector, affinity or taint that keeps a pod off", () => {
    const node = {
      name: "n",
      labels: { cores: "4" },
      taints: [
        { key: "soft", effect: "PreferNoSchedule" },
        { key: "k", value: "v", effect: "NoExecute" },
      ],
    };
    const all = { tolerations: [{ operator: "Exists" }] };
    const needs = (operator, ...values) => ({
      ...all,
      affinity: {
        nodeAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: {
            nodeSelectorTerms: [{ matchExpressions: [{ key: "cores", operator, values }] }],
          },
        },
      },
    });
    assert.equal(keptOffBy({ ...all, nodeSelector: { gpu: "yes" } }, node), "selector gpu=yes");
    assert.equal(keptOffBy(needs("Gt", "8"), node), "node affinity");
    assert.equal(keptOffBy(needs("In", "4"), node), undefined);
    assert.equal(
      keptOffBy({ tolerations: [{ key: "k", value: "v", effect: "NoSchedule" }] }, node),
      "taint k=v:NoExecute",
    );
  });
});
