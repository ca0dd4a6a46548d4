// What the plan makes of the differences between hosts' systems and versions.
const assert = require("node:assert/strict");
const { detailsOf } = require("../../../plan/kubernetes/details");
const { rolloutStages } = require("../../../plan/kubernetes/rollout/stages");
const { summarize } = require("../../../plan/kubernetes/summary");
const { kubeletFlags, kubeletPatch } = require("../../../plan/render/kubelet");
const { controlPlane, worker, World } = require("../../support/world");

const hosts = { m1: controlPlane(10), m2: controlPlane(11), n1: worker(21) };
const list = (kubernetes, more) => ({ hosts, kubernetes, ...more });
const proxy = (kubeProxy) => list({ kubeadm: { kubeProxy } });
const tasksOf = (plan) =>
  rolloutStages(plan).flatMap(({ jobs }) => jobs.flat().map(({ node, part }) => `${node.host.name} ${part}`));

describe("the plan for current systems", () => {
  let world;
  beforeEach(() => (world = new World()));

  it("names each host's own resolver, as a patch or before 1.25 as a flag, unless the list names one", async () => {
    const facts = { resolver: { file: "/etc/resolv.conf", servers: ["192.0.2.53"] } };
    const told = async (kubernetes) => {
      const { spec } = await world.plan(list(kubernetes));
      return [kubeletPatch(spec, facts), kubeletFlags(spec, facts).match(/--[\w=/.-]+/g)];
    };
    assert.deepEqual(await told({ version: "v1.25.0" }), ['{"resolvConf":"/etc/resolv.conf"}', null]);
    assert.deepEqual(await told({ version: "v1.24.0" }), [undefined, ["--resolv-conf=/etc/resolv.conf"]]);
    assert.deepEqual(await told({ kubeadm: { kubelet: { resolvConf: "/etc/pods" } } }), [undefined, null]);
  });

  it("takes a host with any old containerd once containerd.version replaces that", async () => {
    world.hosts.n1 = { containerd: "containerd github.com/containerd/containerd 1.4.13" };
    await assert.rejects(
      world.plan(list({ version: "v1.34.3" })),
      /1\.4\.13 is too old.*set containerd\.version to 1\.7/,
    );
    const { nodes } = await world.plan(list({ version: "v1.34.3" }, { containerd: { version: "1.7.34" } }));
    assert.deepEqual(nodes.at(-1).following, ["containerd"]);
  });

  it("has etcd write a checkpoint once the last control plane has 3.6, and in no other upgrade", async () => {
    await world.up(list({ version: "v1.33.4" }));
    const checkpoints = async (version) =>
      tasksOf(await world.up(list({ version }))).filter((task) => task.endsWith("checkpoint"));
    assert.deepEqual(await checkpoints("v1.33.5"), []);
    assert.deepEqual(await checkpoints("v1.34.3"), ["m2 checkpoint"]);
    assert.deepEqual(await checkpoints("v1.34.4"), []);
  });

  describe("and for new settings of kube-proxy", () => {
    beforeEach(async () => {
      await world.up(proxy({ clusterCIDR: "10.244.0.0/16" }));
      world.facts["kube-proxy"] = "mode: ''\nclusterCIDR: 10.244.0.0/16\nportRange: ''";
    });

    it("restarts it on the nodes that are up, checks their traffic, and is then done", async () => {
      world.powerOff("n1");
      const plan = await world.up(proxy({ clusterCIDR: "10.244.0.0/16", mode: "nftables" }));
      assert.equal(summarize(plan), "restart kube-proxy on m1, m2; check the pod traffic of m1, m2");
      assert.deepEqual(detailsOf(plan), [
        "kubernetes.kubeadm.kubeProxy.mode: iptables → nftables",
        "1. Every node, one at a time: restart kube-proxy",
      ]);
      assert.deepEqual(tasksOf(await world.plan(proxy({ clusterCIDR: "10.244.0.0/16", mode: "nftables" }))), []);
    });

    it("says that Services pause between iptables and ipvs", async () => {
      assert.match(detailsOf(await world.plan(proxy({ mode: "ipvs" }))).at(-1), /Services pause on that node/);
    });

    it("rolls the old ones out again if the edit is undone after an interruption", async () => {
      world.roster.settings = JSON.stringify((await world.plan(proxy({ mode: "ipvs" }))).kubeProxy.settingsDuring);
      const plan = await world.plan(proxy({ clusterCIDR: "10.244.0.0/16" }));
      assert.deepEqual([tasksOf(plan), plan.kubeProxy.cleansUp], [["m1 kube-proxy"], true]);
    });

    it("refuses them in a cluster that another tool built", async () => {
      world.roster.inherited = "true";
      await assert.rejects(world.plan(proxy({ mode: "ipvs" })), /kubeadm\.kubeProxy: differs/);
    });
  });
});
