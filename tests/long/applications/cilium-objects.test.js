// What Muster applies of Cilium's chart, on a real API server. The registry has none of its images, so none of its pods starts:
// the host shares the machine's kernel. tests/vm/cilium.test.js runs them.
const assert = require("node:assert/strict");
const { MINUTE, useLab } = require("../../support/lab");
const { NO_NETWORK, stockChart, VERSION } = require("../../support/lab/cilium");
const { Project } = require("../../support/project");
const { controlPlane } = require("../../support/world");

describe("Cilium's objects", function () {
  this.timeout(15 * MINUTE);
  this.bail(true);
  const lab = useLab("test-cilium-objects");
  const project = new Project(lab);
  const hosts = { cp: controlPlane(10, { roles: ["control-plane", "worker"] }) };
  const list = (kubernetes, files = {}) =>
    project.write("hosts.yaml", { hosts, files, kubernetes: { network: "cilium", ...kubernetes } });
  const get = async (what) =>
    JSON.parse(
      await lab.on("cp", `kubectl --kubeconfig /etc/kubernetes/admin.conf -n kube-system get ${what} -o json`),
    );
  const namesOf = async (kind) => (await get(kind)).items.map(({ metadata }) => metadata.name);
  const podOf = async (workload) => (await get(workload)).spec.template.spec;

  async function imagesOf(workload) {
    const { containers, initContainers = [] } = await podOf(workload);
    return [...new Set([...containers, ...initContainers].map(({ image }) => image))].join();
  }

  async function assertSettings(wanted) {
    const { data } = await get("configmap cilium-config");
    assert.deepEqual(Object.fromEntries(Object.keys(wanted).map((key) => [key, data[key]])), wanted);
  }

  before(async function () {
    this.timeout(60 * MINUTE);
    await project.boot({ hosts });
    await stockChart(lab);
    await project.init();
  });
  after(() => project.remove());

  describe("beside kube-proxy", () => {
    it("are applied, and the run fails with the image that is missing", async () => {
      list({ timeouts: { ready: 30 } });
      const { output } = await project.fail("up");
      assert.match(output, /cp \(.*is not Ready after 30 s/);
      assert.match(output, /pod kube-system\/cilium-\w+ is not Ready: .*registry\.lab\/cilium\/cilium:/);
      assert.deepEqual(await namesOf("daemonsets"), ["cilium", "cilium-envoy", "kube-proxy"]);
    });

    it("name the registry's images, by tag", async () => {
      assert.equal(await imagesOf("daemonset cilium"), `registry.lab/cilium/cilium:v${VERSION}`);
      assert.equal(await imagesOf("deployment cilium-operator"), `registry.lab/cilium/operator-generic:v${VERSION}`);
      assert.match(await imagesOf("daemonset cilium-envoy"), /^registry\.lab\/cilium\/cilium-envoy:[^@,]+$/);
    });

    it("have VXLAN, kubeadm's pod ranges, no Hubble, and one operator for one node", async () => {
      await assertSettings({
        "routing-mode": "tunnel",
        "tunnel-protocol": "vxlan",
        ipam: "kubernetes",
        "enable-hubble": "false",
        "kube-proxy-replacement": "false",
        mtu: undefined,
      });
      assert.equal((await get("deployment cilium-operator")).spec.replicas, 1);
    });
  });

  describe("in place of kube-proxy", () => {
    // A run waits for a DaemonSet's pods, so these have none.
    const nowhere = { nodeSelector: { "lab/kernel": "own" } };
    const values = { ...nowhere, envoy: nowhere, debug: { enabled: true } };
    const cilium = { replaceKubeProxy: true, encapsulation: "none", mtu: 1400, values };
    const settings = { cilium, podsCidr: "10.40.0.0/16", checks: { traffic: false } };

    async function assertNoKubeProxy() {
      assert.deepEqual(await namesOf("daemonsets"), ["cilium", "cilium-envoy"]);
      assert.ok(!(await namesOf("configmaps")).includes("kube-proxy"));
    }

    it("build a cluster without it", async () => {
      await project.force("destroy");
      list(settings, NO_NETWORK);
      await project.succeed("up");
      await assertNoKubeProxy();
    });

    it("have the list's options and values", () =>
      assertSettings({
        "kube-proxy-replacement": "true",
        "routing-mode": "native",
        "ipv4-native-routing-cidr": "10.40.0.0/16",
        "auto-direct-node-routes": "true",
        mtu: "1400",
        debug: "true",
      }));

    it("lead the agent and the operator to the API through the node's own proxy", async () => {
      for (const workload of ["daemonset cilium", "deployment cilium-operator"]) {
        const { env } = (await podOf(workload)).containers[0];
        const api = env.filter(({ name }) => name.startsWith("KUBERNETES_SERVICE_")).map(({ value }) => value);
        assert.deepEqual(api, ["127.0.0.1", "6444"]);
      }
    });

    it("still have none after the control plane is reconfigured", async () => {
      list({ ...settings, kubeadm: { cluster: { apiServer: { extraArgs: { "event-ttl": "2h" } } } } }, NO_NETWORK);
      await project.succeed("up");
      assert.match(await lab.on("cp", "pgrep -a kube-apiserver"), /--event-ttl=2h/);
      await assertNoKubeProxy();
      assert.match((await get("configmap kubeadm-config")).data.ClusterConfiguration, /^proxy:\s+disabled: true/m);
      assert.deepEqual((await project.succeed("preview")).changes, []);
    });
  });
});
