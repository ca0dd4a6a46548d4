// Cilium's own agent, in place of kube-proxy, on two workers with kernels of their own. The control plane shares the machine's
// kernel, so it must never run the agent, and has no pod network. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { GATEWAY } = require("../../lab/settings");
const { eventually, MINUTE, useLab } = require("../support/lab");
const { buildImages, NO_NETWORK, stockChart, stockImage, VERSION } = require("../support/lab/cilium");
const { LiveCluster } = require("../support/lab/cluster");
const { daemonSet, manifest, service } = require("../support/lab/objects");
const { assertClean } = require("../support/lab/traces");
const { Project } = require("../support/project");
const { controlPlane, worker } = require("../support/world");

/** By how each attaches its programs to devices: as from Linux 6.6, and as before it. */
const GUESTS = ["tcx", "tc"];
const ON_GUESTS = { "lab/kernel": "own" };
const OWNERS_FILE = "/etc/cni/net.d/87-owners.conflist";

const VALUES = {
  nodeSelector: ON_GUESTS,
  // The lab has no Envoy. The agent still sets up its rules and routes for one.
  envoy: { nodeSelector: { "lab/envoy": "none" } },
  // The operator only talks to the API, and is much faster where it is not emulated.
  operator: {
    replicas: 1,
    nodeSelector: { "node-role.kubernetes.io/control-plane": "" },
    tolerations: [{ operator: "Exists" }],
  },
  startupProbe: { failureThreshold: 120, periodSeconds: 15 },
};

const WITHOUT_TCX = {
  apiVersion: "cilium.io/v2",
  kind: "CiliumNodeConfig",
  metadata: { name: "tc", namespace: "kube-system" },
  spec: { nodeSelector: { matchLabels: { "kubernetes.io/hostname": "tc" } }, defaults: { "enable-tcx": "false" } },
};

/** What a pod network may change in the kernel. A program or a map stays open for as long as it is attached or pinned. */
const KERNEL_STATE = [
  "ip -br link | cut -d ' ' -f 1",
  "ip rule; ip -6 rule; ip -4 route list table all",
  "iptables-save | grep -i cilium",
  "grep cilium /proc/mounts",
  "find /sys/fs/bpf /run/cilium /opt/cni/bin /etc/sysctl.d ! -type d 2>/dev/null | grep cilium",
  "bpftool net list; bpftool prog list | grep -o 'name cil_.*'; bpftool map list | grep -o 'name cilium_.*'",
  "true",
].join("\n");

