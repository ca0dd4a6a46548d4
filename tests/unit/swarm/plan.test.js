const assert = require("node:assert/strict");
const { createAuthorities, issue } = require("../../../components/runtime/certificates");
const { plan } = require("../../../plan/swarm");
const { summarize } = require("../../../plan/swarm/summary");
const { blankFacts, builtFacts, container, host, IDENTITY, inDays, sockets, surveyOf, THREE } = require("./world");

const planOf = async (settings, facts, identity = IDENTITY) =>
  plan(await surveyOf({ hosts: THREE, ...settings }, facts), identity);
const worked = ({ hosts }) => hosts.filter((each) => each.needsWork).map((each) => each.host.name);
const built = (hosts = THREE) => builtFacts({ hosts });
const blankC = (more) => ({ c: { ...blankFacts("198.51.100.10"), ...more } });
const HA = { a: host(100, "etcd", "manager"), b: host(101, "etcd", "manager"), c: host(10, "etcd", "node") };
const TWO = { a: THREE.a, b: THREE.b };
const OTHER = { id: "other", project: "muster", stack: "other" };

describe("the plan for a Swarm", () => {
  it("founds etcd on one blank host, under the member name", async () => {
    const { etcd } = await planOf({ hosts: HA }, {});
    assert.equal(etcd.founder.name, "a");
    assert.deepEqual([...etcd.names.values()], ["etcd0", "etcd0-b", "etcd0-c"]);
  });

  it("never founds a second etcd when a blank member sorts first", async () => {
    const planned = await planOf({ hosts: HA }, { ...built(HA), a: undefined });
    assert.equal(planned.etcd.founder, undefined);
    assert.deepEqual(worked(planned), ["a"]);
  });

  it("never founds one over data, even if no member answers", async () => {
    const facts = { c: { ...blankFacts("198.51.100.10"), etcdData: "yes" } };
    assert.equal((await planOf({ hosts: HA }, facts)).etcd.founder, undefined);
  });

  it("refuses to drop two etcd members that are down, which would leave no quorum", async () => {
    const facts = built(HA);
    for (const key of Object.keys(facts.a).filter((name) => /^(members|roster|registered):/.test(name))) {
      if (key !== "members:198.51.100.100:2379") facts.a[key] = "\n000";
    }
    const hosts = { a: host(100, "etcd", "manager", "node") };
    await assert.rejects(planOf({ hosts }, facts), /no quorum without its members at .*101:2380 and .*10:2380/);
  });

  it("has nothing to do for a Swarm that matches its list", async () => {
    const planned = await planOf({}, built());
    assert.deepEqual([worked(planned), planned.needsRollCall, planned.warnings], [[], false, []]);
  });

  it("only pulls when an image is added", async () => {
    const planned = await planOf({ swarm: { images: ["nginx"] } }, built());
    assert.deepEqual([worked(planned), planned.needsRollCall], [[], true]);
    assert.deepEqual(
      planned.hosts.flatMap((each) => each.pulls),
      ["nginx", "nginx", "nginx"],
    );
  });

  it("calls the roll for a deleted line", async () => {
    const planned = await planOf({ hosts: { a: THREE.a, b: THREE.b } }, built());
    assert.deepEqual([worked(planned), planned.removed, planned.needsRollCall], [[], ["c"], true]);
  });

  it("holds back a member that is off, and exports a manager that is on", async () => {
    const planned = await planOf({ hosts: HA, swarm: { image: "swarm:1.2.8" } }, { ...built(HA), a: null });
    assert.deepEqual([worked(planned), planned.manager.name], [["b", "c"], "b"]);
    assert.match(planned.warnings.join(), /a .*unreachable.*catches up/);
  });

  it("warns of a restart only where the owner's containers run", async () => {
    const { warnings } = await planOf({}, blankC({ docker: "running", running: "db" }));
    assert.equal(warnings.length, 1);
    assert.match(warnings[0], /^c .*Docker will be restarted.*\(db\)/);
  });

  it("leaves alone an etcd of the owner's on another port", async () => {
    const etcd = container("other", "bitnami/etcd:3", [], {
      network: "bridge",
      ports: { "2379/tcp": [{ HostPort: "12379" }] },
    });
    const planned = await planOf({ adopt: true }, { a: { ...blankFacts("198.51.100.100"), containers: etcd } });
    assert.deepEqual(planned.hosts[0].replaces, []);
  });

  it("says what it will do", async () => {
    const planned = await planOf({ hosts: { ...TWO, d: host(4, "node") }, swarm: { images: ["nginx"] } }, built());
    assert.equal(summarize(planned), "join d; pull images on a, b, d; reset c");
  });

  it("renews a certificate that a manager is shown with under 60 days left, and warns of the restart", async () => {
    const facts = built();
    Object.assign(facts.b, { "expires:198.51.100.10:2375": inDays(59), "expires:198.51.100.100:2375": inDays(60) });
    facts.c.running = "db";
    const planned = await planOf({}, facts);
    assert.equal(summarize(planned), "renew the certificates of c");
    assert.match(planned.warnings.join(), /^c .*Docker will be restarted.*\(db\)/);
  });

  it("renews a certificate file that has expired or is damaged", async () => {
    const facts = built();
    const { etcd } = await createAuthorities();
    facts.a.certificates = (await issue(etcd, { name: "a", lifetime: -1000 }, ["serverAuth"])).cert;
    facts.b.certificates = etcd.cert;
    facts.c.certificates = `${etcd.cert}-----BEGIN CERTIFICATE-----\nx\n-----END CERTIFICATE-----`;
    assert.equal(summarize(await planOf({}, facts)), "renew the certificates of a, c");
  });

  it("removes more than half the hosts only if that is allowed", async () => {
    const one = { a: host(100, "etcd", "manager", "node") };
    const facts = built({ ...THREE, ...one });
    await assert.rejects(planOf({ hosts: one }, facts), /b, c: .*2 of the Swarm's 3 hosts.*allowMassRemoval/);
    assert.deepEqual((await planOf({ hosts: one, allowMassRemoval: true }, facts)).removed, ["b", "c"]);
  });

  it("records retain with no work on a host, and then lets that host go", async () => {
    const retaining = await planOf({ retain: true }, built());
    assert.deepEqual([worked(retaining), retaining.needsRollCall], [[], true]);
    const planned = await planOf({ hosts: TWO, retain: true }, builtFacts({ hosts: THREE, retain: true }));
    assert.deepEqual([summarize(planned), planned.warnings], ["stop managing c", []]);
  });

  it("refuses to let go of a live etcd member", async () => {
    const hosts = { b: host(101, "etcd", "manager", "node") };
    const facts = builtFacts({ hosts: { ...HA, ...hosts }, retain: true });
    await assert.rejects(planOf({ hosts }, facts), /a .*first take the role swarm-etcd from it/);
  });

  it("protects an adopted Swarm, in later runs too, unless told otherwise", async () => {
    const adopting = await planOf({ adopt: true, hosts: TWO }, built(), { ...IDENTITY, id: "new" });
    assert.deepEqual([adopting.protect, adopting.removed, adopting.released], [true, [], ["c"]]);
    const facts = built();
    assert.equal((await planOf({ adopt: true }, facts)).protect, false);
    facts.a.mark += `origin=${adopting.hosts[0].mark.origin}\n`;
    assert.equal((await planOf({}, facts)).protect, true);
    assert.equal((await planOf({ protect: false }, facts)).protect, false);
  });

  for (const [what, settings, facts, message, identity] of [
    ["a new host that is off", {}, { c: null }, /c .*unreachable/],
    ["a lost quorum", { hosts: HA }, { ...built(HA), a: null, c: null }, /needs it for a quorum/],
    ["its only manager being off", {}, { ...built(), b: null }, /no other manager/],
    [
      "a new role for a member that is off",
      { hosts: { ...THREE, c: host(10, "node", "manager") } },
      { ...built(), c: null },
      /unreachable/,
    ],
    [
      "a port that is taken",
      {},
      blankC({ listening: sockets(2375) }),
      /c .*another program listens on TCP port 2375.*swarm.enginePort/,
    ],
    ["an address that the host lacks", {}, blankC({ addresses: "10.0.0.1" }), /no interface has the address/],
    ["a host with neither Docker nor a source of it", {}, blankC({ dockerSource: undefined }), /docker-ce.repo/],
    ["a retain that comes with the deleted line", { hosts: TWO, retain: true }, built(), /c: would be reset/],
    ["another stack's hosts, even with adopt", { adopt: true }, built(), /belongs to the stack muster\/test/, OTHER],
    [
      "containers that no mark accounts for",
      {},
      { ...built(), c: { ...built().c, mark: undefined } },
      /c .*did not build/,
    ],
    ["the owner's TLS", { adopt: true }, blankC({ ownerTls: "yes" }), /TLS settings of its own/],
    ["TLS over the owner's listener", {}, blankC({ ownerListeners: ":4243" }), /lock out the clients/],
    ["a newer mark", { adopt: true }, blankC({ mark: "format=2" }), /newer Muster/],
    [
      "a name that moves to another host",
      { hosts: { ...THREE, c: host(11, "node") } },
      { ...built(), c: undefined },
      /cannot change its address/,
    ],
    ["a new discovery path", { swarm: { discoveryPath: "/x" } }, built(), /swarm.discoveryPath: \/swarm/],
    ["lost state", {}, built(), /If the state was lost.*adopt: true/, { ...IDENTITY, id: "new" }],
  ]) {
    it(`refuses ${what}`, () => assert.rejects(planOf(settings, facts, identity), message));
  }
});
