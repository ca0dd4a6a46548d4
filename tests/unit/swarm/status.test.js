const assert = require("node:assert/strict");
const { describeSwarm } = require("../../../cli/commands/status/text");
const { swarmStatus } = require("../../../plan/swarm/status");
const { builtFacts, host, inDays, surveyOf, THREE } = require("./world");

const statusOf = async (settings, facts) => swarmStatus(await surveyOf({ hosts: THREE, ...settings }, facts));
const drifts = ({ hosts }) => Object.fromEntries(hosts.map(({ name, drift }) => [name, drift.join("; ")]));

describe("the status of a Swarm", () => {
  it("shows etcd's health and the days that certificates have left", async () => {
    const facts = builtFacts({ hosts: THREE });
    facts.b["expires:198.51.100.100:2375"] = inDays(700);
    const status = await statusOf({}, facts);
    assert.equal(status.ok, true);
    assert.match(describeSwarm(status), /^a +198.51.100.100 +Healthy +healthy +700 +-$/m);
  });

  it("finds missing and extra hosts, images not pulled and certificates that are due", async () => {
    const facts = builtFacts({ hosts: THREE });
    facts.b["expires:198.51.100.101:2376"] = inDays(10);
    const status = await statusOf(
      { hosts: { a: THREE.a, b: THREE.b, d: host(4, "node") }, swarm: { images: ["x"] } },
      facts,
    );
    assert.equal(status.ok, false);
    assert.deepEqual(drifts(status), {
      a: "lacks x",
      b: "its certificates are due for renewal; lacks x",
      c: "not on the list",
      d: "not Healthy; not on the roster",
    });
  });

  it("finds settings that have not been applied", async () => {
    const status = await statusOf({ swarm: { etcd: { legacyPort: 4002 } } }, builtFacts({ hosts: THREE }));
    assert.deepEqual(drifts(status), { a: "its settings differ from the list", b: "", c: "" });
  });
});
