// Later changes, each an edit and `pulumi up`. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { LiveCluster } = require("../support/lab/cluster");
const { eventually, MINUTE, useLab } = require("../support/lab");
const { budget, daemonSet, manifest, workload } = require("../support/lab/objects");
const { Project } = require("../support/project");
const { keepAsking, shop } = require("../support/lab/shop");
const { controlPlane, worker } = require("../support/world");

const HOSTS = { m1: controlPlane(10), n1: worker(11), n2: worker(12), n3: worker(13) };
const NAMES = Object.keys(HOSTS);

describe("a cluster that changes", function () {
  this.timeout(15 * MINUTE);
  this.bail(true);
  const lab = useLab("test-changes");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const settings = { hosts: structuredClone(HOSTS), kubernetes: { version: "v1.33.4", manifests: ["objects.yaml"] } };

  function edit(kubernetes, more) {
    Object.assign(settings, more);
    Object.assign(settings.kubernetes, kubernetes);
    project.write("hosts.yaml", settings);
  }
  const up = () => project.succeed("up", "--diff");
  const status = async (...args) => {
    const { code, stdout } = await lab.muster(["lab", "exec", "--", "muster", "status", ...args], {
      cwd: project.folder,
    });
    return { code, stdout };
  };
  const kubelets = async () =>
    (await cluster.list("nodes")).map(
      ({ status, spec }) => `${status.nodeInfo.kubeletVersion}${spec.unschedulable ? " cordoned" : ""}`,
    );
  const workloadContainers = async () =>
    (await cluster.containersOn(["n1", "n2", "n3"])).filter((each) => /^(shop|agent)/.test(each));

  /** A lost request shows an early drain only now and then. The order of events always does. */
  async function assertEvictedOnceSettled(app) {
    const kills = await cluster.list("events", "--field-selector", "reason=Killing");
    const evicted = Date.parse(kills.find(({ involvedObject }) => involvedObject.name.startsWith(app)).firstTimestamp);
    const ages = async (selector) =>
      (await cluster.list("pods", "-n", "kube-system", "-l", selector)).map(
        ({ status }) => evicted - Date.parse(status.containerStatuses[0].state.running.startedAt),
      );
    const [controlPlaneAges, proxyAges] = [await ages("tier=control-plane"), await ages("k8s-app=kube-proxy")];
    assert.deepEqual(
      controlPlaneAges.map((age) => age >= MINUTE),
      Array(4).fill(true),
      `${controlPlaneAges}`,
    );
    assert.deepEqual(
      proxyAges.map((age) => age > 0),
      Array(4).fill(true),
      `${proxyAges}`,
    );
  }

  before(async function () {
    this.timeout(50 * MINUTE);
    for (const version of ["v1.33.4", "v1.34.3"]) await project.boot({ hosts: HOSTS, kubernetes: { version } });
    project.write("objects.yaml", manifest(...shop(), daemonSet("agent")));
    edit();
    await project.init();
    await up();
    await cluster.connect();
    await cluster.kubectl("rollout", "status", "deployment/shop");
  });
  after(() => project.remove());

  it("shows its status, and exits with 1 on drift", async () => {
    const well = await status();
    assert.equal(well.code, 0, well.stdout);
    assert.match(well.stdout, /m1 +198\.51\.100\.10 +Ready +v1\.33\.4 +healthy +36\d/);
    assert.match(well.stdout, /default\/agent +off: taint node-role\.kubernetes\.io\/control-plane:NoSchedule +m1/);
    await cluster.kubectl("label", "node", "n1", "node-role.kubernetes.io/worker-");
    const drifted = await status("hosts.yaml", "--json");
    assert.equal(drifted.code, 1);
    assert.deepEqual(JSON.parse(drifted.stdout).nodes[1].drift, ["lacks label node-role.kubernetes.io/worker="]);
  });

  it("upgrades in turn, stops at a worker that fails, and resumes there, while a Service keeps answering", async () => {
    const assertNoneLost = await keepAsking(lab, "m1");
    await lab.on("n2", "install -D /bin/false /opt/muster/kubeadm/v1.34.3/kubeadm");
    const witness = workload("Deployment", "witness", { nodeSelector: { "kubernetes.io/hostname": "n1" } });
    project.write("witness.yaml", manifest(witness));
    await cluster.kubectl("apply", "-f", "witness.yaml");
    await cluster.kubectl("rollout", "status", "deployment/witness");
    edit({ version: "v1.34.3" });
    const { output } = await project.fail("up");
    assert.match(output, /Plan: upgrade m1, n1, n2, n3/);
    assert.match(output, /n2 \(198\.51\.100\.12\): kubeadm upgrade node failed/);
    assert.deepEqual(await kubelets(), ["v1.34.3", "v1.34.3", "v1.33.4", "v1.33.4"]);
    await assertEvictedOnceSettled("witness");
    await cluster.kubectl("delete", "-f", "witness.yaml");

    await lab.on("n2", "rm -r /opt/muster/kubeadm/v1.34.3");
    const held = workload("Deployment", "held", { nodeSelector: { "kubernetes.io/hostname": "n2" } });
    project.write("held.yaml", manifest(held, budget(held, { maxUnavailable: 0 })));
    await cluster.kubectl("apply", "-f", "held.yaml");
    await cluster.kubectl("rollout", "status", "deployment/held");
    edit({ timeouts: { drain: 5 } });
    assert.match(
      (await project.fail("up")).output,
      /n2 was not drained in 5 s[^]*held-[^]*allow nothing:.* default\/held/,
    );
    assert.deepEqual((await kubelets()).slice(2), ["v1.33.4", "v1.33.4"]);
    await cluster.kubectl("delete", "-f", "held.yaml");
    edit({ timeouts: {} });
    const logins = await lab.logins(["n1"]);
    assert.match((await up()).output, /Plan: upgrade n2, n3; check the pod traffic of m1, n1;/);
    assert.deepEqual(await kubelets(), Array(4).fill("v1.34.3"));
    assert.deepEqual(await lab.logins(["n1"]), { n1: logins.n1 + 1 }, "only for the traffic that no run has checked");
    assert.match(await cluster.kubectl("version"), /Server Version: v1\.34\.3/);
    await assertNoneLost();
    assert.match(await lab.on("m1", "ls /var/lib/muster/kubernetes/snapshots"), /\.db$/);
  });

  it("stops at the first node that a setting breaks, and repairs it once the edit is undone", async () => {
    const logins = await lab.logins(["n1"]);
    edit({ kubeadm: { cluster: { scheduler: { extraArgs: { typo: "x" } } } }, timeouts: { ready: 10 } });
    assert.match((await project.fail("up")).output, /m1 .*kube-scheduler has ended: .*unknown flag: --typo/);
    assert.deepEqual(await lab.logins(["n1"]), logins);
    edit({ kubeadm: {}, timeouts: {} });
    assert.match((await up()).output, /Plan: roll the new settings out to m1\s/);
  });

  it("rolls out certificate names and the arguments of the API server and the kubelet", async () => {
    await cluster.kubectl("rollout", "status", "deployment/shop");
    const before = await workloadContainers();
    const kubeadm = { cluster: { apiServer: { extraArgs: { "event-ttl": "2h" } } }, kubelet: { maxPods: 55 } };
    edit({
      maxUnavailable: 3,
      certificateNames: ["api.example.test"],
      kubeletArgs: { "log-flush-frequency": "7s" },
      kubeadm,
    });
    await up();
    await cluster.connect();
    await cluster.kubectl("--tls-server-name", "api.example.test", "get", "--raw", "/readyz");
    assert.match(await lab.on("m1", "pgrep -a kube-apiserver"), /--event-ttl=2h/);
    assert.match(await lab.on("n2", "pgrep -a kubelet"), / --log-flush-frequency=7s$/);
    await eventually(async () =>
      assert.deepEqual(
        (await cluster.list("nodes")).map(({ status }) => status.capacity.pods),
        Array(4).fill("55"),
      ),
    );
    assert.deepEqual(await workloadContainers(), before);
  });

  it("rolls out registries and the runtime's version node by node, and restarts no pod", async () => {
    const before = await workloadContainers();
    edit(
      { maxUnavailable: 1 },
      { containerd: { version: "1.7.34" }, registries: { "198.51.100.1:5000": { plainHttp: true } } },
    );
    assert.match((await up()).output, /Plan: update containerd on m1, n1, n2, n3/);
    const starts = [];
    for (const name of NAMES) {
      assert.match(
        await lab.on(name, "readlink /proc/$(pgrep -x containerd)/exe"),
        /^\/opt\/muster\/containerd\/1\.7\.34/,
      );
      const times = await lab.on(
        name,
        `stat -c %.3Y /etc/containerd/certs.d/*:5000/hosts.toml
        date +%s.%3N -d "$(systemctl show --timestamp=us --value --property ActiveEnterTimestamp containerd)"`,
      );
      starts.push(...times.split("\n").map(Number));
    }
    assert.deepEqual(
      starts,
      starts.toSorted((a, b) => a - b),
      "each node's containerd has restarted before the next node is touched",
    );
    assert.deepEqual(await workloadContainers(), before);
  });

  it("renews certificates that are about to lapse, and exports a kubeconfig that works", async () => {
    await lab.on(
      "m1",
      "cat >/root/soon.yaml; kubeadm certs renew apiserver-etcd-client --config /root/soon.yaml",
      manifest({
        apiVersion: "kubeadm.k8s.io/v1beta4",
        kind: "ClusterConfiguration",
        kubernetesVersion: "v1.34.3",
        certificateValidityPeriod: "240h",
      }),
    );
    assert.match((await up()).output, /Plan: renew the certificates of m1/);
    await cluster.connect();
    assert.ok(JSON.parse((await status("--json")).stdout).nodes[0].certificateDays > 360);
    assert.deepEqual((await project.succeed("preview")).changes, []);
  });

  it("lets a retained node go without a reset, and adopts it again as one joined by hand", async () => {
    const before = await workloadContainers();
    settings.hosts.n2.retain = true;
    edit();
    await up();
    edit({}, { hosts: { m1: HOSTS.m1, n1: HOSTS.n1, n3: HOSTS.n3 } });
    assert.match((await up()).output, /Plan: stop managing n2/);
    await lab.on("n2", "rm /var/lib/muster/kubernetes/mark");
    edit({}, { hosts: HOSTS });
    assert.match((await up()).output, /Plan: adopt n2/);
    assert.deepEqual(await workloadContainers(), before);
  });

  it("is adopted after its state is lost only with adopt: true, and is then protected", async () => {
    const before = await workloadContainers();
    await project.pulumi("stack", "rm", "--force", "--yes");
    await project.init();
    assert.match((await project.fail("preview")).output, /m1 .*the state was lost.*adopt: true/);
    edit({}, { adopt: true });
    assert.match((await up()).output, /Plan: adopt m1, n1, n2, n3/);
    const { output, changes } = await project.fail("destroy");
    assert.match(output, /protect/);
    assert.deepEqual(changes, ["delete cluster-protection"]);
    assert.deepEqual(await workloadContainers(), before);
    edit({}, { protect: false });
    await up();
    await project.succeed("destroy");
    for (const name of NAMES) assert.equal(await lab.on(name, "ls -A /etc/kubernetes"), "");
  });
});
