// A cluster as KubeKey 1.0 leaves it, taken over with its own file. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const { LiveCluster } = require("../support/lab/cluster");
const { eventually, MINUTE, useLab } = require("../support/lab");
const { daemonSet, manifest, ON_MASTERS } = require("../support/lab/objects");
const { Project } = require("../support/project");

const ADDRESSES = { m01: "198.51.100.69", n01: "198.51.100.71", n40: "198.51.100.6" };
const NEXT = "v1.18.8";

function kubekeyFile(workers, version = "v1.18.4") {
  const host = (name) => ({ name, address: ADDRESSES[name], privateKeyPath: "~/.ssh/id_rsa" });
  const spec = {
    hosts: ["m01", ...workers].map(host),
    roleGroups: { etcd: ["m01"], master: ["m01"], worker: workers },
    controlPlaneEndpoint: { domain: "lb.example.internal", address: "", port: "6443" },
    kubernetes: { version, clusterName: "cluster.local" },
    network: { plugin: "flannel", kubePodsCIDR: "10.233.64.0/18", kubeServiceCIDR: "10.233.0.0/18" },
  };
  return { apiVersion: "kubekey.kubesphere.io/v1alpha1", kind: "Cluster", metadata: { name: "sample" }, spec };
}

describe("a cluster that KubeKey 1.0 built", function () {
  this.timeout(10 * MINUTE);
  this.bail(true);
  const lab = useLab("test-kubekey");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const containers = () => Promise.all(["m01", "n01"].map((name) => lab.on(name, "docker ps -q; pgrep -x kubelet")));
  const nodeInfo = async (key) => (await cluster.list("nodes")).map(({ status }) => status.nodeInfo[key].split(":")[0]);

  function up(...file) {
    project.write("hosts.yaml", kubekeyFile(...file));
    return project.succeed("up");
  }

  before(async function () {
    this.timeout(50 * MINUTE);
    await project.boot(kubekeyFile(["n01", "n40"]));
    await project.boot(kubekeyFile(["n01", "n40"], NEXT));
    const script = fs.readFileSync(require.resolve("../support/lab/kubekey-shape.sh"));
    await lab.on("m01", `bash -s master ${ADDRESSES.m01}`, script);
    await lab.on("n01", `bash -s worker ${ADDRESSES.m01}`, script);
    project.write(
      "kubeconfig",
      (await lab.on("m01", "cat /etc/kubernetes/admin.conf")).replace("lb.example.internal", ADDRESSES.m01),
    );
    project.write("web.yaml", manifest(daemonSet("web", ON_MASTERS)));
    await cluster.kubectl("apply", "-f", "web.yaml");
    await eventually(async () => assert.deepEqual(await cluster.nodesRunning("app=web"), ["m01", "n01"]));
    // A current kubectl's `wait` never ends on 1.18.
    await eventually(async () =>
      assert.equal((await cluster.list("deployments", "-n", "kube-system"))[0].status.availableReplicas, 2),
    );
    await project.init();
  });
  after(() => project.remove());

  it("is adopted only with adopt: true, with no restart, and is then protected", async () => {
    const before = await containers();
    project.write("hosts.yaml", kubekeyFile(["n01"]));
    assert.match((await project.fail("preview")).output, /m01 .*Set adopt: true/);
    await project.pulumi("config", "set", "muster:adopt", "true");
    assert.match((await up(["n01"])).output, /Plan: adopt m01, n01/);
    assert.match((await project.fail("destroy")).output, /protect/);
    await cluster.connect();
    assert.deepEqual(await nodeInfo("containerRuntimeVersion"), ["docker", "docker"]);
    for (const [index, now] of (await containers()).entries()) {
      for (const each of before[index].split("\n")) assert.ok(now.split("\n").includes(each), each);
    }
  });

  it("takes a new worker, whose pods reach the old ones, with no login to the old worker", async () => {
    const logins = await lab.logins(["n01"]);
    assert.match((await up(["n01", "n40"])).output, /Plan: join n40\s/);
    assert.deepEqual(await cluster.readyNodes(), ADDRESSES);
    assert.deepEqual(await lab.logins(["n01"]), logins);
    await eventually(async () => {
      const { n01, n40 } = await cluster.readyPods("app=web");
      const page = await cluster.kubectl(
        "exec",
        n40.metadata.name,
        "--",
        "timeout",
        "5",
        "wget",
        "-qO-",
        n01.status.podIP,
      );
      assert.equal(page, n01.metadata.name);
    });
    assert.deepEqual((await project.succeed("preview")).changes, []);
  });

  it("is upgraded on Docker, after a snapshot of its own etcd", async () => {
    assert.match((await up(["n01", "n40"], NEXT)).output, /Plan: upgrade m01, n01, n40/);
    assert.deepEqual(await nodeInfo("kubeletVersion"), [NEXT, NEXT, NEXT]);
    assert.match(await lab.on("m01", "ls /var/lib/muster/kubernetes/snapshots"), /\.db$/);
  });

  it("moves a worker to containerd when its line is deleted and added back", async () => {
    await up(["n40"], NEXT);
    assert.equal(await lab.on("n01", "docker ps -aq"), "");
    await up(["n01", "n40"], NEXT);
    assert.deepEqual(await nodeInfo("containerRuntimeVersion"), ["docker", "containerd", "containerd"]);
  });

  it("leaves the owner's etcd and /etc/hosts as they were when it is destroyed", async () => {
    await project.pulumi("config", "set", "muster:protect", "false");
    await up(["n01", "n40"], NEXT);
    await project.succeed("destroy");
    assert.equal(await lab.on("m01", "docker ps -aq; ls /var/lib/etcd; systemctl is-active etcd"), "member\nactive");
    assert.doesNotMatch(await lab.on("n40", "cat /etc/hosts"), /lb\.example/);
    assert.match(await lab.on("n01", "cat /etc/hosts"), /lb\.example/);
  });
});
