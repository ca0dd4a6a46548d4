const assert = require("node:assert/strict");
const toml = require("smol-toml");
const { networkUrl } = require("../../../config/releases/downloads");
const { validate } = require("../../../config/schema/validate");
const { registryFiles } = require("../../../plan/render/containerd");
const { firewallRules } = require("../../../plan/kubernetes/nodes/firewall");
const { imageRepository } = require("../../../plan/render/kubeadm");
const { siteServers } = require("../../../plan/kubernetes/nodes/site-servers");
const { controlPlane, etcdHost, worker, World } = require("../../support/world");

const hosts = { m1: controlPlane(11), n1: worker(12) };
const specOf = (settings) => validate([{ source: "test", settings: { hosts, ...settings } }]);
const inAnHour = () => String(Math.round(Date.now() / 1000) + 3600);

describe("preflight", () => {
  let world;
  beforeEach(() => (world = new World()));

  async function assertRefusals(settings, ...expected) {
    const { problems = [] } = await world.plan({ hosts, ...settings }).catch((error) => {
      if (!error.problems) throw error;
      return error;
    });
    assert.equal(problems.length, expected.length, problems.join("\n"));
    expected.forEach((pattern, index) => assert.match(problems[index], pattern));
  }

  it("refuses calico before 1.21 and containerd 2 before 1.24", async () => {
    await assertRefusals({ kubernetes: { version: "v1.20.15", network: "calico" } }, /calico .*needs Kubernetes 1\.21/);
    await assertRefusals({ kubernetes: { version: "v1.21.2", network: "calico" } });
    world.hosts.n1 = { containerd: "containerd containerd.io v2.1.4 abc" };
    await assertRefusals({ kubernetes: { version: "v1.23.17" } }, /^n1 .*containerd 2\.1\.4 lacks CRI v1alpha2/);
    await assertRefusals({ kubernetes: { version: "v1.23.17" }, containerd: { version: "1.7.34" } });
    await assertRefusals({ kubernetes: { version: "v1.24.3" } });
  });

  for (const [release, kernel, refusal] of [
    ['ID="rocky"\nID_LIKE="rhel"\nVERSION_ID="8.10"', "4.18.0-553.el8_10.aarch64"],
    ['ID="almalinux"\nVERSION_ID="10.0"', "6.12.0"],
    ['VERSION_ID="20.04"\nID=ubuntu', "5.4.0-42-generic"],
    ["ID=debian", "6.17.0"],
    ['ID="amzn"\nVERSION_ID="2023"', "6.1.0"],
    ['ID="centos"\nVERSION_ID="7"', "5.4.0", /centos 7, which is too old/],
    ['ID=ubuntu\nVERSION_ID="18.04"', "5.4.0", /ubuntu 18\.04, which is too old/],
    ['ID="amzn"\nVERSION_ID="2"', "4.9.1", /kernel 4\.9\.1 is too old/],
  ]) {
    it(`${refusal ? "refuses" : "takes"} ${release.replaceAll("\n", " ")} on ${kernel}`, () => {
      world.hosts.n1 = { "os-release": release, kernel, machine: "aarch64" };
      return assertRefusals({}, ...(refusal ? [refusal] : []));
    });
  }

  const ON_LINK = "eth0 006433C6 00000000 0001 0 0 0 00FFFFFF 0 0 0";
  for (const [what, facts, refusal] of [
    ["no name server", { "name-servers": "/etc/resolv.conf" }, /\/etc\/resolv\.conf has no name server/],
    ["a name server on loopback", { "name-servers": "/etc/resolv.conf\n127.0.0.1\n::1" }, /only on loopback/],
    ["another name server too", { "name-servers": "/etc/resolv.conf\n127.0.0.1\n192.0.2.53" }],
    ["calico's file", { "cni-files": "10-calico.conflist" }, /10-calico\.conflist belongs to another pod network/],
    ["files that containerd takes last or never", { "cni-files": "87-podman.conflist\n00-old.conflist.bak" }],
    ["a later drop-in", { "kubelet-commands": "/etc/x/20-former.conf" }, /20-former\.conf replaces the kubelet's/],
    ["the drop-in of kubeadm's package", { "kubelet-commands": "/usr/lib/x/10-kubeadm.conf" }],
    ["a read-only /usr/local", { mounts: "/usr/local/bin 9999999999 ro /usr/local" }, /\/usr\/local is mounted read/],
    ["a full /opt/cni", { mounts: "/opt/cni/bin 0 rw /opt/cni" }, /\/opt\/cni has 0 MiB free/],
    ["noexec on /opt/cni", { mounts: "/opt/cni/bin 9999999999 rw,noexec /opt/cni" }, /mounted noexec/],
    ["a full disk that only etcd would use", { mounts: "/var/lib/etcd 0 rw /var/lib/etcd" }],
    ["no default route", { routes: ON_LINK }, /no route covers the service range 10\.96\.0\.0\/12/],
    ["a route for the Services", { routes: `${ON_LINK}\neth0 0000600A 00000000 0001 0 0 0 0000F0FF 0 0 0` }],
  ]) {
    it(`${refusal ? "refuses" : "takes"} a worker with ${what}`, () => {
      world.hosts.n1 = facts;
      return assertRefusals({}, ...(refusal ? [refusal] : []));
    });
  }

  it("refuses SELinux and firewalld until each has its opt-in", async () => {
    world.hosts.n1 = { traits: "systemd\npackages\nselinux\nfirewalld" };
    world.links["m1 198.51.100.12:10250"] = "rejected";
    await assertRefusals({ system: { openFirewall: true } }, /^n1 .*system\.permissiveSelinux/);
    await assertRefusals({ system: { permissiveSelinux: true } }, /^n1 .*system\.openFirewall/);
    await assertRefusals({ system: { permissiveSelinux: true, openFirewall: true } });
  });

  it("minds a route inside the pod range on a new host, but not on one that has joined before", async () => {
    const routes = "eth0 00000000 016433C6 0003 0 0 0 00000000 0 0 0\neth0 000AF40A 0A6433C6 0003 0 0 0 00FFFFFF 0 0 0";
    world.hosts.n1 = { routes };
    await assertRefusals({}, /^n1 .*route 10\.244\.10\.0\/24 .*delete the route if a former pod network left it/);
    world.hosts.n1 = {};
    await world.up({ hosts });
    world.hosts.n1.routes = routes;
    delete world.nodes.n1;
    await assertRefusals({});
    assert.ok(world.logins.includes("n1"));
  });

  it("refuses ufw until it may open it, and then does not mind the ports that it closes", async () => {
    world.hosts.n1 = { traits: "systemd\npackages\nufw" };
    world.links["m1 198.51.100.12:10250"] = "silent";
    await assertRefusals({}, /^n1 .*ufw is on.*system\.openFirewall/);
    await assertRefusals({ system: { openFirewall: true } });
  });

  it("refuses the twin of a member that nobody logs in to; only the UUID can be waived", async () => {
    await world.up({ hosts });
    world.hosts.n2 = { "machine-id": "n1", "product-uuid": "uuid-n1" };
    const more = { hosts: { ...hosts, n2: worker(13) } };
    await assertRefusals(more, /^n2 .*machine ID of n1/, /^n2 .*product_uuid of n1/);
    assert.deepEqual(world.logins, ["m1", "n2"]);
    await assertRefusals({ ...more, system: { allowSharedUuid: true } }, /machine ID of n1/);
  });

  it("blames the first control plane, not the others, when its clock is the wrong one", () => {
    world.hosts.m1 = { time: inAnHour() };
    return assertRefusals({}, /^m1 .*clock is (359\d|360\d) s ahead of this machine's/);
  });

  it("refuses a small control plane and a taken port, unless kubeadm is told to pass over them", async () => {
    world.hosts.m1 = world.hosts.n1 = { cpus: "1", "memory-mib": "900", listening: "0016\n094B" };
    await assertRefusals({}, /^m1 .*has 1 CPU/, /^m1 .*900 MiB of memory/, /^m1 .*TCP port 2379/);
    await assertRefusals({ kubernetes: { kubeadm: { ignorePreflightErrors: ["numcpu", "Mem", "Port-2379"] } } });
  });

  it("tells a closed port from a firewall, in both directions, when a control plane joins", async () => {
    await world.up({ hosts });
    const more = { hosts: { ...hosts, m2: controlPlane(13) } };
    world.hosts.m1.listening = "094C";
    world.links = { "m1 198.51.100.13:2380": "refused" };
    await assertRefusals(more);
    world.links = { "m1 198.51.100.13:2380": "silent", "m2 198.51.100.11:2380": "refused" };
    await assertRefusals(more, /^m2 .*from m1 .*port 2380 are dropped/, /^m1 .*from m2 .*port 2380 are rejected/);
  });

  it("checks the hosts and ports of a separate etcd, and then not etcd's ports on control planes", async () => {
    const more = { hosts: { ...hosts, m2: controlPlane(13), e1: etcdHost(21), e2: etcdHost(22), e3: etcdHost(23) } };
    world.etcdHosts = { e1: { time: inAnHour(), "free-mib": "50" } };
    const dropped = ["m1 198.51.100.13:2380", "e1 198.51.100.23:2380", "m2 198.51.100.22:2379"];
    world.links = Object.fromEntries(dropped.map((link) => [link, "silent"]));
    const links = [/^e3 .*from e1 .*port 2380 are dropped/, /^e2 .*from m2 .*port 2379 are dropped/];
    await assertRefusals(more, /^e1 .*50 MiB free/, /^e1 .*clock is/, ...links);
  });
});

describe("a site's settings", () => {
  it("open etcd only on control planes, and the ports of the chosen network", () => {
    const spec = specOf({ kubernetes: { network: "calico" } });
    const [ofControlPlane, ofWorker] = spec.hosts.map((host) => firewallRules(host, spec));
    assert.deepEqual(
      ofControlPlane.filter((rule) => !ofWorker.includes(rule)),
      ["port=6443/tcp", "port=2379-2380/tcp"],
    );
    assert.ok(ofWorker.includes("port=179/tcp") && !ofWorker.includes("port=8472/udp"));
  });

  it("name the servers that may bypass the proxy", () => {
    const registries = { "192.0.2.5": { plainHttp: true, mirrors: ["https://m.example/v2/hub"] } };
    const spec = specOf({ registries, images: { registry: "192.0.2.5/k8s" }, downloads: { mirror: "http://d:81/x" } });
    assert.deepEqual(siteServers(spec), ["d:81", "m.example:443", "192.0.2.5:80"]);
  });

  it("give a mirror the trust of its own entry, and its whole path", () => {
    const registries = { "docker.io": { mirrors: ["https://m.example/v2/hub"] }, "m.example": { skipVerify: true } };
    const { host } = toml.parse(registryFiles(specOf({ registries }))["/etc/containerd/certs.d/docker.io/hosts.toml"]);
    const capabilities = ["pull", "resolve"];
    assert.deepEqual(JSON.parse(JSON.stringify(host)), {
      "https://m.example/v2/hub": { capabilities, skip_verify: true, override_path: true },
      "https://registry-1.docker.io": { capabilities },
    });
  });

  it("leave the name of upstream's own registry to kubeadm", () => {
    const repositories = ["registry.k8s.io", "k8s.gcr.io", "r.test/k8s"].map((kubernetes) =>
      imageRepository(specOf({ images: { kubernetes } })),
    );
    assert.deepEqual(repositories, [undefined, undefined, "r.test/k8s"]);
  });

  it("take calico from upstream, in a release that suits the version", () => {
    const at = (release) => `https://raw.githubusercontent.com/projectcalico/calico/${release}/manifests/calico.yaml`;
    assert.equal(networkUrl(specOf({ kubernetes: { network: "calico", version: "v1.34.3" } })), at("v3.31.7"));
    assert.equal(networkUrl(specOf({ kubernetes: { network: "calico", version: "v1.23.0" } })), at("v3.25.2"));
  });
});
