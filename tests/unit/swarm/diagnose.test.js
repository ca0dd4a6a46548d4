const assert = require("node:assert/strict");
const { diagnose } = require("../../../plan/swarm/diagnose");
const { answer, builtFacts, container, inDays, managerInfo, sockets, surveyOf, THREE } = require("./world");

const [A, B, C] = ["198.51.100.100:2375", "198.51.100.101:2375", "198.51.100.10:2375"];
const ETCD = "198.51.100.100:2379";

/** The findings, after `spoil` has changed the facts of a healthy Swarm. */
async function findings(spoil) {
  const facts = builtFacts({ hosts: THREE });
  spoil(facts);
  return diagnose(await surveyOf({ hosts: THREE }, facts));
}

const listC = (facts, ...how) =>
  (facts.b.info = managerInfo([[A, "Healthy"], [B, "Healthy"], ...how.map((each) => [C, ...each])]));

function unregisterC(facts) {
  listC(facts);
  for (const name of "ab")
    facts[name][`registered:${ETCD}`] = answer({ node: { nodes: [{ value: A }, { value: B }] } });
}

const CASES = {
  "no listener": [
    (facts) => {
      listC(facts, ["Pending"]);
      facts.c.listening = "0100007F:0947";
      facts.b[`link:${C}`] = "refused";
    },
    /^c \(198.51.100.10\): Docker has no listener on 198.51.100.10:2375/,
  ],
  "a firewall that poses as a closed port, before the manager notices": [
    (facts) => (facts.b[`link:${C}`] = "refused"),
    /^c .*a firewall rejects connections from b \(198.51.100.101\) to its TCP port 2375/,
  ],
  "a firewall that drops a node's way to etcd": [
    (facts) => {
      unregisterC(facts);
      facts.c[`link:${ETCD}`] = "silent";
    },
    /^a .*a firewall drops connections from c .* port 2379/,
  ],
  "a changed engine ID": [(facts) => (facts.c.engineId = "another"), /^c .*engine ID has changed/],
  "a join container that died": [
    (facts) => {
      facts.c.containers = container("j", "swarm", ["join"], { status: "exited", exitCode: 1 });
      facts.c["log:j"] = "discovery required";
    },
    /^c .*join container "j" has died \(exited, exit code 1; its last output: discovery required\)/,
  ],
  "no join container": [
    (facts) => {
      unregisterC(facts);
      facts.c.containers = "";
    },
    /^c .*no join container.*--addr=198.51.100.10:2375 etcd:\/\/198.51.100.100:2379\/swarm/,
  ],
  "a join on another path of etcd": [
    (facts) => {
      unregisterC(facts);
      facts.c.containers = container("j", "swarm:1.1", ["join", "--addr", C, `etcd://${ETCD}/other`]);
    },
    /^c .*"j" uses the wrong etcd/,
  ],
  "a join that advertises another address": [
    (facts) => {
      unregisterC(facts);
      facts.c.containers = container("j", "swarm", ["join", `--addr=${A}`, "etcd://a:4001/swarm/"]);
    },
    /^c .*advertises 198.51.100.100:2375, not 198.51.100.10:2375/,
  ],
  "an etcd with no v2 API": [
    (facts) => {
      for (const name of "ab") {
        for (const key of ["members", "registered", "roster"])
          facts[name][`${key}:${ETCD}`] = "404 page not found\n\n404";
      }
    },
    /^a .*has no v2 API.*--enable-v2/,
  ],
  "an engine too new for Swarm": [
    (facts) => {
      listC(facts, ["Pending"]);
      facts.c.minApi = "1.44";
    },
    /^c .*minimum API version is 1.44.*min-api-version/,
  ],
  "clones under an old Swarm": [
    (facts) => listC(facts, ["Pending", "ID duplicated. engine shared by this node"]),
    /^c .*same engine ID as a \(198.51.100.100\)/,
  ],
  "a manager that is not there": [
    (facts) =>
      Object.assign(facts.b, { info: "\n000", listening: sockets(2375), "link:198.51.100.101:2376": "refused" }),
    /^b .*no Swarm manager listens/,
  ],
  "a published port with no manager behind it": [
    (facts) => {
      Object.assign(facts.b, { info: "\n000", "link:198.51.100.101:2376": "refused" });
      const ports = { "2376/tcp": [{ HostPort: "2376" }] };
      facts.b.containers = container("m", "swarm", ["manage"], { network: "bridge", ports });
    },
    /^b .*no Swarm manager listens/,
  ],
  "an expired certificate": [(facts) => (facts.b[`expires:${C}`] = inDays(-2)), /^c .*certificates expired on \d{4}-/],
  "a host that is off": [(facts) => (facts.c = null), /^c .*unreachable/],
  "a Pending node with no known cause": [(facts) => listC(facts, ["Pending", "odd"]), /^c .*Pending \(odd\)/],
  "a missing node whose address is the start of another's": [
    (facts) => listC(facts),
    /^c .*not listed by the manager on b/,
  ],
};

describe("the diagnosis of a Swarm", () => {
  it("finds nothing in a healthy one", async () => assert.deepEqual(await findings(() => {}), []));

  for (const [name, [spoil, pattern]] of Object.entries(CASES)) {
    it(`names ${name}, and nothing else`, async () => {
      const found = await findings(spoil);
      assert.equal(found.length, 1, found.join("\n"));
      assert.match(found[0], pattern);
    });
  }
});

describe("the doctor, with two managers", () => {
  const hosts = { ...THREE, a: { ...THREE.a, roles: [...THREE.a.roles, "swarm-manager"] } };
  const asReplica = (facts) =>
    (facts.info = facts.info.replace('["Role","primary"]', '["Role","replica"],["Primary","198.51.100.100:2376"]'));

  it("accepts the primary that a replica names only while that says so itself", async () => {
    const facts = builtFacts({ hosts });
    asReplica(facts.b);
    assert.deepEqual(diagnose(await surveyOf({ hosts }, facts)), []);
    asReplica(facts.a);
    const found = diagnose(await surveyOf({ hosts }, facts));
    assert.equal(found.length, 2);
    for (const each of found)
      assert.match(each, /takes 198\.51\.100\.100:2376 for the primary, which no longer is one/);
  });
});
