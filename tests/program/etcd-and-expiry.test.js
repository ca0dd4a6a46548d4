// The wiring of a separate etcd, and of the renewal of expired certificates, under Pulumi's mocks.
const assert = require("node:assert/strict");
const path = require("node:path");
const { Cluster } = require("../../components");
const { createAuthority, issue } = require("../../components/runtime/certificates");
const { underMocks } = require("../support/mocks");
const { ADMIN_CONF, controlPlane, etcdHost, worker, World } = require("../support/world");

const NODES = { m1: controlPlane(69), n1: worker(71) };
const ETCD = { e1: etcdHost(2), e2: etcdHost(3), e3: etcdHost(4) };

describe("a Cluster", () => {
  let world;
  beforeEach(() => (world = new World()));

  async function declare(hosts, { surveyWith = world.run, preview } = {}) {
    const program = () => new Cluster("c", { ssh: { password: "x" }, hosts }, { surveyWith }).nodes;
    const stdout = () => `muster-fact admin-conf ${btoa(ADMIN_CONF)}`;
    const { resources, messages } = await underMocks(program, { stdout, preview });
    const named = Object.fromEntries(resources.map((resource) => [resource.name, resource]));
    const running = resources.filter(({ type, inputs }) => type === "command:remote:Command" && inputs.stdin);
    return { named, messages, running: running.map(({ name }) => name).sort() };
  }

  describe("with a separate etcd", () => {
    it("keeps these names and types, and starts the members in turn before the control plane", async () => {
      const { named } = await declare({ ...NODES, ...ETCD });
      assert.deepEqual(
        ["c-e1-etcd", "c-e1-etcd-leave", "c-e1-etcd-member", "c-etcd-roll-call"].map((name) => named[name].type),
        ["muster:index:EtcdHost", "command:local:Command", "command:remote:Command", "command:remote:Command"],
      );
      const order = [
        "c-e1-etcd-leave",
        "c-e1-etcd-member",
        "c-e2-etcd-member",
        "c-e3-etcd-member",
        "c-etcd-roll-call",
        "c-init",
      ];
      for (const [index, name] of order.slice(1).entries())
        assert.ok(named[name].dependsOn.includes(order[index]), name);
    });

    it("declares the leave of a member that is down, whose absence would wipe it", async () => {
      await world.up({ hosts: { ...NODES, ...ETCD } });
      world.powerOff("e1");
      Object.assign(
        world.etcdHosts.e2,
        await createAuthority("etcd").then(({ cert, key }) => ({ ca: cert, "ca-key": key })),
      );
      const { named, running } = await declare({ ...NODES, ...ETCD });
      assert.ok(Object.keys(ETCD).every((name) => named[`c-${name}-etcd-leave`]));
      assert.deepEqual(running, []);
    });
  });

  describe("whose certificates have expired", () => {
    let parts;
    const surveyWith = async (host, script) => {
      if (path.basename(script.file) !== "renew-expired.sh") return world.run(host, script);
      parts.push(`${script.values.PART} ${host.name} ${script.values.API}`);
      for (const fact of ["api-fault", "certificates", "kubelet-certificate"]) delete world.hosts[host.name][fact];
      return {};
    };
    beforeEach(async () => {
      parts = [];
      await world.up({ hosts: NODES });
      const { cert } = await issue(await createAuthority("ca"), { name: "old", lifetime: -5000 }, ["clientAuth"]);
      const facts = {
        "api-fault": "expired",
        "admin-conf": ADMIN_CONF,
        "kubeadm-version": "v1.30.3",
        nodes: undefined,
      };
      Object.assign(world.hosts.m1, { ...facts, certificates: cert });
      world.hosts.n1["kubelet-certificate"] = cert;
    });

    it("changes nothing in a preview, and keeps every resource", async () => {
      const { named, messages, running } = await declare(NODES, { surveyWith, preview: true });
      assert.match(messages.join("\n"), /renew the expired certificates of m1, n1/);
      assert.deepEqual([parts, running], [[], []]);
      assert.ok(named["c-m1-leave"] && named["c-n1-leave"] && named["c-init"]);
    });

    it("renews them with each host's own kubeadm, and then does the rest of the edit", async () => {
      const healing = (host, script) => {
        if (script.values.PART === "wait") delete world.hosts.m1.nodes;
        return surveyWith(host, script);
      };
      const { running } = await declare({ ...NODES, n2: worker(72) }, { surveyWith: healing });
      assert.deepEqual(parts, ["sign m1 v1beta3", "kubelet n1 v1beta4", "control-plane m1 v1beta3", "wait m1 v1beta3"]);
      assert.ok(running.includes("c-n2-join"), String(running));
    });

    it("counts a damaged one among them", async () => {
      world.hosts.n1["kubelet-certificate"] = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----";
      const { messages } = await declare(NODES, { surveyWith, preview: true });
      assert.match(messages.join("\n"), /renew the expired certificates of m1, n1/);
    });

    it("renews none of another stack's", async () => {
      for (const facts of Object.values(world.hosts)) facts.mark = facts.mark.replace(/cluster=.*/, "cluster=other");
      await assert.rejects(world.plan({ hosts: NODES }), /m1: their certificates have expired/);
      await assert.rejects(declare(NODES, { surveyWith }));
      assert.deepEqual(parts, []);
    });
  });
});
