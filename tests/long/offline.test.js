// Hosts that reach no mirror and no registry. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { host, LiveSwarm, WEB } = require("../lab/swarm-support");
const { LiveCluster } = require("../support/lab/cluster");
const { MINUTE, useLab } = require("../support/lab");
const { daemonSet, IMAGE, manifest } = require("../support/lab/objects");
const { Project } = require("../support/project");
const { controlPlane, worker } = require("../support/world");

const HOSTS = {
  m1: controlPlane(10),
  n1: worker(11, { ssh: { user: "ops" } }),
  n2: worker(12),
  s1: host(21, "etcd", "manager"),
  s2: host(22, "node"),
};
const LAB_ADDRESS = "198.51.100.1";

describe("a site that is offline", function () {
  this.timeout(15 * MINUTE);
  this.bail(true);
  const lab = useLab("test-offline");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const swarm = new LiveSwarm(project);

  function list(names, version, bundle = `bundles/${version}`) {
    const kubernetes = { version, manifests: ["objects.yaml"] };
    // Only the hosts know the registry by its name.
    const registries = { "registry.lab": { mirrors: [`http://${LAB_ADDRESS}`] } };
    swarm.list(
      Object.fromEntries(names.map((name) => [name, HOSTS[name]])),
      { images: [WEB] },
      { kubernetes, registries, bundle },
    );
  }
  const kubelets = async () => (await cluster.list("nodes")).map(({ status }) => status.nodeInfo.kubeletVersion);

  before(async function () {
    this.timeout(50 * MINUTE);
    for (const version of ["v1.33.4", "v1.34.3"]) await project.boot({ hosts: HOSTS, kubernetes: { version } });
    for (const name of Object.keys(HOSTS)) await lab.on(name, "rm -r /opt/muster");
    const inspect = ["inspect", "--tls-verify=false", "--format={{.Digest}}", `docker://${LAB_ADDRESS}/k8s/music:v3`];
    const image = `${IMAGE}@${await project.exec("skopeo", ...inspect)}`;
    project.write(
      "objects.yaml",
      manifest(daemonSet("agent"), daemonSet("pinned", { containers: [{ name: "web", image }] })),
    );
    await project.init();
  });
  after(() => project.remove());

  it("gathers a bundle for each version, while the mirror and the registry still run", async () => {
    for (const version of ["v1.33.4", "v1.34.3"]) {
      list(Object.keys(HOSTS), version);
      assert.match(await project.exec("muster", "bundle"), /holds \d+ files/);
    }
    const again = await swarm.attempt("muster", "bundle", "hosts.yaml");
    assert.equal(again.code, 0);
    assert.doesNotMatch(again.output, /fetching/);
    await lab.run(["offline"]);
    for (const port of [80, 8080]) await assert.rejects(lab.on("m1", `curl -sS ${LAB_ADDRESS}:${port}`), /connect/);
  });

  it("names what is missing or corrupt before any host changes", async () => {
    const folder = path.join(project.folder, "bundles/spoilt");
    await project.exec("cp", "-al", "bundles/v1.33.4", folder);
    const [kubelet, pause] = [/\/kubelet$/, /\+pause=/].map((name) =>
      path.join(
        folder,
        fs.readdirSync(folder, { recursive: true }).find((file) => name.test(file)),
      ),
    );
    for (const file of [kubelet, pause]) fs.rmSync(file);
    fs.writeFileSync(pause, "spoilt");
    list(["m1", "n1", "s1", "s2"], "v1.33.4", "bundles/spoilt");
    const { output } = await project.fail("up");
    assert.match(output, /spoilt\/dl\.k8s\.io\/.*\/kubelet: is missing/);
    assert.match(output, /\+pause=.*: does not match its checksum/);
    for (const name of ["m1", "n1", "s1"])
      assert.equal(await lab.on(name, "ls -d /var/lib/muster* 2>/dev/null || true"), "");
  });

  it("builds Kubernetes and a Swarm from it", async () => {
    list(["m1", "n1", "s1", "s2"], "v1.33.4");
    await swarm.up();
    await cluster.connect();
    assert.deepEqual(Object.keys(await cluster.readyNodes()), ["m1", "n1"]);
    for (const app of ["agent", "pinned"]) assert.deepEqual(await cluster.nodesRunning(`app=${app}`), ["n1"]);
    await swarm.assertHealthy();
    await swarm.assertPulled(WEB, ["s2"]);
    assert.deepEqual((await project.succeed("preview")).changes, []);
  });

  it("adds a worker, and sends the old one nothing", async () => {
    const logins = await lab.logins(["n1"]);
    list(Object.keys(HOSTS), "v1.33.4");
    await swarm.up();
    assert.deepEqual(await cluster.nodesRunning("app=agent"), ["n1", "n2"]);
    assert.deepEqual(await lab.logins(["n1"]), logins);
  });

  it("upgrades from the next version's bundle, and not from the old one", async () => {
    list(Object.keys(HOSTS), "v1.34.3", "bundles/v1.33.4");
    assert.match((await project.fail("preview")).output, /was made for another value of kubernetes\.version/);
    list(Object.keys(HOSTS), "v1.34.3");
    await swarm.up();
    assert.deepEqual(await kubelets(), Array(3).fill("v1.34.3"));
  });

  it("leaves no file of the bundle after a destroy", async () => {
    await project.succeed("destroy");
    for (const name of Object.keys(HOSTS))
      assert.equal(await lab.on(name, "ls -d /var/lib/muster* 2>/dev/null || true"), "");
  });
});
