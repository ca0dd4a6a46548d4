// The rules of removal and ownership, which are the same for nodes, a separate etcd and a Swarm.
const assert = require("node:assert/strict");
const { readFileSync } = require("node:fs");
const { digest } = require("../../../plan/digest");
const { knownCredentials, targetFrom } = require("../../../plan/membership/contacts");
const { summarize } = require("../../../plan/kubernetes/summary");
const swarmPlan = require("../../../plan/swarm");
const swarmSummary = require("../../../plan/swarm/summary");
const { useScratch } = require("../../support/scratch");
const { controlPlane, etcdHost, markText, worker, World } = require("../../support/world");
const swarmWorld = require("../swarm/world");

const NAMES = ["a", "b", "c", "d", "e"];
const hostsOf = (make, names, own = {}) =>
  Object.fromEntries([...names].map((name) => [name, { ...make(20 + NAMES.indexOf(name)), ...own[name] }]));

/** Gives the plan of `after`, for the cluster that `before` built. */
function inCluster(make) {
  const list = ({ names, own, ...more }) => ({ hosts: { m: controlPlane(10), ...hostsOf(make, names, own) }, ...more });
  return async (before, after) => {
    const world = new World();
    await world.up(list(before));
    return world.plan(list(after));
  };
}

async function inSwarm(before, after) {
  const { builtFacts, host, IDENTITY, surveyOf } = swarmWorld;
  const node = (octet) => host(octet, "node");
  const list = ({ names, own, ...more }) => ({
    hosts: { m: host(10, "etcd", "manager"), ...hostsOf(node, names, own) },
    ...more,
  });
  return swarmPlan.plan(await surveyOf(list(after), builtFacts(list(before))), IDENTITY);
}

