const assert = require("node:assert/strict");
const pulumi = require("@pulumi/pulumi");
const { Timing } = require("../../components/runtime/timing");
const { planSwarm } = require("../../components/swarm");
const { rememberSecret } = require("../../config/secrets");
const { underMocks } = require("../support/mocks");
const { builtFacts, host, IDENTITY, inDays, runnerFor, specOf, THREE } = require("../unit/swarm/world");

const COMPLETE = `muster-fact complete ${btoa("yes")}`;

async function declare(settings, facts = {}) {
  const run = runnerFor(facts);
  const program = () => {
    const parent = new pulumi.ComponentResource("test:index:Parent", "parent");
    const spec = specOf({ hosts: THREE, ...settings });
    const outputs = planSwarm({ name: "x", spec, identity: IDENTITY, parent, run, timing: new Timing() }).then(
      (declare) => declare(spec),
    );
    const result = pulumi.output(outputs);
    return result.apply(async (values) => {
      // Resources that wait for the roll call are registered after the outputs are known.
      await pulumi.runtime.waitForRPCs();
      return { ...values, isSecret: await (await outputs).swarmCredentials?.isSecret };
    });
  };
  const { result, resources } = await underMocks(program, { stdout: () => COMPLETE });
  const steps = resources.filter(({ type }) => type === "command:remote:Command");
  const named = (name, all = steps) => all.find((each) => each.name === name);
  const running = steps.filter((step) => step.ignoreChanges.length === 0).map(({ name }) => name.slice(8));
  return { result, resources, named, running: running.sort(), probed: run.probed.sort() };
}