describe("Cilium on real kernels", function () {
  this.timeout(40 * MINUTE);
  this.bail(true);
  const lab = useLab("test-vm-cilium");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  // The taint keeps CoreDNS off it.
  const cp = controlPlane(10, { taints: ["lab/no-network=true:NoSchedule"], files: NO_NETWORK });
  const hosts = { cp, tcx: worker(21, { labels: ON_GUESTS }), tc: worker(22, { labels: ON_GUESTS }) };
  // Muster's proof cannot pass on the control plane, so it is on only in a run that leaves that node alone.
  const list = (listed, { traffic = false, ...options } = {}) =>
    project.write("hosts.yaml", {
      hosts: listed,
      kubernetes: {
        network: "cilium",
        cilium: { replaceKubeProxy: true, mtu: 1400, values: VALUES, ...options },
        checks: { traffic },
        timeouts: { ready: 1200 },
      },
    });
  const onGuests = (script) => Promise.all(GUESTS.map((name) => lab.on(name, "bash", script)));
  const apply = (...objects) =>
    lab.on("cp", "kubectl --kubeconfig /etc/kubernetes/admin.conf apply -f -", manifest(...objects));
  let untouched;

  async function assertTraffic() {
    await cluster.assertPodsTalk("app=web", "tcx", "tc", "web");
    await cluster.assertPodsTalk("app=web", "tc", "tcx", "web");
  }

  before(async function () {
    this.timeout(90 * MINUTE);
    await buildImages();
    await project.boot({ hosts }, "--vm", ...GUESTS);
    await stockChart(lab);
    await stockImage(lab, "operator-generic");
    await onGuests(`mkdir -p /etc/cni/net.d && echo '{}' >${OWNERS_FILE}`);
    untouched = await onGuests(KERNEL_STATE);
    await project.init();
  });
  after(() => project.remove());

  it("builds a control plane that runs the operator, and can get no agent", async () => {
    list({ cp });
    await project.succeed("up");
    await cluster.connect();
    const agents = (await cluster.list("daemonsets", "-A")).find(({ metadata }) => metadata.name === "cilium");
    assert.equal(agents.spec.template.spec.nodeSelector["lab/kernel"], "own");
    assert.equal(agents.status.desiredNumberScheduled, 0);
    await eventually(() => apply(WITHOUT_TCX), 300);

    // A second guard. Only after it does the registry get the agent's image.
    await lab.on("cp", `iptables -I OUTPUT -d ${GATEWAY} -p tcp --dport 80 -j REJECT`);
    await assert.rejects(lab.on("cp", "curl -sS http://registry.lab/v2/"), /Failed to connect/);
    await stockImage(lab, "cilium");
  });

  it("joins the workers, which pass Muster's proof of pod traffic", async () => {
    list(hosts, { traffic: true });
    const { output } = await project.succeed("up");
    assert.match(output, /check the pod traffic of tc, tcx\b/);
    const agents = (await cluster.list("pods", "-A", "-l", "k8s-app=cilium")).map(({ spec }) => spec.nodeName);
    assert.deepEqual(agents.sort(), ["tc", "tcx"]);
    for (const health of await onGuests("curl -sS --unix-socket /run/cilium/cilium.sock http://agent/v1/healthz")) {
      const { cilium, "kube-proxy-replacement": replacement } = JSON.parse(health);
      assert.deepEqual([cilium.state, cilium.msg.split(" ")[0], replacement.mode], ["Ok", VERSION, "True"]);
    }
  });

  it("carries traffic between pods, to a Service and to DNS, through VXLAN and without kube-proxy", async () => {
    await apply(daemonSet("web"), service("web", "web"));
    await eventually(async () => assert.deepEqual(await cluster.nodesRunning("app=web"), ["tc", "tcx"]), 600);
    await assertTraffic();
    for (const link of await onGuests("ip -d link show cilium_vxlan")) assert.match(link, /dstport 8472/);
    assert.deepEqual(await onGuests("iptables-save | grep -c KUBE-SVC || true"), ["0", "0"]);
  });

  it("gives pods the listed MTU", async () => {
    const { tc } = await cluster.readyPods("app=web");
    assert.match(await cluster.kubectl("exec", tc.metadata.name, "--", "ip", "route"), /^default .* mtu 1400/m);
  });

  it("rolls out a change from VXLAN to plain routes", async () => {
    list(hosts, { encapsulation: "none" });
    await project.succeed("up");
    await assertTraffic();
    assert.match(await lab.on("tc", "ip route"), /^10\.\S+ via 198\.51\.100\.21 dev eth0/m);
    assert.deepEqual(await onGuests("ip link | grep -c cilium_vxlan || true"), ["0", "0"]);
  });

  it("leaves nothing in the kernel of a worker that is removed, and gives the owner's CNI file back", async () => {
    const [tcx, tc] = await onGuests(KERNEL_STATE);
    assert.match(tcx, /^eth0\S* tcx\/ingress cil_from_netdev/m);
    assert.match(tc, /^eth0\S* clsact\/ingress cil_from_netdev/m);
    await onGuests(`test -f ${OWNERS_FILE}.cilium_bak`);

    list({ cp }, { encapsulation: "none" });
    await project.pulumi("config", "set", "muster:allowMassRemoval", "true");
    await project.succeed("up");
    await eventually(async () => assert.deepEqual(await onGuests(KERNEL_STATE), untouched), 60);
    await onGuests(`rm ${OWNERS_FILE}`);
    for (const name of GUESTS) await assertClean(lab, name);
  });
});
