const assert = require("node:assert/strict");
const { etcdContainer, joinContainer, located, managerContainer } = require("../../../plan/swarm/containers");
const { Layout } = require("../../../survey/swarm/layout");
const { host, specOf, THREE } = require("../swarm/world");

describe("the Swarm's settings", () => {
  it("derives the discovery URL from the list and the settings", () => {
    assert.equal(new Layout(specOf({ hosts: THREE })).discoveryUrl, "etcd://198.51.100.100:2379/swarm");
    const hosts = { c: host(3, "etcd", "node"), a: host(1, "etcd", "manager"), b: host(2, "etcd") };
    const layout = new Layout(specOf({ hosts, swarm: { discoveryPath: "x/y", etcd: { clientPort: 12379 } } }));
    assert.equal(layout.discoveryUrl, "etcd://198.51.100.1:12379,198.51.100.2:12379,198.51.100.3:12379/x/y");
  });

  for (const [what, settings, message] of [
    ["a Swarm with no manager", { hosts: { a: host(1, "etcd", "node") } }, /no swarm-manager/],
    ["two etcd members", { hosts: { ...THREE, d: host(4, "etcd") } }, /2 hosts with the role "swarm-etcd"/],
    ["two parts on one port", { swarm: { managerPort: 2375 } }, /swarm.managerPort: on b, .*swarm.enginePort/],
    ["an image that is a flag", { swarm: { images: ["--all-tags"] } }, /swarm.images\[0\]: .*not an image/],
    ["an image with a space", { swarm: { image: "swarm; id" } }, /not an image/],
    ["a path that climbs", { swarm: { discoveryPath: "/a/../b" } }, /not a path/],
    ["a port out of range", { swarm: { containers: { web: { image: "x", ports: ["80:70000"] } } } }, /HOST_PORT/],
    ["a misspelt key", { swarm: { tsl: false } }, /unknown key "tsl"/],
  ]) {
    it(`refuses ${what}`, () => assert.throws(() => specOf({ hosts: THREE, ...settings }), message));
  }

  it("refuses the ports of Kubernetes's own etcd on a shared host, and takes others", () => {
    const hosts = { ...THREE, a: { ...THREE.a, roles: ["control-plane", "swarm-etcd"] } };
    assert.throws(() => specOf({ hosts }), /clientPort: on a, port 2379 .*Kubernetes's own etcd[^]*port 2380/);
    assert.equal(specOf({ hosts, swarm: { etcd: { clientPort: 12379, peerPort: 12380 } } }).swarm.etcd.peerPort, 12380);
  });

  it("moves its images to images.registry", () => {
    assert.equal(located("swarm:1.2.9", undefined), "swarm:1.2.9");
    assert.equal(located("swarm:1.2.9", "r.example:5000/hub"), "r.example:5000/hub/library/swarm:1.2.9");
    assert.equal(located("team/swarm:1", "r.example"), "r.example/team/swarm:1");
    assert.equal(located("quay.io/coreos/etcd:v2.2.5", "r.example"), "r.example/coreos/etcd:v2.2.5");
    assert.equal(located("r.example/hub/etcd:1", "r.example/hub"), "r.example/hub/etcd:1");
  });

  it("turns on replication only for several managers", () => {
    const commandFor = (hosts) => {
      const layout = new Layout(specOf({ hosts }));
      return managerContainer(layout, layout.managers[0]).command;
    };
    assert.ok(!commandFor(THREE).includes("--replication"));
    assert.ok(commandFor({ ...THREE, d: host(4, "manager") }).includes("--replication"));
  });

  it("gives etcd the listed token and ports, as variables and with no argument", () => {
    const etcd = { clusterToken: "t", clientPort: 1, peerPort: 2, legacyPort: 3 };
    const layout = new Layout(specOf({ hosts: THREE, swarm: { etcd, tls: false } }));
    const { options, command } = etcdContainer(layout, layout.etcd[0]);
    // etcd 2.2.5 stops at a flag that it does not know, such as --enable-v2.
    assert.deepEqual(command, []);
    for (const variable of [
      "INITIAL_CLUSTER_TOKEN=t",
      "LISTEN_CLIENT_URLS=http://198.51.100.100:1,http://198.51.100.100:3",
      "LISTEN_PEER_URLS=http://198.51.100.100:2",
      "ENABLE_V2=true",
    ]) {
      assert.ok(options.includes(`--env=ETCD_${variable}`), variable);
    }
  });

  it("gives a node no key for the managers or the engines", () => {
    const layout = new Layout(specOf({ hosts: THREE }));
    for (const each of [joinContainer, etcdContainer]) {
      assert.doesNotMatch(each(layout, layout.nodes[0]).options.join(), /swarm\/(manager|engine)/);
    }
  });
});
