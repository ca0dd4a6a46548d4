const assert = require("node:assert/strict");
const { detailsOf } = require("../../../plan/kubernetes/details");
const { rolloutStages } = require("../../../plan/kubernetes/rollout/stages");
const { summarize } = require("../../../plan/kubernetes/summary");
const { formatProviders, parseProviders } = require("../../../survey/kubernetes/encryption");
const { controlPlane, worker, World } = require("../../support/world");

const HOSTS = { m1: controlPlane(10), m2: controlPlane(11), m3: controlPlane(12), n1: worker(21), n2: worker(22) };
const PLANES = ["m1", "m2", "m3"];
const withKeys = (names, more) => ({
  ...HOSTS,
  ...Object.fromEntries(names.map((name) => [name, { ...HOSTS[name], ...more }])),
});
const tasksOf = (plan) => rolloutStages(plan).flatMap(({ jobs }) => jobs.flat());

describe("the plan for production settings", () => {
  let world;
  beforeEach(async () => {
    world = new World();
    await world.up({ hosts: HOSTS });
  });

  it("takes an edit of a pool to that pool alone, and does nothing for its new name", async () => {
    const list = (pool, maxPods) => ({
      hosts: withKeys(["n1"], { pool }),
      pools: { [pool]: { kubelet: { maxPods } } },
    });
    await world.up(list("big", 50));
    assert.deepEqual(detailsOf(await world.up(list("big", 60))), [
      "pools.big.kubelet.maxPods: 50 → 60",
      "1. n1: restart the kubelet",
    ]);
    assert.ok(!world.logins.includes("n2"));
    assert.equal(summarize(await world.plan(list("large", 60))), "");
  });

  it("refuses to move etcd's data", async () => {
    world.hosts.m1.folders = "\n\n/var/lib/etcd";
    const kubernetes = { kubeadm: { cluster: { etcd: { local: { dataDir: "/mnt/etcd" } } } } };
    await assert.rejects(
      world.plan({ hosts: HOSTS, kubernetes }),
      /m1 .*dataDir would move its data from \/var\/lib\/etcd/,
    );
    // As after a restore onto that folder.
    world.hosts.m1.folders = "\n\n/mnt/etcd";
    await world.plan({ hosts: HOSTS, kubernetes });
  });

  it("refuses them in a cluster that another tool built", async () => {
    world.roster.inherited = "true";
    await assert.rejects(
      world.plan({ hosts: HOSTS, kubernetes: { hardening: "cis" } }),
      /kubernetes\.hardening: .*cannot apply/,
    );
  });

  it("refuses a maintenance that would cost the quorum, and one for a host that has not joined", async () => {
    const resting = (...names) => ({ hosts: withKeys(names, { maintenance: true }) });
    const plan = await world.plan(resting("m1"));
    assert.deepEqual([summarize(plan), plan.primary.name], ["drain, for maintenance, m1", "m2"]);
    await assert.rejects(world.plan(resting("m1", "m2")), /would leave 1 of 3 control planes/);
    await assert.rejects(
      world.plan({ hosts: { ...HOSTS, n3: worker(23, { maintenance: true }) } }),
      /n3 .*no member yet/,
    );
  });

  it("refuses a maintenance that would cost a separate etcd its quorum", async () => {
    const member = (octet, maintenance) => worker(octet, { roles: ["worker", "etcd"], maintenance });
    const list = (a, b) => ({ hosts: { m1: HOSTS.m1, a: member(31, a), b: member(32, b), c: member(33) } });
    world = new World();
    await world.up(list());
    await assert.rejects(world.plan(list(true, true)), /would leave 1 of 3 etcd members/);
    world.powerOff("a");
    assert.deepEqual((await world.plan(list(true))).warnings, []);
  });

  it("reboots each member once for an ID, no node that joins, and no control plane while one is down", async () => {
    const list = (id, hosts = HOSTS) => ({ hosts, system: { reboot: { id } } });
    const hosts = { ...HOSTS, n3: worker(23) };
    const plan = await world.up(list("a", hosts));
    assert.equal(summarize(plan), "reboot m1, m2, m3, n1, n2; join n3");
    assert.deepEqual(
      tasksOf(plan)
        .slice(0, 5)
        .map(({ part }) => part),
      ["begin", "drain", "reboot", "rebooted", "finish"],
    );
    assert.equal(summarize(await world.plan(list("a", hosts))), "");
    assert.equal(summarize(await world.plan({ hosts })), "");
    world.powerOff("m3");
    await assert.rejects(world.plan(list("b", hosts)), /m3: is down/);
  });

  describe("and for the key of Secrets", () => {
    const list = (keyId) => ({ hosts: HOSTS, kubernetes: { encryptSecrets: !!keyId && { keyId } } });
    const keysOf = (name) =>
      parseProviders(world.hosts[name].encryption ?? formatProviders([null])).map((key) => key?.name);

    /** Carries out that many of the plan's tasks. `stored` has the keys that some Secret may be written with. */
    async function carryOut(keyId, stored, count = Infinity) {
      const tasks = tasksOf(await world.plan(list(keyId))).filter(({ part }) => /keys|secrets/.test(part));
      for (const { part, node, file } of tasks.slice(0, count)) {
        if (part === "secrets") stored.clear();
        else world.hosts[node.host.name].encryption = file;
        for (const name of PLANES) stored.add(keysOf(name)[0]);
        for (const name of PLANES)
          assert.ok(
            [...stored].every((key) => keysOf(name).includes(key)),
            `${name} reads all`,
          );
      }
    }

    it("lets every API server read every Secret at every step, wherever a run ends and whatever the next one asks", async () => {
      for (const [first, second] of [
        ["b", "b"],
        ["b", "a"],
        ["b", "c"],
        ["b", undefined],
        [undefined, "a"],
      ]) {
        for (let count = 0; count <= 10; count++) {
          for (const name of PLANES) delete world.hosts[name].encryption;
          const stored = new Set([undefined]);
          await carryOut("a", stored);
          await carryOut(first, stored, count);
          await carryOut(second, stored);
          assert.deepEqual([[...stored], ...PLANES.map(keysOf)], Array(4).fill([second]));
        }
      }
    }).timeout(60_000);

    it("makes no new key for one that is lost, and none while a control plane is not Ready", async () => {
      await world.up(list("a"));
      const flag = { "encryption-flag": "/etc/kubernetes/pki/muster-encryption.json" };
      for (const name of PLANES) Object.assign(world.hosts[name], flag);
      await assert.rejects(world.plan(list("a")), /m1, m2, m3: .*muster-encryption\.json is gone/);
      for (const name of PLANES) world.hosts[name].encryption = formatProviders([{ name: "a", secret: name }]);
      await assert.rejects(world.plan(list("a")), /different keys under one ID/);
      for (const name of PLANES) world.hosts[name].encryption = formatProviders([{ name: "a", secret: "s" }]);
      for (const name of PLANES) world.nodes[name].ready = false;
      assert.equal((await world.plan(list("a"))).encryption.final, world.hosts.m1.encryption);
      await assert.rejects(world.plan(list("b")), /every control plane must get the keys/);
    });

    it("refuses a change while a control plane is down or leaves, or has keys of its owner's", async () => {
      const others = Object.fromEntries(Object.entries(HOSTS).filter(([name]) => name !== "m3"));
      await assert.rejects(world.plan({ ...list("a"), hosts: others }), /while the control plane m3 is removed/);
      world.hosts.m1["encryption-flag"] = "/etc/kubernetes/pki/kms.yaml";
      await assert.rejects(world.plan(list("a")), /m1 .*kms\.yaml, whose keys/);
      world.powerOff("m3");
      await assert.rejects(world.plan(list("a")), /every control plane must get the keys/);
    });
  });
});
