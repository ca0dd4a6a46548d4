// Several control planes. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { LiveCluster } = require("../support/lab/cluster");
const { eventually, MINUTE, useLab } = require("../support/lab");
const { manifest } = require("../support/lab/objects");
const { Project } = require("../support/project");
const { controlPlane, worker } = require("../support/world");

// .2 is a prefix of .21 and .22. The name a0 comes first in the list.
const HOSTS = {
  m1: controlPlane(2),
  m2: controlPlane(21),
  m3: controlPlane(22),
  a0: controlPlane(23),
  n1: worker(31),
  n2: worker(32),
  n3: worker(33),
  n4: worker(34),
};
const WORKERS = ["n1", "n2", "n3", "n4"];

describe("a cluster of several control planes", function () {
  this.timeout(25 * MINUTE);
  this.bail(true);
  const lab = useLab("test-control-planes");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const caOf = (host) => lab.on(host, "sha256sum /etc/kubernetes/pki/ca.crt");
  /** A reset, or a second join, would change it. */
  const joinOf = (host) => lab.on(host, "stat -c '%i %Y' /etc/kubernetes/pki/ca.crt");
  const staying = ["m2", "m3", "n1", "n2", "n3"];
  const kubernetes = { version: "v1.33.4" };
  let ca, joins, containers;

  function list(names, more) {
    project.write("hosts.yaml", {
      hosts: Object.fromEntries(names.map((name) => [name, HOSTS[name]])),
      kubernetes,
      ...more,
    });
  }
  async function up(names, more) {
    list(names, more);
    const result = await project.succeed("up", "--diff");
    await cluster.connect();
    return result;
  }
  /** The addresses of etcd's members, as the control plane on `host` has them. */
  async function etcdMembers(host) {
    const pki = "/etc/kubernetes/pki/etcd";
    const tls = ["--cacert", `${pki}/ca.crt`, "--cert", `${pki}/peer.crt`, "--key", `${pki}/peer.key`];
    const listing = await cluster.kubectl(
      "-n",
      "kube-system",
      "exec",
      `etcd-${host}`,
      "--",
      "etcdctl",
      ...tls,
      "member",
      "list",
    );
    return [...listing.matchAll(/\/\/([\d.]+):2380/g)].map(([, address]) => address).sort();
  }
  const addressesOf = (...names) => names.map((name) => HOSTS[name].address).sort();

  before(async function () {
    this.timeout(50 * MINUTE);
    for (const version of ["v1.33.4", "v1.34.3"]) await project.boot({ hosts: HOSTS, kubernetes: { version } });
    await project.init();
  });
  after(() => project.remove());

  it("finishes a first run of three control planes and three workers that was killed midway", async () => {
    list(["m1", ...staying]);
    ca = await project.killUp(() => caOf("m2"));
    await up(["m1", ...staying]);
    assert.deepEqual(await etcdMembers("m1"), addressesOf("m1", "m2", "m3"));
    assert.deepEqual(Object.keys(await cluster.readyNodes()), ["m1", ...staying]);
    joins = await Promise.all(staying.map(joinOf));
  });

  it("returns by itself after every host reboots", async () => {
    const all = ["m1", ...staying];
    const before = await eventually(() => cluster.containersOn(all));
    for (const verb of ["off", "on"]) await lab.run([verb, ...all]);
    await eventually(async () => {
      const pods = await cluster.list("pods", "-A");
      assert.ok(pods.every(({ status }) => status.containerStatuses.every(({ ready }) => ready)));
      assert.ok((await cluster.containersOn(all)).every((each) => !before.includes(each)));
    }, 300);
    assert.deepEqual((await up(all)).changes, []);
    containers = await cluster.containersOn(["n1", "n2", "n3"]);
  });

  it("takes a worker while its first control plane is off, and exports a live one", async () => {
    await cluster.kubectl("-n", "kube-system", "delete", "secrets", "--all");
    await lab.run(["off", "m1"]);
    const { output } = await up(["m1", "m2", "m3", ...WORKERS]);
    assert.match(output, /warning: m1 .*stays a member/);
    assert.match((await project.outputs()).kubeconfig, /server: https:\/\/198\.51\.100\.21:6443/);
    await eventually(async () => assert.deepEqual(Object.keys(await cluster.readyNodes()), ["m2", "m3", ...WORKERS]));
  });

  it("refuses to drop a live control plane while another is off", async () => {
    list(["m1", "m2", ...WORKERS]);
    assert.match((await project.fail("preview")).output, /m3: without it only 1 of 2 etcd members would be up/);
  });

  it("replaces the dead one with a blank host that comes first in the list", async () => {
    await up(["a0", "m2", "m3", ...WORKERS]);
    assert.deepEqual(await etcdMembers("m2"), addressesOf("a0", "m2", "m3"));
    assert.deepEqual(Object.keys(await cluster.readyNodes()), ["a0", "m2", "m3", ...WORKERS]);
    assert.match(await lab.on("m2", "ls /var/lib/muster/kubernetes/snapshots"), /\.db$/);
  });

  it("has had one CA, no unrelated restart, no secret shown and no reset that was not asked for", async () => {
    for (const name of ["a0", "m2", "m3", ...WORKERS]) assert.equal(await caOf(name), ca);
    assert.deepEqual(await Promise.all(staying.map(joinOf)), joins);
    const now = await cluster.containersOn(["n1", "n2", "n3"]);
    assert.ok(containers.length >= 6);
    assert.deepEqual(
      containers.filter((each) => !now.includes(each)),
      [],
    );
    await project.assertNoSecretShown();
  });

  it("refuses a reinstalled control plane until its key is accepted, and then replaces its member", async () => {
    await project.exec("muster", "backup", "-o", "early.json");
    await lab.run(["wipe", "m2"]);
    await lab.on("m2", "rm /etc/ssh/ssh_host_* && ssh-keygen -A && systemctl restart ssh");
    const { output } = await project.fail("up");
    assert.match(output, /m2 .*its host key has changed/);
    await assert.rejects(project.exec("muster", "restore", "early.json"), /m2 .*its host key has changed/);
    await project.exec("sh", "-c", /pulumi config set .*/.exec(output)[0]);
    assert.match((await up(["a0", "m2", "m3", "n1"])).output, /Plan: join m2; drain and reset n2, n3, n4/);
    await project.pulumi("config", "rm", "muster:hosts");
    assert.deepEqual(await etcdMembers("m2"), addressesOf("a0", "m2", "m3"));
  });

  it("upgrades one control plane after another, while the worker stays Ready", async () => {
    const lapses = () => cluster.list("events", "--field-selector", "reason=NodeNotReady,involvedObject.name=n1");
    const began = Date.now();
    kubernetes.version = "v1.34.3";
    await up(["a0", "m2", "m3", "n1"]);
    assert.deepEqual(
      (await lapses()).filter(
        ({ source, lastTimestamp }) => source.component !== "kubelet" && Date.parse(lastTimestamp) > began,
      ),
      [],
    );
    const pods = await cluster.list("pods", "-n", "kube-system", "-l", "component=kube-apiserver");
    assert.deepEqual(
      pods.map(({ spec }) => spec.containers[0].image.split(":").at(-1)),
      Array(3).fill("v1.34.3"),
    );
    assert.equal(JSON.parse(await project.exec("muster", "status", "--json")).ok, true);
    // Each member has a snapshot of its own from after the upgrade, or the restarts below would cost the quorum.
    for (const name of ["a0", "m2", "m3"]) {
      const newer = "find /var/lib/etcd/member/snap -name '*.snap' -newer /etc/kubernetes/manifests/etcd.yaml";
      assert.notEqual(await lab.on(name, newer), "");
    }
  });

  it("renews certificates that have expired everywhere, and exports a kubeconfig that works", async () => {
    const brief = { apiVersion: "kubeadm.k8s.io/v1beta4", kind: "ClusterConfiguration", kubernetesVersion: "v1.34.3" };
    const expire = (name) =>
      lab.on(
        name,
        "cat >/root/brief.yaml && kubeadm certs renew all --config /root/brief.yaml",
        manifest({ ...brief, certificateValidityPeriod: "1s" }),
      );
    const planes = ["a0", "m2", "m3"];
    await Promise.all(planes.map(expire));
    const [, , , pem] = await Promise.all([
      ...planes.map((name) => lab.on(name, "sleep 1; pkill -KILL -x 'etcd|kube-apiserver'")),
      lab.on(
        "m3",
        "cat /etc/kubernetes/pki/apiserver-kubelet-client.crt /etc/kubernetes/pki/apiserver-kubelet-client.key",
      ),
    ]);
    await lab.on("n1", "cat >/var/lib/kubelet/pki/kubelet-client-current.pem && systemctl restart kubelet", pem);
    assert.match((await project.succeed("preview")).output, /Plan: renew the expired certificates of a0, m2, m3, n1/);
    await up([...planes, "n1"]);
    await eventually(async () => {
      const { nodes } = JSON.parse(await project.exec("muster", "status", "--json"));
      assert.deepEqual(
        nodes.map(({ state, certificateDays }) => [state, certificateDays > 360]),
        [...planes.map(() => ["Ready", true]), ["Ready", false]],
      );
    });
    assert.equal(await caOf("a0"), ca);
  });

  it("replaces a live control plane, the first in the list, in one run", async () => {
    await lab.run(["wipe", "m1"]);
    assert.match(
      (await up(["m1", "m2", "m3", "n1"])).output,
      /Plan: join m1; update the set-up of m2, m3, n1; drain and reset a0/,
    );
    assert.deepEqual(await etcdMembers("m1"), addressesOf("m1", "m2", "m3"));
    assert.equal(await caOf("m1"), ca);
    assert.equal(await lab.on("a0", "ls -A /var/lib/etcd"), "");
  });

  it("drops two of three at once", async () => {
    await up(["m3", "n1"]);
    assert.deepEqual(await etcdMembers("m3"), addressesOf("m3"));
    assert.deepEqual(await cluster.nodeNames(), ["m3", "n1"]);
    assert.equal(await lab.on("m2", "ls -A /var/lib/etcd"), "");
  });

  it("starts no second cluster on a blank host while its control plane is off", async () => {
    await cluster.kubectl("create", "configmap", "memory", "--from-literal", "word=kept");
    await project.exec("muster", "backup", "-o", "backup.json");
    await assert.rejects(project.exec("muster", "restore", "backup.json"), /m3 .*is still a node/);
    await lab.run(["off", "m3"]);
    list(["a0", "m3", "n1"]);
    assert.match((await project.fail("up")).output, /m3 .*unreachable/);
    assert.equal(await lab.on("a0", "ls -A /etc/kubernetes"), "");
  });

  it("is restored from a backup after its last control plane is lost, and grows from one to three", async () => {
    await lab.run(["wipe", "m3"]);
    list(["a0", "m2", "m3", "n1"]);
    assert.match((await project.fail("preview")).output, /no listed control plane that answered has it/);
    await project.exec("muster", "restore", "backup.json");
    await up(["a0", "m2", "m3", "n1"]);
    assert.equal(await cluster.kubectl("get", "configmap", "memory", "-o", "jsonpath={.data.word}"), "kept");
    assert.deepEqual(await etcdMembers("m3"), addressesOf("a0", "m2", "m3"));
    assert.equal(await caOf("m3"), ca);
    await cluster.kubectl("run", "proof", "--image", "registry.lab/k8s/music:v3");
    await cluster.kubectl("wait", "--for", "condition=Ready", "pod/proof", "--timeout", "180s");
  });
});
