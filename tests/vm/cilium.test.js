// Cilium's own agent, in place of kube-proxy, on a worker with a kernel of its own. The control plane shares the machine's
// kernel, so it must never run the agent, and has no pod network. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { GATEWAY } = require("../../lab/settings");
const { eventually, MINUTE, useLab } = require("../support/lab");
const { buildImages, NO_NETWORK, stockChart, stockImage } = require("../support/lab/cilium");
const { LiveCluster } = require("../support/lab/cluster");
const { manifest, service, workload } = require("../support/lab/objects");
const { assertClean } = require("../support/lab/traces");
const { Project } = require("../support/project");
const { controlPlane, worker } = require("../support/world");

/** By name, since Muster gives a node its listed labels only once it is Ready. */
const ON_GUEST = { "kubernetes.io/hostname": "tc" };
const OWNERS_FILE = "/etc/cni/net.d/87-owners.conflist";

const VALUES = {
  nodeSelector: ON_GUEST,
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

/** As before Linux 6.6, where its programs are filters that outlive their pins. */
const WITHOUT_TCX = {
  apiVersion: "cilium.io/v2",
  kind: "CiliumNodeConfig",
  metadata: { name: "tc", namespace: "kube-system" },
  spec: { nodeSelector: { matchLabels: ON_GUEST }, defaults: { "enable-tcx": "false" } },
};

/** What a pod network may change in the kernel. A program or a map stays open for as long as it is attached or pinned. */
const KERNEL_STATE = [
  "ip -br link | cut -d ' ' -f 1",
  "ip rule; ip -6 rule; ip -4 route list table all",
  "iptables-save | grep -i cilium",
  "grep cilium /proc/mounts",
  "find /sys/fs/bpf /run/cilium /opt/cni/bin /etc/sysctl.d -xdev ! -type d 2>/dev/null | grep cilium",
  "bpftool net list; bpftool prog list | grep -o 'name cil_.*'; bpftool map list | grep -o 'name cilium_.*'",
  "true",
].join("\n");

describe("Cilium on a real kernel", function () {
  this.timeout(40 * MINUTE);
  this.bail(true);
  const lab = useLab("test-vm-cilium");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  // The taint keeps CoreDNS off it.
  const cp = controlPlane(10, { taints: ["lab/no-network=true:NoSchedule"], files: NO_NETWORK });
  const hosts = { cp, tc: worker(22) };
  // Muster's proof cannot pass on the control plane, so it is on only in a run that leaves that node alone.
  const list = (listed, traffic = false) =>
    project.write("hosts.yaml", {
      hosts: listed,
      kubernetes: {
        network: "cilium",
        cilium: { replaceKubeProxy: true, mtu: 1400, values: VALUES },
        checks: { traffic },
        timeouts: { ready: 1200 },
      },
    });
  const onGuest = (script) => lab.on("tc", "bash", script);
  const apply = (...objects) =>
    lab.on("cp", "kubectl --kubeconfig /etc/kubernetes/admin.conf apply -f -", manifest(...objects));
  const inPod = (app, ...command) => cluster.kubectl("exec", `deployment/${app}`, "--", ...command);
  let untouched;

  before(async function () {
    this.timeout(90 * MINUTE);
    await buildImages();
    await project.boot({ hosts }, "--vm", "tc");
    await stockChart(lab);
    await stockImage(lab, "operator-generic");
    await onGuest(`mkdir -p /etc/cni/net.d && echo '{}' >${OWNERS_FILE}`);
    untouched = await onGuest(KERNEL_STATE);
    await project.init();
  });
  after(() => project.remove());

  it("builds a control plane that runs the operator, and can get no agent", async () => {
    list({ cp });
    await project.succeed("up");
    await cluster.connect();
    const agents = (await cluster.list("daemonsets", "-A")).find(({ metadata }) => metadata.name === "cilium");
    assert.equal(agents.spec.template.spec.nodeSelector["kubernetes.io/hostname"], "tc");
    assert.equal(agents.status.desiredNumberScheduled, 0);
    await eventually(() => apply(WITHOUT_TCX), 300);

    // A second guard. Only after it does the registry get the agent's image.
    await lab.on("cp", `iptables -I OUTPUT -d ${GATEWAY} -p tcp --dport 80 -j REJECT`);
    await assert.rejects(lab.on("cp", "curl -sS http://registry.lab/v2/"), /Failed to connect/);
    await stockImage(lab, "cilium");
  });

  it("joins the worker, which passes Muster's proof of pod traffic", async () => {
    list(hosts, true);
    const { code, output } = await project.attempt("up");
    if (code !== 0) {
      // An emulated agent compiles its programs for longer than the first pods wait.
      assert.match(output, /no pod can start on it.*Cilium API client timeout/);
      await eventually(
        () => cluster.kubectl("-n", "kube-system", "rollout", "status", "deploy/coredns", "--timeout", "10s"),
        1200,
      );
      await project.succeed("up");
    }
    assert.match(project.transcript, /checking the pod traffic of 1 nodes/);
    const health = await onGuest("curl -sS --unix-socket /run/cilium/cilium.sock http://agent/v1/healthz");
    const { cilium, "kube-proxy-replacement": replacement } = JSON.parse(health);
    assert.deepEqual([cilium.state, replacement.mode], ["Ok", "True"]);
  });

  it("carries traffic to another pod, and to its Service by name, without kube-proxy", async () => {
    await apply(workload("Deployment", "client"), workload("Deployment", "web"), service("web", "web"));
    await eventually(async () => {
      const { metadata, status } = (await cluster.readyPods("app=web")).tc;
      for (const host of [status.podIP, "web.default.svc.cluster.local"]) {
        assert.equal(await inPod("client", "timeout", "10", "wget", "-qO-", `http://${host}/`), metadata.name);
      }
    }, 600);
    assert.doesNotMatch(await onGuest("iptables-save"), /KUBE-SVC/);
  });

  it("has the listed MTU, and the ports that Muster opens in a firewall", async () => {
    // It is on the pods' default route, which their own busybox shows without it.
    const routes = await onGuest("ip -all netns exec ip route list default");
    assert.deepEqual([...new Set(routes.match(/mtu \d+/g))], ["mtu 1400"], routes);
    assert.match(await onGuest("ss -Hlnu"), /:8472 /);
    assert.match(await onGuest("ss -Hlnt"), /:4240 /);
  });

  it("leaves nothing in the kernel of a worker that is removed, and gives the owner's CNI file back", async () => {
    // Without a tunnel, it would have such a route to each other node.
    await onGuest(`ip route add 10.244.200.0/24 via ${cp.address} proto kernel`);
    assert.match(await onGuest(KERNEL_STATE), /^eth0\S* clsact\/ingress cil_from_netdev/m);
    await onGuest(`test -f ${OWNERS_FILE}.cilium_bak`);

    list({ cp });
    await project.pulumi("config", "set", "muster:allowMassRemoval", "true");
    await project.succeed("up");
    await eventually(async () => assert.equal(await onGuest(KERNEL_STATE), untouched), 60);
    await onGuest(`rm ${OWNERS_FILE}`);
    await assertClean(lab, "tc");
  });
});
