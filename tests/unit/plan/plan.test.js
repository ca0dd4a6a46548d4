const assert = require("node:assert/strict");
const { summarize } = require("../../../plan/kubernetes/summary");
const { controlPlane, markText, worker, World } = require("../../support/world");

const HOSTS = { m1: controlPlane(69), n1: worker(71), n2: worker(72) };
const THREE = { m1: controlPlane(2), m2: controlPlane(21), m3: controlPlane(22), n1: worker(71) };
const without = (hosts, ...names) =>
  Object.fromEntries(Object.entries(hosts).filter(([name]) => !names.includes(name)));
const actions = ({ nodes }) => Object.fromEntries(nodes.map(({ host, action }) => [host.name, action]));
const isIdle = (plan) => !plan.needsAdmit && !plan.needsRollCall && plan.nodes.every(({ podsDigest }) => !podsDigest);

describe("the plan", () => {
  let world;
  beforeEach(() => (world = new World()));
  const refuses = (settings, message) => assert.rejects(world.plan(settings), { name: "MusterError", message });

  describe("for a new cluster", () => {
    it("inits one control plane and joins the rest", async () => {
      const plan = await world.plan({ hosts: THREE });
      assert.deepEqual(actions(plan), { m1: "init", m2: "join", m3: "join", n1: "join" });
      assert.equal(summarize(plan), "start a cluster on m1; join m2, m3, n1");
    });

    it("refuses every unfit host at once", async () => {
      const hosts = {
        m1: controlPlane(9),
        ...Object.fromEntries([..."abcdefghi"].map((name, i) => [name, worker(10 + i)])),
      };
      world.hosts = {
        m1: { traits: "systemd\npackages\netcd-data" },
        a: { off: true },
        b: { "free-mib": "50" },
        c: { time: String(Math.round(Date.now() / 1000) + 3600) },
        d: { "machine-id": "c" },
        e: { addresses: "127.0.0.1\n192.0.2.4" },
        f: {
          routes: "eth0 00000000 016433C6 0003 0 0 0 00000000 0 0 0\neth1 0000F40A 00000000 0001 0 0 0 00FFFFFF 0 0 0",
        },
        g: { traits: "systemd\npackages\nselinux" },
        h: { traits: "systemd\npackages\nkubelet-conf" },
        i: { containerd: "containerd github.com/containerd/containerd v1.4.13 abc" },
      };
      const { problems } = await world.plan({ hosts }).catch((error) => error);
      const expected = [
        /^a .*unreachable/,
        /^b .*50 MiB free and needs 2048/,
        /^c .*clock is (359\d|360\d) s ahead of m1/,
        /^d .*machine ID of c/,
        /^e .*no interface has the address 198.51.100.14.*: 192.0.2.4\./,
        /^f .*route 10.244.0.0\/24 on eth1 overlaps kubernetes.podsCidr 10.244.0.0\/16/,
        /^g .*SELinux/,
        /^h .*kubelet.conf/,
        /^i .*containerd 1.4.13 is too old/,
        /^m1 .*\/var\/lib\/etcd holds data/,
      ];
      assert.equal(problems.length, expected.length, problems.join("\n"));
      problems.toSorted().forEach((problem, i) => assert.match(problem, expected[i]));
    });

    it("refuses Kubernetes 1.18 on cgroup v2", async () => {
      world.hosts.n1 = { traits: "systemd\npackages\ncgroup-v2" };
      await refuses({ hosts: HOSTS, kubernetes: { version: "v1.18.8" } }, /n1 .*cgroup v2/);
    });

    it("starts again after its own unfinished init", async () => {
      world.hosts.m1 = {
        mark: markText({ name: "m1", role: "control-plane", join: "started" }),
        traits: "systemd\npackages\nkubelet-conf\netcd-data",
      };
      assert.equal(actions(await world.plan({ hosts: HOSTS })).m1, "init");
    });

    it("tells another stack's host from one whose state was lost", async () => {
      world.hosts.n1 = { mark: markText({ cluster: "other", stack: "prod" }) };
      await refuses({ hosts: HOSTS }, /n1 .*belongs to the stack muster\/prod/);
      world.hosts.n1 = { mark: markText({ cluster: "other" }) };
      await refuses({ hosts: HOSTS }, /n1 .*the state was lost/);
    });
  });

  describe("for a live cluster", () => {
    beforeEach(() => world.up({ hosts: HOSTS }));

    it("does nothing, and logs in to no worker, when nothing changed", async () => {
      assert.ok(
        isIdle(await world.plan({ hosts: Object.fromEntries(Object.entries(HOSTS).reverse()), ssh: { user: "ops" } })),
      );
      assert.deepEqual(world.logins, ["m1"]);
    });

    it("joins addresses that are prefixes of members', and only those", async () => {
      const plan = await world.plan({ hosts: { ...HOSTS, n6: worker(6), n7: worker(7) } });
      assert.deepEqual(actions(plan), { m1: "keep", n1: "keep", n2: "keep", n6: "join", n7: "join" });
      assert.deepEqual(world.logins, ["m1", "n6", "n7"]);
      assert.deepEqual(
        plan.nodes.filter(({ podsDigest }) => podsDigest).map(({ host }) => host.name),
        ["n6", "n7"],
      );
    });

    it("removes a deleted line, but leaves a node that was never listed", async () => {
      world.nodes.guest = { address: "198.51.100.200" };
      const plan = await world.plan({ hosts: without(HOSTS, "n2") });
      assert.equal(summarize(plan), "drain and reset n2");
      assert.match(plan.warnings.join(), /guest .*leaves it alone/);
    });

    it("holds back a member that is off, also from a new set-up, until it returns", async () => {
      world.powerOff("n1");
      const held = await world.plan({ hosts: HOSTS });
      assert.ok(isIdle(held));
      assert.match(held.warnings[0], /n1 .*unreachable.*stays a member/);
      const settings = { hosts: HOSTS, registries: { "registry.test": { plainHttp: true } } };
      const updates = ({ nodes }) => nodes.map(({ action, rollingUpdate }) => rollingUpdate ?? action);
      assert.deepEqual(updates(await world.up(settings)), ["runtime", "hold", "runtime"]);
      world.hosts.n1.off = world.nodes.n1.silent = false;
      assert.deepEqual(updates(await world.plan(settings)), ["keep", "runtime", "keep"]);
    });

    it("rejoins a wiped member whose Node still says Ready", async () => {
      world.wipe("n1");
      const { action, stale } = (await world.plan({ hosts: HOSTS })).nodes[1];
      assert.deepEqual({ action, stale }, { action: "join", stale: true });
    });

    it("looks again if a killed run's script ended during the survey", async () => {
      const { run, nodes } = world;
      const { n1, ...early } = nodes;
      world.nodes = early;
      world.run = async (host, script) => {
        if (host.name !== "n1" || world.nodes.n1) return run(host, script);
        world.nodes = { ...nodes, n1 };
        return { ...(await run(host, script)), waited: "yes" };
      };
      assert.ok(isIdle(await world.plan({ hosts: HOSTS })));
    });

    it("waits again for a node that joined but was never seen Ready", async () => {
      world.roster["host.n1"] = world.roster["host.n1"].replace("member", "joining");
      const plan = await world.plan({ hosts: HOSTS });
      assert.deepEqual([actions(plan).n1, plan.needsAdmit, plan.needsRollCall], ["finish", false, true]);
    });

    it("removes only the labels and taints that it set", async () => {
      await world.up({
        hosts: { ...HOSTS, n1: worker(71, { labels: { a: "1", b: "2" }, taints: ["t=1:NoSchedule", "u:NoExecute"] }) },
      });
      world.nodes.n1.labels.theirs = "x";
      world.nodes.n1.taints.push({ key: "theirs", effect: "NoSchedule" });
      const plan = await world.plan({
        hosts: { ...HOSTS, n1: worker(71, { labels: { b: "3" }, taints: ["t=2:NoSchedule"] }) },
      });
      assert.deepEqual(plan.nodes[1].labelEdits, ["b=3", "a-"]);
      assert.deepEqual(plan.nodes[1].taintEdits, ["t=2:NoSchedule", "u:NoExecute-"]);
      assert.deepEqual(world.logins, ["m1"]);
    });

    it("lifts the taint of a control plane that becomes a worker too", async () => {
      const plan = await world.plan({
        hosts: { ...HOSTS, m1: controlPlane(69, { roles: ["control-plane", "worker"] }) },
      });
      assert.deepEqual(plan.nodes[0].taintEdits, ["node-role.kubernetes.io/control-plane:NoSchedule-"]);
    });

    it("refuses to rename a node, move it or change its role", async () => {
      await refuses({ hosts: { ...without(HOSTS, "n1"), renamed: worker(71) } }, /renamed .*it joined as n1/);
      await refuses({ hosts: { ...HOSTS, n1: worker(80) } }, /it joined at 198.51.100.71/);
      await refuses({ hosts: { ...HOSTS, n1: controlPlane(71) } }, /n1 .*joined as a worker/);
    });

    it("refuses a setting that cannot change", async () => {
      await refuses(
        { hosts: HOSTS, kubernetes: { podsCidr: "10.1.0.0/16" } },
        /podsCidr: is 10.1.0.0\/16, not 10.244.0.0\/16/,
      );
      await refuses({ hosts: HOSTS, kubernetes: { version: "1.33.4" } }, /kubernetes.version/);
      await refuses({ hosts: HOSTS, kubernetes: { network: "none" } }, /runs flannel/);
    });

    it("never inits while a member exists", async () => {
      world.hosts.m1["api-fault"] = "connection refused";
      await refuses(
        { hosts: { ...HOSTS, m0: controlPlane(3) } },
        /m1 .*API server does not answer \(connection refused\)/,
      );
      world.powerOff("m1");
      await refuses({ hosts: { m1: HOSTS.m1, m0: controlPlane(3) } }, /m1 .*unreachable/);
      world.wipe("m1");
      await refuses({ hosts: HOSTS }, /n1, n2: joined this cluster, but no listed control plane/);
    });

    it("never resets a control plane for a deleted Node", async () => {
      delete world.nodes.m1;
      await refuses({ hosts: HOSTS }, /m1 .*systemctl restart kubelet/);
    });

    it("refuses a roster or a mark of a later format", async () => {
      world.hosts.m1.mark = world.hosts.m1.mark.replace("format=1", "format=2");
      await refuses({ hosts: HOSTS }, /m1 .*Upgrade Muster/);
      world.roster.format = "2";
      await refuses({ hosts: HOSTS }, /muster-roster has format 2/);
    });
  });

  it("counts a node without a pod network as up only if the list asks for none", async () => {
    const settings = { hosts: HOSTS, kubernetes: { network: "none" } };
    await world.up(settings);
    Object.assign(world.nodes.n1, { ready: false, message: "container runtime network not ready: NetworkReady=false" });
    assert.equal(actions(await world.plan(settings)).n1, "keep");
    const plan = await world.plan({ hosts: HOSTS });
    assert.deepEqual([actions(plan).n1, plan.network], ["finish", "flannel"]);
  });

  describe("for several control planes", () => {
    beforeEach(() => world.up({ hosts: THREE }));

    it("joins a blank one that comes first in the list", async () => {
      const plan = await world.plan({ hosts: { a: controlPlane(3), ...THREE } });
      assert.deepEqual([plan.primary.name, actions(plan).a, actions(plan).n1], ["m1", "join", "update"]);
    });

    it("works through another when the first is off", async () => {
      world.powerOff("m1");
      const plan = await world.plan({ hosts: { ...THREE, n2: worker(72) } });
      assert.deepEqual([plan.primary.name, actions(plan).m1, actions(plan).n2], ["m2", "hold", "join"]);
    });

    it("asks only the first for the cluster, and the next when its API is down", async () => {
      const { run } = world;
      const asked = [];
      world.run = (host, script) => {
        if (script.values.IS_PRIMARY) asked.push(host.name);
        return run(host, script);
      };
      await world.plan({ hosts: THREE });
      assert.deepEqual([asked.splice(0), world.logins], [["m1"], ["m1", "m2", "m3"]]);
      world.hosts.m1["api-fault"] = "connection refused";
      const { primary } = await world.plan({ hosts: THREE });
      assert.deepEqual([asked, primary.name], [["m1", "m2"], "m2"]);
    });

    it("removes a dead one before a live one", async () => {
      world.powerOff("m3");
      assert.deepEqual(
        (await world.plan({ hosts: without(THREE, "m2", "m3") })).removed.map(({ name }) => name),
        ["m3", "m2"],
      );
    });

    it("refuses a change that needs the one that is off", async () => {
      world.powerOff("m3");
      await refuses({ hosts: without(THREE, "m2") }, /m2: without it only 1 of 2 etcd members/);
      await refuses({ hosts: { ...THREE, m4: controlPlane(4) } }, /m4: .*cannot join etcd while a member is down/);
    });
  });
});