describe("membership", () => {
  for (const [kind, planOf] of Object.entries({
    nodes: inCluster(worker),
    "a separate etcd": inCluster(etcdHost),
    "a Swarm": inSwarm,
  })) {
    describe(`of ${kind}`, () => {
      const resets = async (...lists) => (await planOf(...lists)).resets.map(({ name }) => name);
      const all = { names: "abcde" };

      it("goes from five to one only with allowMassRemoval", async () => {
        await assert.rejects(planOf(all, { names: "a" }), /b, c, d, e: this run would remove 4 of .*allowMassRemoval/);
        assert.deepEqual(await resets(all, { names: "a", allowMassRemoval: true }), ["b", "c", "d", "e"]);
      });

      it("refuses a retain that comes with the deleted line, and honours one that came before", async () => {
        await assert.rejects(
          planOf(all, { names: "abcd", retain: true }),
          /e: would be reset, since retain was not set/,
        );
        assert.deepEqual(await resets({ ...all, retain: true }, { names: "abcd", retain: true }), []);
        assert.deepEqual(await resets({ ...all, own: { e: { retain: true } } }, { names: "abcd" }), []);
      });

      it("resets a host with retain: false under a top-level retain", async () => {
        const before = { ...all, retain: true, own: { e: { retain: false } } };
        assert.deepEqual(await resets(before, { names: "abcd", retain: true }), ["e"]);
      });

      it("finds the login of a deleted line in the roster, unless its secrets were its own", async () => {
        const own = { d: { ssh: { user: "ops", port: 2222 } }, e: { ssh: { password: "its-own" } } };
        const ssh = { password: "shared-word" };
        const { resets } = await planOf({ ...all, own, ssh }, { names: "abc", ssh });
        assert.doesNotMatch(JSON.stringify(resets), /its-own|shared-word/);
        const known = knownCredentials(swarmWorld.specOf({ hosts: { m: controlPlane(10) }, ssh }));
        assert.deepEqual(
          JSON.parse(JSON.stringify(resets.map(({ name, contact }) => targetFrom(name, contact, known)))),
          [{ name: "d", address: "198.51.100.23", ssh: { user: "ops", port: 2222, password: "shared-word" } }, null],
        );
      });
    });
  }

  describe("in a cluster", () => {
    const HOSTS = { m: controlPlane(10), ...hostsOf(worker, "ab") };
    const FEWER = { hosts: { m: HOSTS.m, a: HOSTS.a } };
    let world;
    beforeEach(async () => {
      world = new World();
      await world.up({ hosts: HOSTS });
    });

    it("finishes a removal that broke off before the reset, also if the node has registered again", async () => {
      delete world.roster["host.b"];
      assert.equal(summarize(await world.plan(FEWER)), "drain and reset b");
      delete world.nodes.b;
      assert.equal(summarize(await world.plan(FEWER)), "reset b");
    });

    it("resets nothing when the roster is lost", async () => {
      world.roster = undefined;
      world.nodes.m.labels = { "node-role.kubernetes.io/control-plane": "" };
      const { resets, warnings } = await world.plan({ ...FEWER, adopt: true });
      assert.deepEqual(resets, []);
      assert.match(warnings.join(), /b .*leaves it alone/);
    });

    it("lifts a cordon of its own", async () => {
      world.nodes.b.annotations = { "muster/cordoned": "true" };
      const plan = await world.plan({ hosts: HOSTS });
      assert.deepEqual([summarize(plan), plan.needsRollCall], ["uncordon b", true]);
    });

    it("never advises to reset the running cluster of a stack that may have been renamed", async () => {
      world.hosts.m.mark = markText({ name: "m", role: "control-plane", cluster: "other" });
      const isHarmless =
        (pattern) =>
        ({ message }) =>
          pattern.test(message) && !/kubeadm reset/.test(message);
      await assert.rejects(world.plan({ hosts: HOSTS }), isHarmless(/m .*If that stack was renamed/));
      world.roster["contact.kubernetes.m"] = JSON.stringify({ cluster: "other", stack: "muster/prod" });
      await assert.rejects(
        world.plan({ hosts: HOSTS, adopt: true }),
        isHarmless(/m .*belongs to the stack muster\/prod/),
      );
    });
  });

  it("lets no member join a Swarm's etcd while another is off", async () => {
    const { builtFacts, host, IDENTITY, surveyOf } = swarmWorld;
    const hosts = { m: host(10, "etcd", "manager", "node"), ...hostsOf((octet) => host(octet, "etcd"), "ab") };
    const survey = await surveyOf(
      { hosts: { m: hosts.m, b: hosts.b, c: host(30, "etcd") } },
      { ...builtFacts({ hosts }), b: null },
    );
    assert.throws(() => swarmPlan.plan(survey, IDENTITY), /c: cannot join etcd while a member is down. Bring b back/);
  });
});

describe("registries with CAs, in another order", () => {
  const write = useScratch();
  let registries, reversed;
  beforeEach(() => {
    registries = Object.fromEntries(
      ["z", "a", "k"].map((name) => [`${name}.example`, { caPath: write(`${name}.crt`, name) }]),
    );
    reversed = Object.fromEntries(Object.entries(registries).reverse());
  });

  it("restart nothing, also where 900f96c stored the digest, though a swap of two CAs does", async () => {
    const world = new World();
    const hosts = { m: controlPlane(10) };
    const { spec } = await world.up({ hosts, registries });
    assert.equal(summarize(await world.plan({ hosts, registries: reversed })), "");

    const current = world.roster["host.m"];
    const texts = Object.values(registries).map(({ caPath }) => readFileSync(caPath, "utf8"));
    const runtime = digest([digest([spec.registries, texts]), spec.containerd]);
    world.roster["host.m"] = JSON.stringify({ ...JSON.parse(current), runtime });
    for (const each of [registries, reversed])
      assert.equal(summarize(await world.plan({ hosts, registries: each })), "");

    world.roster["host.m"] = current;
    write("a.crt", "k");
    write("k.crt", "a");
    assert.equal(summarize(await world.plan({ hosts, registries })), "update containerd on m");
  });

  it("change no host of a Swarm", async () => {
    assert.equal(
      swarmSummary.summarize(await inSwarm({ names: "a", registries }, { names: "a", registries: reversed })),
      "",
    );
  });
});
