// An etcd that is not on the control planes.
const assert = require("node:assert/strict");
const yaml = require("js-yaml");
const { initConfig } = require("../../../plan/render/kubeadm");
const { summarize } = require("../../../plan/kubernetes/summary");
const { controlPlane, etcdHost, markText, worker, World } = require("../../support/world");

const NODES = { m1: controlPlane(10), n1: worker(11) };
const ETCD = { e1: etcdHost(2), e2: etcdHost(21), e3: etcdHost(22), e4: etcdHost(23), e5: etcdHost(24) };
const list = (...names) => ({ hosts: { ...NODES, ...Object.fromEntries(names.map((name) => [name, ETCD[name]])) } });
const etcdOf = ({ spec, primary }) => yaml.loadAll(initConfig(spec, primary))[1].etcd;

describe("the plan for etcd", () => {
  let world;
  beforeEach(() => (world = new World()));
  const summary = async (settings) => summarize(await world.plan(settings));
  const refuses = (settings, message) => assert.rejects(world.plan(settings), { name: "MusterError", message });

  it("is stacked while only control planes have the role", async () => {
    const plan = await world.plan({ hosts: { m1: controlPlane(10, { roles: ["control-plane", "etcd"] }) } });
    assert.deepEqual([summarize(plan), etcdOf(plan)], ["start a cluster on m1", undefined]);
  });

  it("is separate on every host with the role, once one of them is no control plane", async () => {
    const hosts = { m1: controlPlane(10, { roles: ["control-plane", "etcd"] }), e1: ETCD.e1, e2: ETCD.e2 };
    const plan = await world.plan({
      hosts,
      kubernetes: { kubeadm: { cluster: { etcd: { local: { imageTag: "x" } } } } },
    });
    assert.equal(summarize(plan), "start etcd on e1; add an etcd member on e2, m1; start a cluster on m1");
    assert.deepEqual(Object.keys(etcdOf(plan)), ["external"]);
    assert.deepEqual(
      etcdOf(plan).external.endpoints,
      [2, 21, 10].map((octet) => `https://198.51.100.${octet}:2379`),
    );
  });

  it("takes a named one as it is, and not beside hosts of its own", async () => {
    const kubernetes = { etcd: { endpoints: ["http://192.0.2.5:2379"] } };
    assert.deepEqual(etcdOf(await world.plan({ ...list(), kubernetes })), { external: kubernetes.etcd });
    await refuses({ ...list("e1"), kubernetes }, /e1\.roles: has the role etcd, but/);
    await refuses({ ...list(), kubernetes: { etcd: { ...kubernetes.etcd, caPath: "ca" } } }, /Give all three/);
  });

  it("refuses a host with other data, or with another cluster's member", async () => {
    world.etcdHosts = {
      e1: { traits: "systemd\npackages\netcd-data" },
      e2: { mark: markText({ cluster: "x", stack: "prod" }) },
    };
    await refuses(list("e1", "e2", "e3"), /e1 .*holds data[^]*e2 .*the stack muster\/prod/);
  });

  describe("that is separate", () => {
    beforeEach(() => world.up(list("e1", "e2", "e3")));

    it("changes nothing, and refuses to become stacked", async () => {
      assert.equal(await summary(list("e3", "e2", "e1")), "");
      await refuses(list(), /etcd: is stacked, not separate/);
    });

    it("tells the control planes, and no worker, of new members", async () => {
      assert.equal(
        await summary(list("e2", "e3", "e4")),
        "add an etcd member on e4; remove the etcd member of e1; roll the new settings out to m1; delete the etcd data of e1",
      );
      assert.ok(!world.logins.includes("n1"));
    });

    it("keeps a member that is off, and then neither adds one nor drops a live one", async () => {
      world.powerOff("e1");
      assert.match((await world.plan(list("e1", "e2", "e3"))).warnings[0], /^e1 .*stays an etcd member/);
      await refuses(list("e1", "e2", "e3", "e4"), /e4: cannot join etcd while a member is down/);
      await refuses(list("e1", "e2"), /e3: without it only 1 of 2/);
      assert.match(await summary(list("e2", "e3", "e4")), /^add an etcd member on e4; remove the etcd member of e1/);
    });

    it("takes no control plane while a member is down", async () => {
      world.powerOff("e1");
      await refuses({ hosts: { ...list("e1", "e2", "e3").hosts, m2: controlPlane(12) } }, /m2: .*Bring e1 back/);
    });

    it("goes no further when an alarm makes every member unhealthy", async () => {
      for (const facts of Object.values(world.etcdHosts)) facts.health = "";
      await refuses(list("e1", "e2", "e3"), /e1, e2, e3: no etcd member is healthy/);
    });

    it("is adopted only whole, after its state is lost", async () => {
      for (const facts of Object.values(world.etcdHosts)) facts.mark = facts.mark.replace(/cluster=.*/, "cluster=old");
      await refuses(list("e1", "e2", "e3"), /e1 .*set adopt: true/);
      await refuses({ ...list("e1"), adopt: true }, /e2, e3: are members of the etcd to adopt/);
      assert.equal(await summary({ ...list("e1", "e2", "e3"), adopt: true }), "adopt the etcd of e1, e2, e3");
    });

    it("rejoins a member that was reinstalled", async () => {
      world.wipe("e1");
      assert.equal(await summary(list("e1", "e2", "e3")), "add an etcd member on e1");
    });

    it("refuses to rename or move a member", async () => {
      await refuses({ hosts: { ...list("e2", "e3").hosts, other: ETCD.e1 } }, /other .*it joined as e1/);
      await refuses({ hosts: { ...list("e2", "e3").hosts, e1: ETCD.e4 } }, /e1 .*cannot change its address/);
    });

    it("never starts an empty etcd under the cluster", async () => {
      await refuses(list("e4", "e5"), /none has the cluster's etcd/);
      for (const name of ["e1", "e2"]) world.wipe(name);
      await refuses(list("e1", "e2", "e3"), /e3: etcd does not answer/);
    });

    it("keeps a member that the API servers know", async () => {
      world.etcdServers = "https://198.51.100.2:2379";
      await refuses(list("e2", "e3"), /e1: is the last etcd member that the API servers use/);
    });
  });

  it("holds its promises for any members, faults and edit", async () => {
    let seed = 11;
    const below = (bound) => (seed = (seed * 48271) % 2147483647) % bound;
    let planned = 0;
    for (let round = 0; round < 300; round++) {
      const before = Object.keys(ETCD).filter((name) => name === "e3" || below(3) > 0);
      world = new World();
      await world.up(list(...before));
      const broken = before.filter(() => below(5) === 0);
      for (const name of broken) world[below(2) ? "powerOff" : "wipe"](name);
      const after = Object.keys(ETCD).filter((name) => before.includes(name) === below(4) > 0);
      const plan = await world
        .plan(list(...after))
        .catch((error) => assert.equal(error.name, "MusterError", error.stack));
      if (!plan) continue;
      planned++;
      const story = JSON.stringify({ before, broken, after, plan: summarize(plan) });
      for (const { host, action } of plan.etcd.hosts) {
        assert.notEqual(action, "start", story);
        if (before.includes(host.name) && !broken.includes(host.name)) assert.equal(action, "keep", story);
      }
      assert.deepEqual(
        plan.etcd.removed.map(({ name }) => name).sort(),
        before.filter((name) => !after.includes(name)).map((name) => `muster-${name}`),
        story,
      );
      assert.ok(after.filter((name) => !world.hosts[name]?.off).length > after.length / 2, story);
    }
    assert.ok(planned > 100 && planned < 280, String(planned));
  });
});
