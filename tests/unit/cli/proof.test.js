// The proof of pod traffic, with a runner that logs in nowhere. tests/long/checks/causes.test.js runs it on hosts.
const assert = require("node:assert/strict");
const path = require("node:path");
const { prove } = require("../../../components/kubernetes/proof/prove");
const { MusterError } = require("../../../config/errors");
const { validate } = require("../../../config/schema/validate");
const { proofOf } = require("../../../plan/kubernetes/proof");
const { controlPlane, worker, World } = require("../../support/world");

const hosts = { m1: controlPlane(10), n1: worker(11), n2: worker(12) };

describe("the proof of pod traffic", () => {
  const spec = validate([{ source: "test", settings: { hosts } }]);
  const [m1, n1, n2] = spec.hosts;
  const POD_ON = { m1: "m1 10.244.0.5 containerd://a", n1: "n1 10.244.1.2 containerd://b" };
  let calls, warnings;

  /** `answers` has, by "HOST SCRIPT", its facts or its error. */
  function proveWith(nodes, answers, working = Object.keys(hosts)) {
    [calls, warnings] = [{}, []];
    const runner = async ({ name }, { file, values }) => {
      const call = `${name} ${path.basename(file, ".sh")}`;
      calls[call] = values;
      if (answers[call] instanceof Error) throw answers[call];
      return answers[call] ?? {};
    };
    return prove(proofOf(spec, { purpose: "up", primary: m1, nodes, working }), runner, (text) => warnings.push(text));
  }

  it("logs in to the primary and the new node, which must reach a pod on another", async () => {
    const started = { pods: `${POD_ON.m1}\n${POD_ON.n1}`, "dns-pods": "n2 10.244.2.2 containerd://c" };
    assert.deepEqual(await proveWith([n1], { "m1 start-pods": started }), {});
    assert.deepEqual(Object.keys(calls), ["m1 start-pods", "n1 traffic", "m1 delete-pods"]);
    assert.deepEqual(
      calls["n1 traffic"].TARGETS.map(({ address, outcome }) => `${address} ${outcome}`),
      ["10.244.2.2:53 open", "10.244.0.5:9 refused"],
    );
  });

  it("has no other node to reach in a cluster of one", async () => {
    await proveWith([m1], { "m1 start-pods": { pods: POD_ON.m1, "dns-pods": POD_ON.m1 } }, ["m1"]);
    assert.deepEqual([calls["m1 start-pods"].PEER, calls["m1 traffic"].TARGETS], ["", []]);
  });

  it("warns if no other node has a pod to reach", async () => {
    assert.deepEqual(await proveWith([n1], { "m1 start-pods": { pods: POD_ON.n1, "dns-pods": POD_ON.n1 } }), {});
    assert.match(warnings.join(), /n1 .*no pod started on m1, so its traffic to other nodes is not checked/);
  });

  it("gives each node its own fault", async () => {
    const faults = await proveWith([m1, n1, n2], {
      "m1 start-pods": { pods: `m1 10.88.0.2 containerd://a\n${POD_ON.n1}`, "fault-n2": "no pod can start" },
      "n1 traffic": new MusterError("reaches nothing"),
    });
    assert.match(faults.m1, /got the address 10\.88\.0\.2, outside kubernetes\.podsCidr 10\.244\.0\.0\/16/);
    assert.deepEqual([faults.n1, faults.n2], ["reaches nothing", "no pod can start"]);
  });

  it("fails a node whose pod is gone", async () => {
    assert.match((await proveWith([n1], {})).n1, /a pod started on it, and then ended/);
  });

  it("deletes its pods after a failure too", async () => {
    await assert.rejects(proveWith([n1], { "m1 start-pods": new MusterError("no API") }), /no API/);
    assert.deepEqual(Object.keys(calls), ["m1 start-pods", "m1 delete-pods"]);
  });

  describe("is planned", () => {
    let world;
    beforeEach(() => (world = new World()));
    const proven = async (kubernetes = {}, more = {}) =>
      (await world.up({ hosts: { ...hosts, ...more }, kubernetes })).nodes
        .filter(({ proves }) => proves)
        .map(({ host }) => host.name);

    it("for the nodes that join or change, and no others", async () => {
      assert.deepEqual(await proven(), ["m1", "n1", "n2"]);
      assert.deepEqual(await proven(), []);
      assert.deepEqual(await proven({ kubeletArgs: { v: "1" } }), ["m1", "n1", "n2"]);
      assert.deepEqual(await proven({ kubeletArgs: { v: "1" } }, { n3: worker(13) }), ["n3"]);
    });

    it("again for a node whose update ended without one", async () => {
      await proven();
      world.roster["host.n2"] = JSON.stringify({ ...JSON.parse(world.roster["host.n2"]), unproven: true });
      assert.deepEqual(await proven(), ["n2"]);
      assert.deepEqual(await proven(), []);
    });

    for (const kubernetes of [{ network: "none" }, { checks: { traffic: false } }]) {
      it(`for no node with ${JSON.stringify(kubernetes)}`, async () => assert.deepEqual(await proven(kubernetes), []));
    }
  });
});
