// Upgrades, settings, adoption and the guards against losing nodes.
const assert = require("node:assert/strict");
const { inc } = require("semver");
const { DEFAULT_VERSION } = require("../../../config/releases/versions");
const { staleMembers } = require("../../../plan/etcd/stacked");
const { summarize } = require("../../../plan/kubernetes/summary");
const { ADMIN_CONF, controlPlane, etcdHost, markText, worker, World } = require("../../support/world");

const HOSTS = { m1: controlPlane(69), n1: worker(71), n2: worker(72) };
const at = (version, kubernetes, hosts = HOSTS) => ({ hosts, kubernetes: { version, ...kubernetes } });

describe("the plan for later changes", () => {
  let world;
  beforeEach(() => (world = new World()));
  const summary = async (settings) => summarize(await world.plan(settings));
  const refuses = (settings, message) => assert.rejects(world.plan(settings), { name: "MusterError", message });

  describe("of version and settings", () => {
    beforeEach(() => world.up(at("v1.32.3")));

    it("upgrades by a patch or by one minor version", async () => {
      assert.equal(await summary(at("v1.32.10")), "upgrade m1, n1, n2");
      assert.equal(await summary(at("v1.33.4", {}, { ...HOSTS, n3: worker(73) })), "upgrade m1, n1, n2; join n3");
    });

    it("refuses a downgrade, a skipped minor version, and settings in the same run", async () => {
      await refuses(at("v1.32.2"), /older than the cluster's v1.32.3/);
      await refuses(at("v1.34.3"), /skips a minor version.*Go to v1.33 first/);
      await refuses(at("v1.33.4", { kubeletArgs: { v: "2" } }), /changes together with the settings/);
    });

    it("lets a worker that was off catch up, and goes no further without it", async () => {
      world.powerOff("n1");
      assert.equal(summarize(await world.up(at("v1.33.4"))), "upgrade m1, n2");
      await refuses(at("v1.34.3"), /n1 must reach v1.33.4/);
      world.hosts.n1.off = world.nodes.n1.silent = false;
      assert.equal(await summary(at("v1.33.4")), "upgrade n1");
      assert.deepEqual(world.logins, ["m1", "n1"]);
    });

    it("gives the control plane's settings to no worker", async () => {
      assert.equal(
        await summary(at("v1.32.3", { certificateNames: ["a.example"] })),
        "roll the new settings out to m1",
      );
      assert.deepEqual(world.logins, ["m1"]);
      assert.equal(
        await summary(at("v1.32.3", { kubeletArgs: { v: "2" } })),
        "roll the new settings out to m1, n1, n2",
      );
    });

    it("restarts containerd node by node, and again on a node where that broke off", async () => {
      const { nodes } = await world.plan({ ...at("v1.32.3"), containerd: { version: "1.7.30" } });
      assert.deepEqual(
        nodes.map(({ action, rollingUpdate, setsUpInRollout }) => [action, rollingUpdate, setsUpInRollout]),
        Array(3).fill(["keep", "runtime", true]),
      );
      world.roster["host.n2"] = JSON.stringify({ ...JSON.parse(world.roster["host.n2"]), midTurn: true, runtime: "" });
      world.nodes.n2.ready = false;
      const undone = await world.plan(at("v1.32.3"));
      assert.deepEqual(
        undone.nodes.map(({ setsUpInRollout }) => setsUpInRollout),
        [undefined, undefined, true],
      );
    });

    it("repairs a node that a bad setting took down, once the edit is undone", async () => {
      world.roster["host.n1"] = JSON.stringify({ ...JSON.parse(world.roster["host.n1"]), midTurn: true });
      world.nodes.n1.silent = true;
      assert.equal(await summary(at("v1.32.3")), "roll the new settings out to n1");
    });

    it("passes over a worker that is down for another reason", async () => {
      world.nodes.n1.ready = false;
      assert.equal(await summary(at("v1.33.4")), "upgrade m1, n2");
    });

    it("drops a dead control plane whose line is deleted before it upgrades another", async () => {
      await world.up(at("v1.32.3", {}, { ...HOSTS, m2: controlPlane(2), m3: controlPlane(3) }));
      world.powerOff("m3");
      const plan = await world.plan(at("v1.33.4", {}, { ...HOSTS, m2: controlPlane(2) }));
      assert.deepEqual(
        staleMembers(plan).map(({ name }) => name),
        ["m3"],
      );
    });

    it("counts a control plane whose API server is dead as down, though SSH reaches it", async () => {
      const hosts = { ...HOSTS, m2: controlPlane(2) };
      await world.up(at("v1.32.3", {}, { ...hosts, m3: controlPlane(3) }));
      world.hosts.m2["api-fault"] = "etcd failed";
      await refuses(at("v1.32.3", {}, hosts), /m3: without it only 1 of 2/);
      await refuses(at("v1.33.4", {}, { ...hosts, m3: controlPlane(3) }), /m2: is down/);
    });

    it("counts a control plane that died in its turn as down", async () => {
      const settings = at("v1.32.3", {}, { ...HOSTS, m2: controlPlane(2), m3: controlPlane(3) });
      await world.up(settings);
      world.roster["host.m1"] = JSON.stringify({ ...JSON.parse(world.roster["host.m1"]), midTurn: true });
      world.powerOff("m1");
      settings.kubernetes.certificateNames = ["a.example"];
      await refuses(settings, /m1: is down, and restarting another/);
    });

    it("restarts no control plane while another is down", async () => {
      const hosts = { ...HOSTS, m2: controlPlane(2), m3: controlPlane(3) };
      await world.up(at("v1.32.3", {}, hosts));
      world.powerOff("m3");
      await refuses(at("v1.33.4", {}, hosts), /m3: is down, and restarting another/);
    });
  });

  describe("of membership", () => {
    beforeEach(() => world.up({ hosts: HOSTS }));

    it("refuses to remove more than half the nodes unless that is allowed", async () => {
      await refuses({ hosts: { m1: HOSTS.m1 } }, /n1, n2: this run would remove 2 of 3 nodes/);
      assert.equal(await summary({ hosts: { m1: HOSTS.m1 }, allowMassRemoval: true }), "drain and reset n1, n2");
    });

    it("keeps the etcd member of a control plane that was renamed after it failed to join", async () => {
      world.roster["host.old"] = JSON.stringify({ address: "198.51.100.2", role: "control-plane", state: "joining" });
      const plan = await world.plan({ hosts: { ...HOSTS, m2: controlPlane(2) } });
      assert.deepEqual(plan.removed, [{ name: "old", address: "198.51.100.2", hasEtcd: false, up: false }]);
    });

    it("resets no node that is retained, and refuses a retain that comes too late", async () => {
      const fewer = { m1: HOSTS.m1, n1: HOSTS.n1 };
      await refuses({ hosts: fewer, retain: true }, /n2: would be reset/);
      await world.up({ hosts: HOSTS, retain: true });
      assert.equal(await summary({ hosts: fewer, retain: true }), "stop managing n2");
    });

    it("adopts a node that was joined by hand, and then upgrades it but keeps its settings", async () => {
      const hosts = { ...HOSTS, n3: worker(73) };
      world.hosts.n3 = { traits: "systemd\npackages\nkubelet-conf" };
      world.nodes.n3 = { address: "198.51.100.73" };
      const plan = await world.up({ hosts });
      assert.deepEqual([summarize(plan), plan.needsAdmit, plan.protect], ["adopt n3", false, false]);
      const changed = await world.plan({ hosts, registries: { "r.example": {} } });
      assert.equal(summarize(changed), "update containerd on m1, n1, n2");
      assert.match(changed.warnings[0], /^n3: .*do not reach/);
      assert.equal(await summary(at(inc(DEFAULT_VERSION, "patch"), {}, hosts)), "upgrade m1, n1, n2, n3");
      await refuses(at(DEFAULT_VERSION, { kubeletArgs: { v: "2" } }, hosts), /n3: .*adopted/);
    });

    it("does not take another machine for the node of its name", async () => {
      world.hosts.n3 = { traits: "systemd\npackages\nkubelet-conf", "machine-id": "another" };
      world.nodes.n3 = { address: "198.51.100.73" };
      await refuses({ hosts: { ...HOSTS, n3: worker(73) } }, /n3 .*did not join/);
    });
  });

  describe("of ownership", () => {
    function builtByHand() {
      const traits = "systemd\npackages\nkubelet-conf";
      world.hosts = { m1: { traits, "admin-conf": ADMIN_CONF }, n1: { traits }, n2: { traits } };
      for (const [name, { address }] of Object.entries(HOSTS)) world.nodes[name] = { address };
      world.nodes.m1.labels = { "node-role.kubernetes.io/control-plane": "" };
      world.kubeadm = {
        kubernetesVersion: "v1.30.3",
        controlPlaneEndpoint: "lb.example",
        networking: { podSubnet: "10.8.0.0/16" },
      };
    }
    const asItIs = { ...at("v1.30.3", { endpoint: "lb.example:6443", podsCidr: "10.8.0.0/16" }), adopt: true };

    it("adopts a cluster built by hand only if asked, protected and with its own pod network", async () => {
      builtByHand();
      await refuses({ ...asItIs, adopt: false }, /m1 .*Set adopt: true/);
      const plan = await world.plan(asItIs);
      assert.deepEqual([summarize(plan), plan.protect, plan.network], ["adopt m1, n1, n2", true, undefined]);
    });

    it("refuses a list that misdescribes the cluster to adopt", async () => {
      builtByHand();
      await refuses(
        { hosts: HOSTS, adopt: true, kubernetes: { version: "v1.34.3", endpoint: "other.example" } },
        /version: .* has v1.30.3[^]*podsCidr: .* has 10.8.0.0\/16[^]*endpoint: .* has lb.example:6443/,
      );
      await refuses({ ...asItIs, hosts: { ...HOSTS, n1: controlPlane(71) } }, /n1 is no control plane/);
    });

    describe("as KubeKey 1.0 leaves it", () => {
      const external = { endpoints: ["https://198.51.100.69:2379"], caFile: "/etc/ssl/etcd/ssl/ca.pem" };
      const hosts = { ...HOSTS, m1: { ...HOSTS.m1, roles: ["control-plane", "etcd"] } };
      const list = (version, more) => ({ ...at(version, {}, { ...hosts, ...more }), adopt: true });
      beforeEach(() => {
        builtByHand();
        world.kubeadm = {
          kubernetesVersion: "v1.23.4",
          controlPlaneEndpoint: "lb.example:6443",
          etcd: { external },
          imageRepository: "kubesphere",
        };
        world.hosts.m1["hosts-file"] = "127.0.0.1 localhost\n#1.2.3.4 lb.example\n198.51.100.69\tm1 lb.example # first";
        for (const node of Object.values(world.nodes)) node.runtime = "docker://19.3.8";
      });

      it("keeps its endpoint and its etcd, and tells a new worker the endpoint's address", async () => {
        await world.up(list("v1.23.4"));
        assert.equal(await summary(list("v1.23.4")), "");
        const plan = await world.plan(list("v1.23.4", { n3: worker(73), e1: etcdHost(80) }));
        assert.equal(summarize(plan), "join n3");
        assert.deepEqual(world.logins, ["m1", "n3"]);
        assert.equal(plan.spec.kubernetes.endpoint, "lb.example:6443");
        assert.deepEqual(plan.spec.inherited, {
          etcd: external,
          imageRepository: "kubesphere",
          hostsLine: "198.51.100.69 lb.example",
        });
      });

      it("refuses a step to 1.24 while a node is on Docker, with the way to containerd", async () => {
        await world.up(list("v1.23.4"));
        world.nodes.n2.runtime = "docker://19.3.8";
        assert.equal(await summary(list("v1.23.17")), "upgrade m1, n1, n2");
        await refuses(list("v1.24.0"), /n2 run on Docker.* move each to containerd: delete its line/);
        world.nodes.n2.runtime = "containerd://1.7.34";
        assert.match(await summary(list("v1.24.0")), /^upgrade m1, n1, n2;/);
      });

      it("keeps the control plane that the endpoint's name points at", async () => {
        await world.up(list("v1.23.4", { m2: controlPlane(2) }));
        world.hosts.m2["hosts-file"] = world.hosts.m1["hosts-file"];
        const without = { ...list("v1.23.4"), hosts: { m2: controlPlane(2), n1: HOSTS.n1, n2: HOSTS.n2 } };
        await refuses(without, /m1: every node reaches the API through it, as lb.example:6443/);
      });
    });

    it("never adopts another stack's hosts", async () => {
      builtByHand();
      world.hosts.n1.mark = markText({ cluster: "theirs", stack: "prod" });
      await refuses(asItIs, /n1 .*belongs to the stack muster\/prod/);
    });
  });

  it("holds its promises for any list, live state and edit", async function () {
    this.timeout(120_000);
    let seed = 7;
    const below = (bound) => (seed = (seed * 48271) % 2147483647) % bound;
    const outcomes = { planned: 0, refused: 0 };
    for (let round = 0; round < 600; round++) {
      const pool = Array.from({ length: 9 }, (_, i) => [`h${i}`, i % 2 ? worker(i + 2) : controlPlane(i + 2)]);
      const before = pool.filter((_, i) => i === 4 || below(3) > 0);
      world = new World();
      await world.up({ hosts: Object.fromEntries(before) });
      const broken = before.map(([name]) => name).filter(() => below(6) === 0);
      for (const name of broken) world[below(2) ? "powerOff" : "wipe"](name);
      const after = pool.filter((entry) => before.includes(entry) === below(5) > 0);
      const anyMemberLeft = after.some(([name]) => world.hosts[name]?.mark);

      for (const [name] of before.filter(() => below(12) === 0)) {
        world.roster[`host.${name}`] = JSON.stringify({ ...JSON.parse(world.roster[`host.${name}`]), midTurn: true });
      }
      const forAll = [{ version: "v1.34.4" }, { kubeletArgs: { v: "2" } }][below(8)];
      const kubernetes = forAll ?? [{ certificateNames: ["a.example"] }][below(6)];

      const plan = await world
        .plan({ hosts: Object.fromEntries(after), kubernetes, allowMassRemoval: true })
        .catch((error) => {
          assert.equal(error.name, "MusterError", error.stack);
        });
      outcomes[plan ? "planned" : "refused"]++;
      if (!plan) continue;

      const story = JSON.stringify({ before: before.map(([name]) => name), broken, plan: summarize(plan) });
      const planes = (list) => list.filter(([, { roles }]) => roles[0] === "control-plane").map(([name]) => name);
      assert.ok(
        !anyMemberLeft || plan.nodes.every(({ action }) => action !== "init"),
        `init beside a member: ${story}`,
      );
      assert.ok(
        plan.removed.every(({ name }) => !after.some(([listed]) => listed === name)),
        `a listed host leaves: ${story}`,
      );
      if (plan.removed.some(({ hasEtcd, up }) => hasEtcd && up)) {
        const up = planes(after).filter((name) => !world.hosts[name]?.off);
        assert.ok(up.length > planes(after).length / 2, `no quorum: ${story}`);
      }
      if (plan.nodes.some(({ host, rollingUpdate }) => rollingUpdate && host.roles[0] === "control-plane")) {
        assert.ok(
          planes(after).every((name) => !world.hosts[name]?.off),
          `a restart beside one that is off: ${story}`,
        );
      }
      for (const { host, action, recorded } of plan.nodes) {
        if (!world.hosts[host.name]?.mark || broken.includes(host.name)) continue;
        assert.notEqual(action, "join", `a healthy member rejoins: ${story}`);
        const concerned =
          forAll ||
          recorded.midTurn ||
          host.roles[0] === "control-plane" ||
          String(planes(before)) !== String(planes(after));
        assert.ok(concerned || !world.logins.includes(host.name), `a healthy worker is touched: ${story}`);
      }
    }
    assert.ok(outcomes.planned > 100 && outcomes.refused > 20, JSON.stringify(outcomes));
  });
});
