// A cluster with the real add-ons, charts and a pod network that changes. Each test goes on from the one before it.
const assert = require("node:assert/strict");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const { webChart } = require("../../support/charts");
const { eventually, MINUTE, useLab } = require("../../support/lab");
const { publishChart, stockAddons } = require("../../support/lab/charts");
const { LiveCluster } = require("../../support/lab/cluster");
const { core, daemonSet, manifest, service } = require("../../support/lab/objects");
const { Project } = require("../../support/project");
const { controlPlane, worker } = require("../../support/world");

const hosts = { m1: controlPlane(10), n1: worker(11), n2: worker(12) };
const ADDRESS = "198.51.100.200";
const PASSWORD = "correct-horse-battery";
const AGENT = manifest(daemonSet("agent"), service("agent", "agent"));

describe("a cluster for applications", function () {
  this.timeout(20 * MINUTE);
  this.bail(true);
  const lab = useLab("test-applications");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  let published, kubernetes;

  function writeFiles(folder, files) {
    for (const [name, text] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(path.join(project.folder, folder, name)), { recursive: true });
      project.write(path.join(folder, name), text);
    }
    return path.join(project.folder, folder);
  }
  const firstList = () => ({
    flannel: { version: "0.28.10" },
    addons: { metricsServer: true, localPath: true, loadBalancer: { addresses: [ADDRESS] } },
    manifests: [
      "kustomized",
      { path: "tree", subfolders: true },
      { url: `${published.repository}/agent.yaml`, sha256: createHash("sha256").update(AGENT).digest("hex") },
    ],
    charts: {
      db: {
        chart: "web",
        repository: published.repository,
        version: "1.0.0",
        namespace: "shop",
        valuesFiles: ["db.yaml"],
      },
      shop: {
        chart: published.oci,
        version: "1.0.0",
        namespace: "shop",
        after: ["db"],
        values: { replicas: 2, type: "LoadBalancer" },
      },
      extra: { chart: "web-1.0.0", namespace: "extra" },
    },
  });
  /** Makes the edit for good. */
  function list(edit = () => {}, more = {}) {
    edit(kubernetes);
    project.write("hosts.yaml", { hosts, kubernetes, ...more });
  }
  /** Runs `act` with the edit, and then undoes it. */
  async function withEdit(edit, act) {
    const before = structuredClone(kubernetes);
    list(edit);
    try {
      return await act();
    } finally {
      kubernetes = before;
      list();
    }
  }
  const inShop = (...args) => cluster.kubectl("-n", "shop", ...args);
  const get = async (...args) => JSON.parse(await cluster.kubectl("get", ...args, "-o", "json"));
  const inDb = (command) => inShop("exec", "deploy/db", "--", "sh", "-c", command);
  const askShop = () => project.exec("curl", "-fsS", "-m", "3", `http://${ADDRESS}/`);
  const flannels = async () =>
    (await cluster.list("pods", "-n", "kube-flannel")).map(({ spec }) => spec.containers[0].image.split(":")[1]);
  const assertTraffic = () => cluster.assertPodsTalk("app=agent", "n1", "n2", "agent");
  const status = () => lab.muster(["lab", "exec", "--", "muster", "status"], { cwd: project.folder });

  async function assertReadyForApplications() {
    await cluster.connect();
    const top = await eventually(async () => {
      const lines = (await cluster.kubectl("top", "nodes", "--no-headers")).split("\n");
      for (const line of lines) assert.match(line, /^\w+ +\d+m +\d+% +\d+Mi/);
      return lines;
    }, 60);
    assert.deepEqual(
      top.map((line) => line.split(" ")[0]),
      ["m1", "n1", "n2"],
    );
    const claim = await get("-n", "shop", "pvc", "db");
    assert.deepEqual([claim.status.phase, claim.spec.storageClassName], ["Bound", "local-path"]);
    assert.match(await eventually(askShop, 30), /^shop-/);
    await cluster.kubectl("get", "configmap", "live-note", "deep");
    await assertTraffic();
  }

  before(async function () {
    this.timeout(60 * MINUTE);
    await project.boot({ hosts });
    await stockAddons(lab);
    for (const version of ["1.0.0", "1.1.0"])
      published = await publishChart(lab, writeFiles(`web-${version}`, webChart(version)));
    fs.writeFileSync(path.join(published.archive, "../agent.yaml"), AGENT);
    writeFiles("kustomized", {
      "kustomization.yaml": "resources: [a.yaml]\nnamePrefix: live-",
      "a.yaml": core("ConfigMap", "note"),
    });
    writeFiles("tree", { "a/b/c.yaml": core("ConfigMap", "deep") });
    project.write("db.yaml", { claim: true, delay: 15 });
    kubernetes = firstList();
    list();
    await project.init();
    await project.pulumi(
      "config",
      "set",
      "--secret",
      "--path",
      "muster:kubernetes.charts.shop.values.password",
      PASSWORD,
    );
  });
  after(() => project.remove());

  it("has metrics, storage and an address from one list and one run", async () => {
    const { changes } = await project.succeed("preview");
    assert.ok(changes.includes("create cluster-Deployment.apps/shop/db"), changes.join("\n"));
    await project.succeed("up");
    await assertReadyForApplications();
  });

  it("started a chart only once the one before it worked", async () => {
    const [{ status: db }] = await cluster.list("pods", "-n", "shop", "-l", "app=db");
    const ready = db.conditions.find(({ type }) => type === "Ready").lastTransitionTime;
    const { metadata } = await get("-n", "shop", "deploy", "shop");
    assert.ok(ready <= metadata.creationTimestamp, `${ready} ${metadata.creationTimestamp}`);
  });

  it("gives a chart the stack's secret, and shows it nowhere", async () => {
    assert.equal(await inShop("exec", "deploy/shop", "--", "sh", "-c", "echo $URL"), `db://shop:${PASSWORD}@db`);
    assert.ok(!(project.transcript + (await project.pulumi("stack", "export"))).includes(PASSWORD));
  });

  it("has nothing left to do, and its status shows each part", async () => {
    assert.deepEqual(
      (await project.succeed("preview", "--refresh")).changes.filter((each) => !/^refresh/.test(each)),
      [],
    );
    const { code, output } = await status();
    assert.equal(code, 0, output);
    for (const row of [
      /network +ok +flannel 0\.28\.10/,
      /addons\.loadBalancer +ok +0\.16\.2/,
      /charts\.db +ok +1\.0\.0, 3 objects/,
    ])
      assert.match(output, row);
  });

  it("keeps a claim's data over its pod's restart", async () => {
    const first = await inDb("echo kept >/data/file; hostname");
    await inShop("delete", "pod", first);
    await eventually(async () => assert.equal(await inDb(`test $(hostname) != ${first} && cat /data/file`), "kept"));
  });

  it("refuses a chart that is missing or has a bad value by name, in the preview, and deletes nothing", async () => {
    const before = await project.resourceNames();
    for (const [edit, message] of [
      [({ charts }) => (charts.db.version = "9.9.9"), /charts\.db: its repository has no version 9\.9\.9/],
      [
        ({ charts }) => (charts.shop.values.replicas = "two"),
        /charts\.shop: the API refuses its Deployment.*spec\.replicas must be numeric/,
      ],
      [
        ({ charts }) => (charts.fresh = { chart: "web-1.0.0", namespace: "fresh", values: { type: "Balancer" } }),
        /charts\.fresh: the API refuses its Service\/fresh\/fresh: spec\.type has a value that is not allowed/,
      ],
    ])
      assert.match((await withEdit(edit, () => project.fail("preview"))).output, message);
    const alsoDeleting = ({ charts }) => {
      delete charts.extra;
      charts.shop.values.replicas = "two";
    };
    await withEdit(alsoDeleting, () => project.fail("up"));
    assert.deepEqual(await project.resourceNames(), before);
    await cluster.kubectl("-n", "extra", "get", "deploy", "extra");
  });

  it("refuses to drop a chart whose claim holds data", async () => {
    const drop = ({ charts }) => {
      delete charts.db;
      delete charts.shop.after;
    };
    const { output } = await withEdit(drop, () => project.fail("preview"));
    assert.match(output, /PersistentVolumeClaim\/shop\/db: is no longer listed/);
  });

  it("upgrades one chart and removes another, whose namespace stays", async () => {
    list(({ charts }) => {
      charts.shop.version = "1.1.0";
      delete charts.extra;
    });
    assert.match((await status()).output, /charts\.shop +failing +1\.1\.0.*differs from the list/);
    const { changes } = await project.succeed("up");
    assert.deepEqual(
      changes.filter((each) => each.includes("/")),
      [
        "delete cluster-Deployment.apps/extra/extra",
        "delete cluster-Namespace/extra",
        "delete cluster-Service/extra/extra",
        "update cluster-Deployment.apps/shop/shop",
      ],
    );
    assert.equal((await cluster.list("pods", "-n", "shop", "-l", "app=shop,chart=1.1.0")).length, 2);
    assert.deepEqual(await cluster.list("deploy,svc", "-n", "extra"), []);
    assert.equal((await get("namespace", "extra")).status.phase, "Active");
  });

  it("rolls a new MTU and backend out to flannel", async () => {
    list(({ flannel }) => Object.assign(flannel, { backend: "host-gw", mtu: 1300 }));
    const { output } = await project.succeed("up");
    assert.match(output, /Plan: roll flannel 0\.28\.10 out to m1, n1, n2; check the pod traffic of m1, n1, n2/);
    assert.match(await lab.on("n1", "ip route"), /^10\.244\.\d+\.0\/24 via 198\.51\.100\.12 /m);
    await cluster.kubectl("delete", "pods", "-l", "app=agent", "--grace-period", "1");
    await assertTraffic();
    assert.equal(await cluster.kubectl("exec", "ds/agent", "--", "cat", "/sys/class/net/eth0/mtu"), "1300");
  });

  it("stops at the first node with a network that does not start, and recovers when the edit is undone", async () => {
    const containers = [{ name: "kube-flannel", args: ["--no-such-flag"] }];
    const spoil = (settings) => {
      settings.flannel.patches = { "DaemonSet/kube-flannel-ds": { spec: { template: { spec: { containers } } } } };
      settings.timeouts = { ready: 45 };
    };
    assert.match((await withEdit(spoil, () => project.fail("up"))).output, /kube-flannel-ds-\w+.*no-such-flag/s);
    const pods = await cluster.list("pods", "-n", "kube-flannel");
    assert.equal(pods.filter(({ spec }) => spec.containers[0].args.includes("--no-such-flag")).length, 1);
    assert.match((await project.succeed("up")).output, /Plan: roll flannel/);
    assert.equal((await status()).code, 0);
  });

  it("keeps the address when the node that announces it is powered off", async () => {
    const announcers = () => cluster.list("servicel2statuses", "-n", "metallb-system");
    const [{ status: first }] = await announcers();
    await lab.run(["off", first.node]);
    // Until its Node is NotReady, the Service still sends some requests to its pod.
    await eventually(async () => {
      for (let i = 0; i < 10; i++) assert.match(await askShop(), /^shop-/);
    }, 180);
  });

  it("changes the network on the nodes that are up while that one is down", async () => {
    await eventually(async () => assert.equal(Object.keys(await cluster.readyNodes()).length, 2));
    list((settings) => (settings.flannel = { version: "0.28.10" }));
    assert.match((await project.succeed("up")).output, /Plan: roll flannel 0\.28\.10 out to m1, n\d;/);
    assert.match(await lab.on("m1", "ip route"), /^10\.244\.\d+\.0\/24 via \S+ dev flannel\.1/m);
  });

  it("builds the same list from a bundle, with the mirror and the registry stopped", async () => {
    await lab.run(["on", "n1", "n2"]);
    await project.succeed("destroy");
    await lab.run(["wipe", ...Object.keys(hosts)]);
    // A bundle that is filled again keeps the network's earlier version.
    for (const flannel of [firstList().flannel, {}]) {
      kubernetes = { ...firstList(), flannel };
      list(undefined, { bundle: "bundle" });
      await project.exec("muster", "bundle");
    }
    await lab.run(["offline"]);
    kubernetes = firstList();
    list(undefined, { bundle: "bundle" });
    await project.succeed("up");
    await assertReadyForApplications();
    assert.deepEqual(await flannels(), Array(3).fill("v0.28.10"));
  });

  it("upgrades flannel, and checks its traffic", async () => {
    list((settings) => delete settings.flannel, { bundle: "bundle" });
    const { output } = await project.succeed("up");
    assert.match(output, /Plan: roll flannel 0\.28\.11 out to m1, n1, n2; check the pod traffic of m1, n1, n2/);
    assert.match(output, /kubernetes\.flannel\.version: 0\.28\.10 → 0\.28\.11/);
    assert.deepEqual(await flannels(), Array(3).fill("v0.28.11"));
    await assertTraffic();
  });

  it("shows the cluster's status without its charts, if they cannot be had", async () => {
    list();
    const { code, output } = await status();
    assert.equal(code, 1);
    assert.match(output, /n1 +198\.51\.100\.11 +Ready[^]*charts\.db: cannot download/);
  });

  it("removes the add-ons, and keeps the claim's data", async () => {
    await inDb("echo kept >/data/file");
    list((settings) => delete settings.addons, { bundle: "bundle" });
    await project.succeed("up");
    const left = (await cluster.list("deployments,daemonsets", "-A")).map(({ metadata }) => metadata.name);
    assert.deepEqual(
      left.filter((name) => /metal|metrics|local-path/.test(name)),
      [],
    );
    assert.equal(await inDb("cat /data/file"), "kept");
  });

  it("does not put an add-on over another install of it", async () => {
    await cluster.kubectl("-n", "kube-system", "create", "serviceaccount", "metrics-server");
    list((settings) => (settings.addons = { metricsServer: true }), { bundle: "bundle" });
    assert.match((await project.fail("preview")).output, /addons\.metricsServer: the cluster has it already/);
  });
});