describe("the Swarm's resources", () => {
  it("has these names and types, which a stack's state depends on", async () => {
    const { resources } = await declare({});
    const components = resources.filter(({ type }) => /^(muster|pulumi|command:local)/.test(type));
    assert.deepEqual(components.map(({ type, name }) => `${type} ${name}`).sort(), [
      ...["a", "b", "c"].map((name) => `command:local:Command x-swarm-leave-${name}`),
      ...["removal", "teardown-guard", "teardown-reach", "teardown-reset"].map(
        (name) => `command:local:Command x-swarm-${name}`,
      ),
      "muster:index:Protection x-swarm-protection",
      "muster:index:Teardown x-swarm-teardown",
      ...["a", "b", "c"].map((name) => `muster:swarm:Engine x-swarm-engine-${name}`),
      "muster:swarm:EtcdMember x-swarm-etcd-a",
      "muster:swarm:RollCall x-swarm-roll-call",
      ...["a", "b", "c"].map((name) => `muster:swarm:SwarmJoin x-swarm-join-${name}`),
      "muster:swarm:SwarmManager x-swarm-manager-b",
      "pulumi:index:Stash x-swarm-authorities",
      "pulumi:index:Stash x-swarm-members",
    ]);
  });

  it("orders leave, engine, etcd members in turn, join, and the roll call", async () => {
    const { named } = await declare({ hosts: { ...THREE, d: host(4, "etcd"), e: host(5, "etcd") } });
    for (const [later, ...earlier] of [
      ["engine-c", "leave-c"],
      ["etcd-d", "engine-d", "etcd-a"],
      ["etcd-e", "etcd-d"],
      ["join-c", "engine-c", "etcd-e"],
      ["manager-b", "engine-b", "etcd-e"],
      ["roll-call", "join-a", "join-b", "join-c", "manager-b"],
    ]) {
      for (const name of earlier)
        assert.ok(named(`x-swarm-${later}`).dependsOn.includes(`x-swarm-${name}`), `${later} after ${name}`);
    }
  });

  it("calls the roll of a host that is named after a property of every object", async () => {
    const rollCall = async (hosts) =>
      (await declare({ hosts }, Object.create(null))).named("x-swarm-roll-call").inputs.stdin;
    assert.ok(!(await rollCall(THREE)).includes(host(4, "node").address));
    assert.ok((await rollCall({ ...THREE, constructor: host(4, "node") })).includes(host(4, "node").address));
  });

  it("keeps a container's command secret, and any other field that holds a secret", async () => {
    rememberSecret("r.example/hidden:1");
    const web = { image: "r.example/hidden:1", command: ["serve", "a-token"] };
    const { resources, named } = await declare({ swarm: { containers: { web } } });
    assert.deepEqual(named("x-swarm-containers-web", resources).secrets.sort(), ["command", "envs", "image"]);
  });

  it("runs nothing when all is well, and logs in to no plain node", async () => {
    const { running, probed } = await declare({}, builtFacts({ hosts: THREE }));
    assert.deepEqual([running, probed], [[], ["a", "b"]]);
  });

  it("runs only a new host's steps and the roll call", async () => {
    const { running, probed } = await declare(
      { hosts: { ...THREE, d: host(4, "node") } },
      builtFacts({ hosts: THREE }),
    );
    assert.deepEqual(running, ["engine-d", "join-d", "roll-call"]);
    assert.deepEqual(probed, ["a", "b", "d"]);
  });

  for (const [what, settings, days] of [
    ["renews certificates", {}, 10],
    ["restarts healthy engines for new registries", { registries: { "r.example": { plainHttp: true } } }, 700],
  ]) {
    it(`${what} one host at a time, stopping at a failure`, async () => {
      const hosts = { ...THREE, d: host(4, "node") };
      const facts = builtFacts({ hosts });
      for (const { address } of Object.values(hosts)) facts.b[`expires:${address}:2375`] = inDays(days);
      const { named } = await declare({ hosts, ...settings }, facts);
      for (const [later, earlier] of [
        ["engine-b", "join-a"],
        ["engine-c", "manager-b"],
        ["engine-d", "join-c"],
      ]) {
        assert.ok(named(`x-swarm-${later}`).dependsOn.includes(`x-swarm-${earlier}`), `${later} after ${earlier}`);
      }
      assert.doesNotMatch(named("x-swarm-engine-c").inputs.stdin, /REPORT_ONLY=\S*yes/);
    });
  }

  it("keeps keys and registry logins in secret inputs only", async () => {
    const { resources, result } = await declare({ registries: { "r.example": { username: "u", password: "p" } } });
    assert.ok(result.isSecret);
    const holders = resources.flatMap(({ inputs, secrets }) =>
      Object.keys(inputs)
        .filter((key) => /PRIVATE KEY|dTpw/.test(JSON.stringify(inputs[key])))
        .map((key) => secrets.includes(key)),
    );
    assert.deepEqual([...new Set(holders)], [true]);
  });

  it("runs the containers through the manager, after the roll call", async () => {
    const web = { image: "nginx:1.27", env: { A: "b c" }, ports: ["8080:80", "53:53/udp"], constraints: ["disk==ssd"] };
    const { resources, result } = await declare({ swarm: { containers: { web } } });
    const provider = resources.find(({ type }) => type === "pulumi:providers:docker");
    const container = resources.find(({ type }) => type === "docker:index/container:Container");
    assert.equal(provider.inputs.host, "tcp://198.51.100.101:2376");
    assert.equal(provider.inputs.keyMaterial, result.swarmCredentials.key);
    assert.ok(provider.secrets.includes("keyMaterial"));
    assert.deepEqual(container.dependsOn, ["x-swarm-roll-call"]);
    assert.deepEqual(container.inputs, {
      name: "web",
      image: "nginx:1.27",
      restart: "always",
      envs: ["A=b c", "constraint:disk==ssd"],
      ports: [
        { external: 8080, internal: 80, protocol: "tcp" },
        { external: 53, internal: 53, protocol: "udp" },
      ],
      labels: [
        { label: "muster.cluster", value: IDENTITY.id },
        { label: "muster.ports", value: "8080:80 53:53/udp" },
      ],
    });
  });

  it("makes all that has state a dependency of its protection", async () => {
    const { resources, named } = await declare({ swarm: { containers: { web: { image: "nginx" } } } });
    const stateful = resources.filter(({ type }) => /^(command|docker|pulumi:index|pulumi:providers)/.test(type));
    assert.deepEqual(named("x-swarm-protection", resources).dependsOn.sort(), stateful.map(({ name }) => name).sort());
  });

  it("has no CA and no credentials in the plain form", async () => {
    const { resources, result } = await declare({ swarm: { tls: false } });
    assert.equal(result.swarmCredentials, undefined);
    assert.ok(!resources.some(({ name }) => name === "x-swarm-authorities"));
  });
});
