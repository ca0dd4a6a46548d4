// When a run applies the pod network, and what it makes of upstream's objects.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { loadNetwork, networkInputs } = require("../../../components/kubernetes/admit/network");
const { patched } = require("../../../config/networks/edit");
const { detailsOf } = require("../../../plan/kubernetes/details");
const { firewallRules } = require("../../../plan/kubernetes/nodes/firewall");
const { summarize } = require("../../../plan/kubernetes/summary");
const { initConfig } = require("../../../plan/render/kubeadm");
const { NETWORK_KEY, UNFINISHED_KEY } = require("../../../survey/kubernetes/roster");
const { core, daemonSet, manifest } = require("../../support/lab/objects");
const { controlPlane, worker, World } = require("../../support/world");

const hosts = { m1: controlPlane(69), n1: worker(71) };
const at = (version, kubernetes, more) => ({ hosts, kubernetes: { version, ...kubernetes }, ...more });
const calico = (version, options) => at(version, { network: "calico", calico: options });
const flannel = (options, more) => at("v1.37.3", { flannel: options }, more);

describe("the pod network", () => {
  let world;
  beforeEach(() => (world = new World()));
  const summary = async (settings) => summarize(await world.plan(settings));
  const refuses = (settings, message) => assert.rejects(world.plan(settings), { name: "MusterError", message });
  const editRecord = (edit) =>
    (world.roster[NETWORK_KEY] = JSON.stringify({ ...JSON.parse(world.roster[NETWORK_KEY]), ...edit }));

  it("moves with an upgrade of Kubernetes, and the plan says so", async () => {
    await world.up(calico("v1.35.12"));
    const plan = await world.up(calico("v1.36.8"));
    assert.equal(summarize(plan), "upgrade m1, n1; roll calico 3.33.0 out to m1, n1");
    assert.ok(detailsOf(plan).includes("kubernetes.calico.version: 3.31.7 → 3.33.0"));
    assert.equal(detailsOf(plan).at(-1), "3. Every node in turn: restart calico");
    assert.equal(await summary(calico("v1.36.8")), "");
  });

  it("still moves if the upgrade's run ended before it", async () => {
    await world.up(calico("v1.36.8"));
    editRecord({ version: "3.31.7", kubernetes: "v1.35.12" });
    assert.equal(await summary(calico("v1.36.8")), "roll calico 3.33.0 out to m1, n1; check the pod traffic of m1, n1");
  });

  it("does not move because a release of Muster has a newer version", async () => {
    await world.up(at("v1.36.8"));
    await world.up(at("v1.37.3"));
    editRecord({ version: "0.27.0" });
    assert.equal(await summary(at("v1.37.3")), "");
  });

  it("keeps a named version over an upgrade, and follows again without it", async () => {
    await world.up(calico("v1.35.12", { version: "v3.31.2" }));
    assert.equal(summarize(await world.up(calico("v1.36.8", { version: "3.31.2" }))), "upgrade m1, n1");
    assert.match(await summary(calico("v1.36.8")), /^roll calico 3\.33\.0 out/);
  });

  it("does not go back when a later version is no longer named", async () => {
    await world.up(calico("v1.35.12", { version: "3.33.0" }));
    assert.equal(await summary(calico("v1.35.12")), "");
  });

  it("is taken to be as listed in a cluster that has lost its roster", async () => {
    for (const options of [{ mtu: 1400 }, { version: "0.28.10" }]) {
      world = new World();
      await world.up(flannel(options));
      world.roster = undefined;
      world.nodes.m1.labels = { "node-role.kubernetes.io/control-plane": "" };
      await world.up(flannel(options, { adopt: true }));
      assert.equal(await summary(flannel(options, { adopt: true })), "");
    }
  });

  it("restarts nothing when the list names the version that runs", async () => {
    await world.up(flannel());
    assert.equal(await summary(flannel({ version: "0.28.11" })), "");
  });

  it("rolls new options out without a login to a worker's survey, and warns of a pause", async () => {
    await world.up(flannel({ mtu: 1400 }));
    const plan = await world.plan(flannel({ backend: "host-gw" }));
    assert.deepEqual(detailsOf(plan), [
      "kubernetes.flannel.backend: unset → host-gw",
      "kubernetes.flannel.mtu: 1400 → unset",
      "1. Every node in turn: restart flannel. Until the last has restarted, pods may not reach those of other nodes",
    ]);
    assert.deepEqual([plan.nodes.map(({ proves }) => proves), world.logins], [[true, true], ["m1"]]);
  });

  it("rolls out again after a change that failed and was undone", async () => {
    await world.up(flannel());
    editRecord({ version: "0.27.0" });
    world.roster[UNFINISHED_KEY] = "switch";
    assert.equal((await world.plan(flannel())).networkUpdate.rollout.switches, true);
    world.roster[UNFINISHED_KEY] = "change";
    const plan = await world.up(flannel());
    assert.match(summarize(plan), /^roll flannel 0\.27\.0/);
    assert.equal(plan.networkUpdate.rollout.switches, false);
    assert.equal(await summary(flannel()), "");
  });

  it("opens another backend's port, and MetalLB's, on nodes that have joined", async () => {
    const system = { openFirewall: true };
    await world.up(flannel({}, { system }));
    const addons = { loadBalancer: { addresses: ["198.51.100.200"] } };
    const { spec, nodes } = await world.plan(at("v1.37.3", { flannel: { backend: "wireguard" }, addons }, { system }));
    assert.deepEqual(
      nodes.map(({ action }) => action),
      ["update", "update"],
    );
    assert.deepEqual(firewallRules(spec.hosts[1], spec).slice(3, -2), [
      "port=51820/udp",
      "port=7946/tcp",
      "port=7946/udp",
    ]);
  });

  it("warns of the options of another network", async () => {
    const { warnings } = await world.plan(at("v1.37.3", { calico: { mtu: 1400 } }));
    assert.deepEqual(warnings, ["kubernetes.calico: has no effect, since kubernetes.network is not calico."]);
  });

  describe("of a release that kept no record", () => {
    beforeEach(async () => {
      await world.up(calico("v1.35.12"));
      delete world.roster[NETWORK_KEY];
    });

    it("stays over an upgrade, with a warning", async () => {
      const plan = await world.plan(calico("v1.36.8"));
      assert.deepEqual([summarize(plan), plan.network], ["upgrade m1, n1", undefined]);
      assert.match(plan.warnings.join(), /goes with calico 3\.33\.0\. To move it, set kubernetes\.calico\.version/);
    });

    it("gets no version of Muster's choice when a failed change is undone", async () => {
      world.roster[UNFINISHED_KEY] = "change";
      await refuses(calico("v1.35.12"), /no record of the version/);
    });

    it("takes options only together with a version", async () => {
      await refuses(calico("v1.35.12", { mtu: 1400 }), /no record of the version.*Set kubernetes\.calico\.version/);
      assert.match(await summary(calico("v1.35.12", { mtu: 1400, version: "3.31.7" })), /^roll calico 3\.31\.7 out/);
    });
  });

  describe("cilium", () => {
    const cilium = (options) => at("v1.37.3", { network: "cilium", cilium: options });

    it("can do without kube-proxy, but only from the start", async () => {
      const { spec } = await world.up(cilium({ replaceKubeProxy: true }));
      assert.match(initConfig(spec, spec.hosts[0]), /proxy:\s+disabled: true/);
      await refuses(cilium(), /replaceKubeProxy: the cluster was built without kube-proxy/);
      world = new World();
      await world.up(cilium());
      await refuses(cilium({ replaceKubeProxy: true }), /replaceKubeProxy: the cluster was built with kube-proxy/);
    });

    it("skips no minor version of its own", async () => {
      await world.up(cilium({ version: "1.18.3" }));
      await refuses(cilium(), /cannot go from 1\.18\.3 to 1\.20\.6/);
    });
  });

  describe("as it is applied", () => {
    const FLANNEL = manifest(
      core("ConfigMap", "kube-flannel-cfg", "kube-flannel", {
        data: {
          "cni-conf.json": JSON.stringify({
            plugins: [{ type: "flannel", delegate: { hairpinMode: true } }, { type: "portmap" }],
          }),
          "net-conf.json": JSON.stringify({
            Network: "10.244.0.0/16",
            EnableNFTables: false,
            Backend: { Type: "vxlan" },
          }),
        },
      }),
      daemonSet("kube-flannel-ds", { containers: [{ name: "kube-flannel", image: "ghcr.io/flannel-io/flannel:v1" }] }),
    );
    // CALICO_MANIFEST names a copy of upstream's manifest, to edit in place of the stand-in.
    const CALICO = fs.readFileSync(
      process.env.CALICO_MANIFEST ?? path.join(__dirname, "../../fixtures/calico-stand-in.yaml"),
    );

    async function applied(settings, source) {
      const plan = await world.plan(settings);
      const objects = await loadNetwork(plan, async () => ({ source: Buffer.from(source).toString("base64") }));
      const inputs = networkInputs({ spec: plan.spec, manifests: { network: [] }, plan }, objects);
      const all = inputs.NETWORK_MANIFEST.split("\n").map(JSON.parse);
      return { inputs, of: (wanted) => all.find(({ kind }) => kind === wanted) };
    }

    it("has flannel's range, backend, MTU, override and registry", async () => {
      const options = { backend: "wireguard", mtu: 1300, config: { EnableNFTables: true } };
      const list = at("v1.37.3", { podsCidr: "10.8.0.0/16", flannel: options }, { images: { registry: "r.test/x" } });
      const { of } = await applied(list, FLANNEL);
      const [cni, net] = Object.values(of("ConfigMap").data).map(JSON.parse);
      assert.deepEqual(net, {
        Network: "10.8.0.0/16",
        EnableNFTables: true,
        Backend: { Type: "wireguard", MTU: 1380 },
      });
      assert.deepEqual(cni.plugins, [
        { type: "flannel", delegate: { hairpinMode: true, mtu: 1300 } },
        { type: "portmap" },
      ]);
      assert.equal(of("DaemonSet").spec.template.spec.containers[0].image, "r.test/x/flannel-io/flannel:v1");
    });

    it("restarts the pods for a change of the ConfigMap alone", async () => {
      const templateWith = async (options) => (await applied(flannel(options), FLANNEL)).of("DaemonSet").spec.template;
      assert.notDeepEqual(await templateWith({ mtu: 1300 }), await templateWith({ mtu: 1400 }));
    });

    it("has calico's encapsulation, and gives it to a running cluster's pool too", async () => {
      const options = { encapsulation: "vxlan-cross-subnet", mtu: 1400, env: { FELIX_X: 1 } };
      assert.equal((await applied(calico("v1.37.3", options), CALICO)).of("IPPool"), undefined);
      await world.up(calico("v1.37.3"));
      const { of } = await applied(calico("v1.37.3", options), CALICO);
      const [{ env, readinessProbe }] = of("DaemonSet").spec.template.spec.containers;
      const values = (wanted) => env.filter(({ name }) => name === wanted).map(({ value }) => value);
      assert.deepEqual(["CALICO_IPV4POOL_IPIP", "CALICO_IPV4POOL_VXLAN", "FELIX_X"].map(values), [
        ["Never"],
        ["CrossSubnet"],
        ["1"],
      ]);
      assert.deepEqual(readinessProbe.exec.command, ["/bin/calico-node", "-felix-ready"]);
      assert.deepEqual([of("ConfigMap").data.calico_backend, of("ConfigMap").data.veth_mtu], ["vxlan", "1400"]);
      assert.deepEqual(of("IPPool").spec, { ipipMode: "Never", vxlanMode: "CrossSubnet" });
    });

    it("drops the objects that a new version no longer has", async () => {
      await world.up(flannel({ version: "0.28.10" }));
      editRecord({
        objects: [
          ["kube-flannel", "ConfigMap/kube-flannel-cfg"],
          ["default", "ClusterRole.rbac/old"],
        ],
      });
      assert.deepEqual((await applied(flannel(), FLANNEL)).inputs.DROPPED, [
        { namespace: "default", name: "ClusterRole.rbac/old" },
      ]);
    });

    it("is refused for a patch of an object that it lacks, and for a mirror's error page", async () => {
      const patches = { "DaemonSet/kube-flannel": {} };
      await assert.rejects(
        applied(flannel({ patches }), FLANNEL),
        /has no DaemonSet\/kube-flannel\. Did you mean "DaemonSet\/kube-flannel-ds"/,
      );
      await assert.rejects(
        applied(flannel(), "<html>Sign in</html>"),
        /kubernetes\.flannel: its manifest is not upstream's/,
      );
    });

    it("takes a patch that merges named items, replaces other lists and deletes by null", () => {
      const original = {
        a: 1,
        args: ["x"],
        env: [
          { name: "B", value: "1" },
          { name: "1", value: "2" },
        ],
      };
      assert.deepEqual(patched(original, { a: null, args: ["y"], env: [{ name: "1", value: "3" }, { name: "C" }] }), {
        args: ["y"],
        env: [{ name: "B", value: "1" }, { name: "1", value: "3" }, { name: "C" }],
      });
    });
  });
});
