// An etcd that is not on the control planes. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { LiveCluster } = require("../support/lab/cluster");
const { MINUTE, useLab } = require("../support/lab");
const { Project } = require("../support/project");
const { controlPlane, etcdHost, worker } = require("../support/world");

const HOSTS = {
  e1: etcdHost(2),
  // With a login of its own, only the state can reach it once its line is gone.
  e2: etcdHost(21, { ssh: { keyPath: "~/.ssh/id_rsa" } }),
  e3: etcdHost(22),
  m1: controlPlane(10),
  m2: controlPlane(11),
  n1: worker(31, { roles: ["worker", "etcd"] }),
};
const PKI = "/var/lib/muster/etcd/pki";
const TRACES = "ls -d /var/lib/muster-etcd /var/lib/muster/etcd 2>/dev/null; pgrep -x etcd || true";

describe("a cluster whose etcd is separate", function () {
  this.timeout(10 * MINUTE);
  this.bail(true);
  const lab = useLab("test-etcd");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const hosts = structuredClone(HOSTS);
  const urlsOf = (...names) => names.map((name) => `https://${HOSTS[name].address}:2379`);
  const etcdctl = (host, words) =>
    lab.on(
      host,
      `${PKI}/../bin/etcdctl --endpoints ${urlsOf(host)} --cacert ${PKI}/ca.crt --cert ${PKI}/member.crt --key ${PKI}/member.key ${words}`,
    );
  const members = async (host) => (await etcdctl(host, "member list")).match(/(?<=started, muster-)\w+/g).sort();
  const serversOf = async (host) =>
    /--etcd-servers=(\S+)/.exec(await lab.on(host, "pgrep -a kube-apiserver"))[1].split(",");

  function list(names, more) {
    project.write("hosts.yaml", { hosts: Object.fromEntries(names.map((name) => [name, hosts[name]])), ...more });
  }
  async function up(names, more) {
    list(names, more);
    const result = await project.succeed("up", "--diff");
    await cluster.connect();
    return result;
  }

  before(async function () {
    this.timeout(50 * MINUTE);
    await project.boot({ hosts: { e1: HOSTS.e1, m1: HOSTS.m1 } }, "--blank");
    await project.boot({ hosts: HOSTS });
    await project.init();
  });
  after(() => project.remove());

  it("runs it on the hosts with the role, blank ones and a worker too, for clients with a certificate", async () => {
    await up(["e1", "e2", "m1", "n1"]);
    assert.deepEqual(await members("e1"), ["e1", "e2", "n1"]);
    assert.deepEqual(Object.keys(await cluster.readyNodes()), ["m1", "n1"]);
    assert.deepEqual(await cluster.list("pods", "-A", "-l", "component=etcd"), []);
    // Under TLS 1.3 the refusal comes after the handshake, and curl words it in many ways.
    const anonymous = lab.on("m1", `curl -sS --insecure --tls-max 1.2 ${urlsOf("e1")}/health`);
    await assert.rejects(anonymous, /alert (bad certificate|handshake failure)/);
    const { etcd } = JSON.parse(await project.exec("muster", "status", "--json"));
    assert.deepEqual(etcd, Object.fromEntries(urlsOf("e1", "e2", "n1").map((url) => [url, "healthy"])));
    assert.deepEqual((await project.succeed("preview")).changes, []);
  });

  it("replaces a dead member, tells the API server, and takes a second control plane, in one run", async () => {
    await lab.run(["off", "e1"]);
    const { output } = await up(["e2", "e3", "m1", "m2", "n1"]);
    assert.match(output, /Plan: add an etcd member on e3; remove the etcd member of e1/);
    assert.deepEqual(await members("e3"), ["e2", "e3", "n1"]);
    for (const name of ["m1", "m2"]) assert.deepEqual(await serversOf(name), urlsOf("e2", "e3", "n1"));
    assert.match(await lab.on("e3", "ls /var/lib/muster/etcd/snapshots"), /\.db$/);
  });

  it("wipes no member for --replace", async () => {
    const started = () =>
      Promise.all(["e2", "e3"].map((name) => lab.on(name, "systemctl show -p InvocationID muster-etcd")));
    const before = await started();
    const { output } = await project.succeed("up", "--replace", "**cluster-e2**", "--replace", "**cluster-e3**");
    assert.match(output, /e2 .*left running, since its cluster has not let it go/);
    assert.deepEqual(await started(), before);
    assert.deepEqual(await members("e3"), ["e2", "e3", "n1"]);
  });

  it("removes and wipes a member that an older state has forgotten, though not under --target or a late retain", async () => {
    await project.exportState("older.json");
    await lab.run(["wipe", "e1"]);
    await up(["e1", "e2", "e3", "m1", "n1"]);
    await project.importState("older.json");
    list(["e2", "e3", "m1", "n1"], { retain: true });
    assert.match((await project.fail("preview")).output, /e1: would be reset, since retain was not set/);
    list(["e2", "e3", "m1", "n1"]);
    assert.match((await project.fail("up", "--target", "**cluster-e2**")).output, /this run leaves it out/);
    assert.deepEqual(await members("e3"), ["e1", "e2", "e3", "n1"]);
    assert.match((await up(["e2", "e3", "m1", "n1"])).output, /Plan: remove the etcd member of e1/);
    assert.deepEqual(await members("e3"), ["e2", "e3", "n1"]);
    assert.equal(await lab.on("e1", TRACES), "");
  });

  it("shrinks to one member, and leaves the worker a node", async () => {
    hosts.n1.roles = ["worker"];
    list(["e3", "m1", "n1"]);
    assert.match((await project.fail("preview")).output, /e2, n1: this run would remove 2 of etcd's 3 members/);
    await up(["e3", "m1", "n1"], { allowMassRemoval: true });
    assert.deepEqual(await members("e3"), ["e3"]);
    assert.deepEqual(Object.keys(await cluster.readyNodes()), ["m1", "n1"]);
    for (const name of ["e2", "n1"]) assert.equal(await lab.on(name, TRACES), "");
  });

  it("starts no empty etcd when its hosts are lost, and is restored from a backup", async () => {
    await cluster.kubectl("create", "configmap", "memory", "--from-literal", "word=kept");
    await project.exec("muster", "backup", "-o", "backup.json");
    await lab.run(["wipe", "e3", "m1"]);
    assert.match((await project.fail("preview")).output, /muster restore/);
    await project.exec("muster", "restore", "backup.json");
    hosts.e3.retain = true;
    await up(["e3", "m1", "n1"]);
    assert.equal(await cluster.kubectl("get", "configmap", "memory", "-o", "jsonpath={.data.word}"), "kept");
    assert.match(await etcdctl("e3", "endpoint status"), /, 3\.7\.\d+, /);
  });

  it("has shown no secret in its output or its plain state", () => project.assertNoSecretShown());

  it("is built on the endpoint and the external etcd that the settings name, and a destroy leaves that etcd alone", async () => {
    await project.succeed("destroy");
    const etcd = { endpoints: urlsOf("e3"), caPath: "ca.crt", certPath: "member.crt", keyPath: "member.key" };
    for (const file of Object.values(etcd).slice(1)) project.write(file, await lab.on("e3", `cat ${PKI}/${file}`));
    const kubernetes = { etcd, endpoint: HOSTS.m2.address };
    list(["m2"], { kubernetes });
    assert.match((await project.fail("up")).output, /m2 .*the external etcd holds a cluster already/);
    await etcdctl("e3", "del --prefix /registry");
    await up(["m2"], { kubernetes });
    const endpoint = await cluster.kubectl("-n", "kube-system", "get", "configmap", "kubeadm-config", "-o", "yaml");
    assert.match(endpoint, /controlPlaneEndpoint: 198\.51\.100\.11:6443/);
    assert.equal(await lab.on("m2", "pgrep -x haproxy || true"), "");
    assert.deepEqual(await serversOf("m2"), urlsOf("e3"));
    await project.succeed("destroy");
    assert.equal(await etcdctl("e3", "get --prefix --keys-only /registry/minions"), "/registry/minions/m2");
    assert.equal(await lab.on("m2", "ls -A /etc/kubernetes"), "");
  });
});
