// Host keys in a Cluster: real SSH to loopback, under Pulumi's mocks.
const assert = require("node:assert/strict");
const pulumi = require("@pulumi/pulumi");
const { Cluster } = require("../../components");
const { HostKeys } = require("../../components/runtime/host-keys");
const { underMocks } = require("../support/mocks");
const { newKey, useSshd } = require("../support/sshd");
const { ADMIN_CONF } = require("../support/world");

describe("a Cluster's host keys", () => {
  const start = useSshd();
  const blank = (addresses) => ({
    machine: "x86_64",
    "free-mib": "9999",
    traits: "systemd\npackages",
    time: String(Math.round(Date.now() / 1000)),
    addresses,
  });

  it("warn of a host that was listed before it was ever contacted", async () => {
    const { port, password, hostKeys } = await start();
    const host = { name: "n1", address: "127.0.0.1", ssh: { user: "root", port, password } };
    const program = async () => {
      const keys = new HostKeys("c", [host], new pulumi.ComponentResource("test:index:Parent", "c"));
      await keys.withKeys([host]);
      return keys.run(host, { file: require.resolve("../../ssh/common.sh"), deadline: 5 });
    };
    const { result, messages } = await underMocks(() => pulumi.output(program()));
    assert.deepEqual(result, { lastOutput: "hello" });
    assert.match(messages.join("\n"), /n1 .*no key is pinned for this host/);
    assert.ok(messages.join("\n").includes(hostKeys[0].public));
  });

  it("are replaced by those of known_hosts only where the machine has shown them", async () => {
    const { port, password, hostKeys } = await start();
    const hostKey = `${hostKeys[0].public} (from known_hosts)`;
    const hosts = ["seen", "unseen"].map((name) => ({
      name,
      address: "127.0.0.1",
      ssh: { user: "root", port, password, hostKey },
    }));
    const program = async () => {
      const keys = new HostKeys("c", hosts, new pulumi.ComponentResource("test:index:Parent", "c"));
      await keys.run(hosts[0], { file: require.resolve("../../ssh/common.sh"), deadline: 5 });
      return keys.withKeys(hosts);
    };
    const { result, resources } = await underMocks(() => pulumi.output(program()));
    assert.deepEqual(
      result.map(({ ssh }) => ssh.hostKey),
      Array(2).fill(hostKeys[0].public),
    );
    const pins = resources.filter(({ name }) => name.endsWith("-key"));
    assert.deepEqual(pins.map((pin) => [pin.name, pin.replaceOnChanges, pin.ignoreChanges]).sort(), [
      ["c-seen-host-key", ["input"], []],
      ["c-unseen-host-key", [], ["input"]],
    ]);
  });

  it("are stashed under names that stacks hold, and reach every step and leave", async () => {
    const bastion = await start({ forwards: true });
    const given = newKey();
    const servers = {
      m1: await start({ facts: blank("192.0.2.1") }),
      n1: await start({ facts: blank("192.0.2.2"), hostKeys: [given] }),
    };
    const listed = ({ port, password, facts }, role, more) => ({
      address: "127.0.0.1",
      internalAddress: facts.addresses,
      roles: [role],
      ssh: { port, password, ...more },
    });
    const args = {
      ssh: { bastion: { address: "127.0.0.1", port: bastion.port, password: bastion.password } },
      hosts: { m1: listed(servers.m1, "control-plane"), n1: listed(servers.n1, "worker", { hostKey: given.public }) },
    };
    const stdout = () => `muster-fact admin-conf ${btoa(ADMIN_CONF)}`;
    const { resources } = await underMocks(() => new Cluster("c", args).nodes, { stdout });
    const keyOf = ({ hostKeys }) => hostKeys[0].public;

    const pins = resources.filter(({ name }) => name.endsWith("-key"));
    assert.deepEqual(
      Object.fromEntries(pins.map((pin) => [pin.name, [pin.inputs.input, pin.ignoreChanges, pin.replaceOnChanges]])),
      {
        [`c-127.0.0.1-${bastion.port}-bastion-key`]: [keyOf(bastion), ["input"], []],
        "c-m1-host-key": [keyOf(servers.m1), ["input"], []],
        "c-n1-host-key": [given.public, [], ["input"]],
      },
    );
    for (const [name, server] of Object.entries(servers)) {
      const inputsOf = (step) => resources.find((resource) => resource.name === `c-${name}-${step}`).inputs;
      const { connection } = inputsOf("prepare");
      const { ssh } = JSON.parse(inputsOf("leave").stdin).host;
      assert.deepEqual([connection.hostKey, connection.proxy.hostKey], [keyOf(server), keyOf(bastion)]);
      assert.deepEqual([ssh.hostKey, ssh.bastion.hostKey], [keyOf(server), keyOf(bastion)]);
    }
  });
});
