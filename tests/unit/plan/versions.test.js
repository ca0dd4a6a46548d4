// What the version of Kubernetes asks of hosts and settings, and which version a list without one gets.
const assert = require("node:assert/strict");
const yaml = require("js-yaml");
const { stagesOf } = require("../../../components/kubernetes/rollout/calls");
const { calico } = require("../../../config/networks/calico");
const { DEFAULT_VERSION, minorOf, releaseFor, supportWarnings } = require("../../../config/releases/versions");
const { initConfig, joinConfig } = require("../../../plan/render/kubeadm");
const { kubeletFlags } = require("../../../plan/render/kubelet");
const { removedSettings } = require("../../../plan/kubernetes/rollout/removed-features");
const { summarize } = require("../../../plan/kubernetes/summary");
const { controlPlane, etcdHost, worker, World } = require("../../support/world");

const HOSTS = { m1: controlPlane(69), n1: worker(71), n2: worker(72) };
const at = (version, kubernetes, more) => ({ hosts: HOSTS, kubernetes: { version, ...kubernetes }, ...more });
const ALLOWED = { system: { allowCgroupV1: true } };

describe("the plan for a version", () => {
  let world;
  beforeEach(() => (world = new World()));
  const summary = async (settings) => summarize(await world.plan(settings));
  const refuses = (settings, message) => assert.rejects(world.plan(settings), { name: "MusterError", message });
  function give(name, trait, facts) {
    const { traits = "systemd\npackages", ...own } = world.hosts[name] ?? {};
    world.hosts[name] = { ...own, traits: `${traits}\n${trait}`, ...facts };
  }
  const containerd = (version) => ({ containerd: `containerd github.com/containerd/containerd v${version} abc` });

  it("warns from the day after its end of life, and of one that is unknown", () => {
    const on = (version, day) => supportWarnings(version, new Date(`${day}T23:00:00Z`)).join();
    assert.equal(on("v1.35.12", "2027-02-28"), "");
    assert.match(on("v1.35.12", "2027-03-01"), /past its end of life/);
    assert.equal(on("v1.37.3", "2027-03-01"), "");
    assert.match(on("v1.34.3", "2026-12-27"), /past its end of life/);
    assert.match(on("v1.38.0", "2026-12-27"), /newer than Muster knows \(1\.37\)/);
  });

  it("has programs for each, and keeps those of the earlier ones", () => {
    const programs = (version) =>
      ["containerd", "runc", "etcd", "crictl"]
        .map((key) => releaseFor(version)[key])
        .concat(calico.versionFor(minorOf(version)));
    assert.deepEqual(programs("v1.34.3"), ["1.7.34", "1.3.6", "3.5.36", "1.34.0", "3.31.7"]);
    assert.deepEqual(programs("v1.35.12"), ["2.3.9", "1.5.3", "3.6.17", "1.35.0", "3.31.7"]);
    assert.deepEqual(programs("v1.36.8"), ["2.3.9", "1.5.3", "3.6.17", "1.36.0", "3.33.0"]);
    assert.deepEqual(programs("v1.37.3"), ["2.3.9", "1.5.3", "3.7.4", "1.37.0", "3.33.0"]);
  });

  describe("that is not set", () => {
    it("is the default for a new cluster", async () => {
      assert.equal((await world.plan({ hosts: HOSTS })).spec.kubernetes.version, DEFAULT_VERSION);
    });

    it("is the running one: nothing is upgraded, no worker is visited, and a new one gets it", async () => {
      await world.up(at("v1.34.3"));
      assert.equal(await summary({ hosts: HOSTS }), "");
      assert.deepEqual(world.logins, ["m1"]);
      const plan = await world.plan({ hosts: { ...HOSTS, n3: worker(73) } });
      assert.deepEqual([summarize(plan), plan.nodes.at(-1).entry.version], ["join n3", "v1.34.3"]);
    });

    it("is not that of an adopted node whose kubelet is ahead", async () => {
      await world.up(at("v1.34.3"));
      const entry = JSON.parse(world.roster["host.n2"]);
      world.roster["host.n2"] = JSON.stringify({ ...entry, setup: "adopted", version: "v1.34.5" });
      assert.equal(await summary({ hosts: HOSTS }), "");
    });

    it("finishes an upgrade that broke off", async () => {
      await world.up(at("v1.34.3"));
      world.kubeadm.kubernetesVersion = "v1.35.12";
      const plan = await world.plan({ hosts: HOSTS });
      assert.deepEqual([summarize(plan), plan.spec.kubernetes.version], ["upgrade m1, n1, n2", "v1.35.12"]);
    });
  });

  describe("on cgroup v1", () => {
    const registrations = ({ spec, nodes }) =>
      nodes.map(({ host, facts }) => {
        const text = host.name === "m1" ? initConfig(spec, host, { facts }) : joinConfig(spec, host, {}, facts);
        const [{ nodeRegistration, patches }] = yaml.loadAll(text);
        return [nodeRegistration.ignorePreflightErrors, patches !== undefined];
      });

    it("refuses each host that would join, from 1.35 on", async () => {
      for (const name of ["m1", "n2"]) give(name, "cgroup-v1");
      await refuses(at("v1.35.12"), /^2 problems:\n.*m1 .*system\.allowCgroupV1.*\n.*n2 .*system\.allowCgroupV1/);
      assert.deepEqual(registrations(await world.plan(at("v1.34.3", {}, ALLOWED))), Array(3).fill([[], false]));
    });

    it("refuses an upgrade for one worker, and takes the setting in the same run", async () => {
      await world.up(at("v1.34.3"));
      give("n2", "cgroup-v1");
      assert.equal(await summary(at("v1.34.3", {}, ALLOWED)), "");
      await refuses(at("v1.35.12"), /^n2 .*has cgroup v1/);
      assert.equal(await summary(at("v1.35.12", {}, ALLOWED)), "upgrade m1, n1, n2");
    });

    it("waives only on the hosts that have it", async () => {
      for (const name of ["m1", "n2"]) give(name, "cgroup-v1");
      const waived = [["SystemVerification"], true];
      assert.deepEqual(registrations(await world.plan(at("v1.37.3", {}, ALLOWED))), [waived, [[], false], waived]);
    });

    it("counts a list's own waivers, if it has both", async () => {
      give("n1", "cgroup-v1");
      const [kubelet, ignorePreflightErrors] = [{ failCgroupV1: false }, ["all"]];
      const plan = await world.plan(at("v1.37.3", { kubeadm: { kubelet, ignorePreflightErrors } }));
      assert.deepEqual(registrations(plan)[1][0], ["all"]);
      await world.plan(
        at("v1.37.3", { kubeletArgs: { "fail-cgroupv1": "false" }, kubeadm: { ignorePreflightErrors } }),
      );
      await refuses(at("v1.37.3", { kubeadm: { kubelet } }), /allowCgroupV1/);
      await refuses(at("v1.37.3", { kubeadm: { ignorePreflightErrors } }), /allowCgroupV1/);
    });

    it("keeps a running node's waivers when the setting is taken out", async () => {
      await world.up(at("v1.37.3", {}, ALLOWED));
      give("n1", "cgroup-v1");
      const plan = await world.plan(at("v1.37.3", { kubeletArgs: { v: "2" } }));
      const calls = stagesOf({ spec: plan.spec, identity: {}, plan }).flatMap(({ jobs }) => jobs.flat());
      const { KUBELET_PATCH, IGNORED_ERRORS } = calls.find(({ title }) => title === "n1: settings").script.values;
      assert.deepEqual([JSON.parse(KUBELET_PATCH), IGNORED_ERRORS], [{ failCgroupV1: false }, "SystemVerification"]);
    });
  });

  describe("and the runtime", () => {
    beforeEach(() => world.up(at("v1.35.12")));

    it("replaces Muster's own after the drain, and leaves the owner's alone", async () => {
      give("n1", "musters-containerd\nmusters-runc", { ...containerd("1.7.34"), runc: "runc version 1.3.6" });
      give("n2", "", { ...containerd("2.2.1"), runc: "runc version 1.1.5" });
      const plan = await world.plan(at("v1.36.8"));
      assert.equal(summarize(plan), "upgrade m1, n1, n2; bring containerd and runc up to date on n1");
      const [first, second] = stagesOf({ spec: plan.spec, identity: {}, plan }).at(-1).jobs;
      const parts = (calls) => calls.map(({ title }) => title.slice(4)).join(" ");
      assert.deepEqual(
        [parts(first), parts(second)],
        ["begin node drain set-up kubelet finish", "begin node drain kubelet finish"],
      );
      assert.deepEqual(first[3].script.values.FOLLOWING, ["containerd", "runc"]);
    });

    it("refuses the owner's if it is too old for the step, until containerd.version replaces it", async () => {
      give("n2", "", containerd("2.1.5"));
      await refuses(
        at("v1.36.8"),
        /^n2 .*containerd 2\.1\.5 is too old for Kubernetes v1\.36\.8, which needs 2\.2 or later/,
      );
      await refuses(at("v1.36.8", {}, { containerd: { version: "1.7.34" } }), /Set containerd\.version to 2\.3\.9/);
      const plan = await world.plan(at("v1.36.8", {}, { containerd: { version: "2.3.9" } }));
      const calls = stagesOf({ spec: plan.spec, identity: {}, plan }).at(-1).jobs[1];
      assert.equal(calls.map(({ title }) => title.slice(4)).join(" "), "begin node drain set-up kubelet finish");
      give("n2", "", { ...containerd("2.3.9"), runc: "runc version 1.0.3" });
      await refuses(at("v1.36.8"), /^n2 .*runc 1\.0\.3 is too old/);
    });

    it("refuses a containerd.version that is too old for the running version", async () => {
      await refuses(at("v1.35.12", {}, { containerd: { version: "1.6.20" } }), /m1 .*containerd 1\.6\.20 is too old/);
    });

    it("refuses a new host for it, and only warns of a member that the run leaves alone", async () => {
      world.nodes.n1.runtime = "containerd://1.7.24";
      assert.match(
        (await world.plan(at("v1.35.12"))).warnings.join(),
        /^n1 .*needs a 1\.x from 1\.7\.28, or 2\.1\.5 or later/,
      );
      give("n3", "", containerd("2.0.7"));
      await refuses({ ...at("v1.35.12"), hosts: { ...HOSTS, n3: worker(73) } }, /^n3 .*containerd 2\.0\.7 is too old/);
    });
  });

  describe("that removed something", () => {
    const cluster = (settings) => ({ kubeadm: { cluster: settings } });
    const cases = [
      [
        { kubeletArgs: { housekeeping_interval: "1s", boot_id_file: "/x" } },
        /kubeletArgs: .*1\.37 removed the flag --boot-id-file/,
      ],
      [
        { kubeletArgs: { "feature-gates": "A=true, SidecarContainers=true" } },
        /feature-gates: .*removed the feature gate SidecarContainers/,
      ],
      [
        { kubeadm: { kubelet: { featureGates: { NodeDeclaredFeatures: false } } } },
        /locked the feature gate NodeDeclaredFeatures to true/,
      ],
      [cluster({ featureGates: { PublicKeysECDSA: true } }), /cluster\.featureGates: .*PublicKeysECDSA/],
      [
        cluster({ scheduler: { extraArgs: [{ name: "feature-gates", value: "kube:GangScheduling=true" }] } }),
        /scheduler.*GangScheduling/,
      ],
      [
        cluster({ etcd: { local: { extraArgs: { "experimental-x": "1" } } } }),
        /etcd 3\.7 removed the flag --experimental-x/,
      ],
    ];
    for (const [settings, message] of cases) {
      it(`refuses ${JSON.stringify(settings)} before the upgrade`, async () => {
        await world.up(at("v1.36.8", settings));
        await refuses(at("v1.37.3", settings), message);
        await refuses(
          at("v1.37.3", settings),
          /^[^\n]* Take it out and run pulumi up at v1\.36\.8, and then upgrade\.$/,
        );
      });
    }

    it("goes by kube-proxy's ConfigMap in a running cluster, since an upgrade does", async () => {
      const settings = { kubeadm: { kubeProxy: { featureGates: { BtreeWatchCache: true } } } };
      await refuses(at("v1.37.3", settings), /kubeProxy\.featureGates: .*BtreeWatchCache/);
      await world.up(at("v1.36.8", settings));
      world.hosts.m1["kube-proxy"] = "featureGates: {BtreeWatchCache: true}";
      await refuses(at("v1.37.3", settings), /kube-system\/kube-proxy: .*BtreeWatchCache.*run pulumi up at v1\.36\.8/);
      await refuses(at("v1.37.3"), /kube-system\/kube-proxy: .*BtreeWatchCache/);
      world.hosts.m1["kube-proxy"] = "mode: iptables";
      assert.equal(await summary(at("v1.37.3", settings)), "upgrade m1, n1, n2");
    });

    it("refuses them in a new cluster too, and takes a locked gate at its value", async () => {
      await refuses(
        at("v1.37.3", { kubeletArgs: { "pod-infra-container-image": "x" } }),
        /1\.35 removed .* Take it out\.$/,
      );
      await refuses(
        at("v1.36.8", cluster({ etcd: { local: { imageTag: "3.5.36-0" } } })),
        /imageTag: .*etcd 3\.5\.36 lacks/,
      );
      await world.plan(at("v1.37.3", { kubeadm: { kubelet: { featureGates: { NodeDeclaredFeatures: true } } } }));
    });

    it("leaves them out where the list can no longer change", async () => {
      const kubeletArgs = { v: "2", "boot-id-file": "/x", "feature-gates": "A=true,SidecarContainers=true" };
      const kubeadm = { kubeProxy: { mode: "iptables", featureGates: { BtreeWatchCache: true, B: false } } };
      const { spec: built } = await world.plan(at("v1.36.8", { kubeletArgs, kubeadm }));
      const spec = { ...built, kubernetes: { ...built.kubernetes, version: "v1.37.3" }, inherited: {} };
      assert.deepEqual(removedSettings(spec, "v1.36.8"), []);
      assert.deepEqual(kubeletFlags(spec).match(/--[\w=,-]+/g), ["--v=2", "--feature-gates=A=true"]);
      const { mode, featureGates } = yaml.loadAll(initConfig(spec, spec.hosts[0])).at(-1);
      assert.deepEqual([mode, featureGates], ["iptables", { B: false }]);
    });

    it("warns of an API that a client uses, before the upgrade that removes it", async () => {
      await world.up(at("v1.36.8"));
      const metric = (resource, release) =>
        `apiserver_requested_deprecated_apis{group="g.io",removed_release="${release}",resource="${resource}",subresource="",version="v1beta1"} 1`;
      world.hosts.m1["deprecated-apis"] = [metric("old", "1.37"), metric("later", "1.38"), metric("ever", "")].join(
        "\n",
      );
      const { warnings } = await world.plan(at("v1.37.3"));
      assert.equal(warnings.length, 1);
      assert.match(warnings[0], /asks for old of g\.io\/v1beta1, which Kubernetes 1\.37 removes/);
      assert.deepEqual((await world.plan(at("v1.36.8"))).warnings, []);
    });
  });

  describe("with a separate etcd", () => {
    const hosts = { m1: HOSTS.m1, e1: etcdHost(21), e2: etcdHost(22), e3: etcdHost(23) };
    const list = (version, more) => ({ hosts: { ...hosts, ...more }, kubernetes: { version } });
    async function running(version, ...members) {
      await world.up(list(version));
      members.forEach((each, index) => (world.etcdHosts[`e${index + 1}`]["etcd-version"] = `{"etcdserver":"${each}"}`));
    }

    it("moves it one line in an upgrade, and goes on with the members that are behind", async () => {
      await running("v1.36.8", "3.6.17", "3.5.36", "3.5.36");
      const plan = await world.plan(list("v1.37.3"));
      assert.deepEqual([summarize(plan), plan.etcd.version], ["upgrade etcd on e2, e3; upgrade m1", "3.6.17"]);
    });

    it("restarts the members only after every node has its downloads", async () => {
      await running("v1.34.3", "3.5.36", "3.5.36", "3.5.36");
      const plan = await world.plan(list("v1.35.12"));
      const calls = stagesOf({ spec: plan.spec, identity: {}, plan }).flatMap(({ jobs }) => jobs.flat());
      assert.equal(
        calls
          .map(({ title }) => title)
          .slice(0, 5)
          .join(),
        "m1: download,e1: etcd,e2: etcd,e3: etcd,m1: begin",
      );
    });

    it("refuses the upgrade while a member does not tell its version", async () => {
      await running("v1.34.3", "3.5.36", "3.5.36");
      await refuses(list("v1.35.12"), /^e3 .*did not tell its version/);
    });

    it("restarts no member otherwise, and gives a new one the line that runs", async () => {
      await running("v1.37.3", "3.5.36", "3.5.36", "3.5.36");
      assert.equal(await summary(list("v1.37.3")), "");
      assert.equal((await world.plan(list("v1.37.3", { e4: etcdHost(24) }))).etcd.version, "3.5.36");
    });

    it("refuses the restart while a member is down, or together with a new one", async () => {
      await running("v1.34.3", "3.5.36", "3.5.36", "3.5.36");
      await refuses(list("v1.35.12", { e4: etcdHost(24) }), /changes together with the members of etcd/);
      world.powerOff("e3");
      await refuses(list("v1.35.12"), /e1, e2: their etcd restarts .* while a member is down/);
    });
  });
});
