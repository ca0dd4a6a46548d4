// One cluster's life, on real hosts with the real engine. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { render } = require("../../ssh/script");
const { LiveCluster } = require("../support/lab/cluster");
const { eventually, MINUTE, useLab } = require("../support/lab");
const { daemonSet, manifest, ON_CONTROL_PLANES, service } = require("../support/lab/objects");
const { Project } = require("../support/project");
const { assertClean } = require("../support/lab/traces");

const worker = (octet, more) => ({ address: `198.51.100.${octet}`, roles: ["worker"], ...more });

// .6 and .7 are prefixes of .69 and .71.
const HOSTS = {
  master: { address: "198.51.100.69", roles: ["control-plane"] },
  "node01.local": worker(71, { taints: ["key=value:NoSchedule"] }),
  blank: worker(72, { labels: { disk: "ssd" }, ssh: { user: "ops" } }),
  n6: worker(6),
  n7: worker(7),
  n8: worker(8),
  second: { address: "198.51.100.70", roles: ["control-plane"] },
};
const MINE = "app=my-daemonset";
const FLUENTD = "app=fluentd-elasticsearch";

describe("a Kubernetes cluster", function () {
  this.timeout(10 * MINUTE);
  this.bail(true);
  const lab = useLab("test-kubernetes");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const hosts = structuredClone(HOSTS);
  const kubernetes = { network: "flannel", podsCidr: "10.32.0.0/16", manifests: ["web.yaml", "logs.yaml"] };
  let listed;

  function list(...names) {
    listed = names;
    project.write("hosts.yaml", {
      ssh: { user: "root", keyPath: "~/.ssh/id_rsa" },
      hosts: Object.fromEntries(names.map((name) => [name, hosts[name]])),
      kubernetes,
    });
  }
  const up = () => project.succeed("up", "--diff");
  const boot = (names, ...flags) =>
    project.boot({ hosts: Object.fromEntries(["master", ...names].map((name) => [name, HOSTS[name]])) }, ...flags);
  const addresses = (names) => Object.fromEntries(names.map((name) => [name, hosts[name].address]));
  const assertListedAreReady = async () => assert.deepEqual(await cluster.readyNodes(), addresses(listed));

  /** Runs `action`, and checks that these workers saw no login and no restart of a container. */
  async function leavingAlone(workers, action) {
    const observe = () => Promise.all([lab.logins(workers), cluster.containersOn(workers)]);
    const before = await observe();
    assert.ok(
      Object.values(before[0]).every((count) => count > 0),
      "sshd's log must show the earlier logins",
    );
    const result = await action();
    const [logins, containers] = await observe();
    assert.deepEqual(logins, before[0]);
    assert.deepEqual(
      before[1].filter((each) => !containers.includes(each)),
      [],
    );
    return result;
  }

  before(async function () {
    // The first run builds the lab.
    this.timeout(50 * MINUTE);
    await boot(["node01.local"]);
    await boot(["blank"], "--blank");
    project.write("web.yaml", manifest(daemonSet("my-daemonset"), service("web", "my-daemonset")));
    project.write("logs.yaml", manifest(daemonSet("fluentd-elasticsearch", ON_CONTROL_PLANES)));
    await project.init();
  });
  after(() => project.remove());

  it("stops the preview for bad input, before any host is touched", async () => {
    project.write("hosts.yaml", {
      hosts: { master: { ...HOSTS.master, taints: ["a=b:PremerNoSchedule"], lables: {} } },
    });
    const { output } = await project.fail("preview");
    assert.match(output, /hosts\.master\.taints\[0\]: .*Did you mean "PreferNoSchedule"/);
    assert.match(output, /unknown key "lables"/);
    assert.deepEqual(await lab.logins(["master"]), { master: 0 });
  });

  it("names an unreachable host and a refused key within a minute, and changes no host", async function () {
    this.timeout(MINUTE);
    project.write("hosts.yaml", {
      hosts: { master: HOSTS.master, gone: worker(99), locked: worker(71, { ssh: { user: "nobody" } }) },
    });
    const { output } = await project.fail("up");
    assert.match(output, /gone \(198\.51\.100\.99\): unreachable on SSH port 22/);
    assert.match(output, /locked \(198\.51\.100\.71\): refused the login of nobody/);
    assert.equal(await lab.on("master", "ls /var/lib/muster 2>/dev/null || true"), "");
  });

  it("is built from the list, on a blank host with sudo too", async () => {
    assert.equal(await lab.on("blank", "ls /opt/muster 2>/dev/null; command -v containerd curl iptables || true"), "");
    list("master", "node01.local", "blank");
    const preview = await project.succeed("preview");
    assert.match(preview.output, /Plan: start a cluster on master; join blank, node01\.local/);
    assert.ok(preview.changes.includes("create cluster-DaemonSet.apps/my-daemonset"));
    assert.doesNotMatch((await up()).output, /Undefined value/);
    await cluster.connect();
    await assertListedAreReady();
    assert.deepEqual(
      (await project.outputs()).nodes.map(({ name }) => name),
      ["blank", "master", "node01.local"],
    );
    assert.equal(await lab.on("blank", "ls -A /etc/kubernetes/manifests"), "");
    assert.match(await lab.on("blank", "readlink /proc/$(pgrep -x containerd)/exe"), /^\/opt\/muster\/containerd\//);
  });

  it("runs each DaemonSet where the taints let it", async () => {
    assert.deepEqual(await cluster.nodesRunning(MINE), ["blank"]);
    assert.deepEqual(await cluster.nodesRunning(FLUENTD), ["blank", "master"]);
  });

  it("carries traffic between nodes, in the listed range, and resolves Services", async () => {
    await cluster.assertPodsTalk(FLUENTD, "master", "blank", "web");
    assert.match((await cluster.readyPods(MINE)).blank.status.podIP, /^10\.32\./);
  });

  it("shows that traffic with muster status --probe, which leaves no pod", async () => {
    const { ok, traffic } = JSON.parse(await project.exec("muster", "status", "--probe", "--json"));
    assert.deepEqual({ ok, traffic }, { ok: true, traffic: { blank: "ok", master: "ok", "node01.local": "ok" } });
    assert.deepEqual(await cluster.list("pods", "-A", "-l", "muster/proof"), []);
  });

  it("lets a drain see whether every kube-proxy and a controller manager are at work", async () => {
    const ADDRESS = HOSTS.master.address;
    const script = { file: require.resolve("../support/lab/routes.sh"), values: { ADDRESS }, deadline: 60 };
    const text = render({ name: "master", address: ADDRESS, ssh: {} }, script);
    const sees = async (answer) => assert.equal((await lab.on("master", "sh -s", text)).split("\n")[0], answer);
    await eventually(() => sees("yes"));
    // This kube-proxy still calls itself healthy.
    const deaf = "INPUT -p tcp --sport 6444 -j DROP";
    await lab.on("blank", `iptables -I ${deaf}`);
    await sees("no").finally(() => lab.on("blank", `iptables -D ${deaf}`));
    await eventually(() => sees("yes"));
    await lab.on("master", "pkill -STOP -f ^kube-controller-manager");
    await sees("no").finally(() => lab.on("master", "pkill -CONT -f ^kube-controller-manager"));
    await eventually(() => sees("yes"));
    assert.doesNotMatch(await cluster.kubectl("get", "endpointslices", "-n", "kube-system"), /muster/);
  });

  it("keeps the hosts' scripts out of the state, and leaves none on a host", async () => {
    const { resources } = JSON.parse(await project.pulumi("stack", "export", "--show-secrets")).deployment;
    const steps = resources.filter(({ urn }) => /-blank-(prepare|join)$/.test(urn));
    assert.deepEqual(
      steps.map(({ inputs }) => inputs.stdin.plaintext.length < 1000),
      [true, true],
    );
    assert.equal(await lab.on("blank", "find /run -maxdepth 1 -name 'muster-*.sh.*'"), "");
  });

  it("changes nothing on a second up, nor when the list is reordered", async () => {
    await leavingAlone(["blank", "node01.local"], async () => {
      assert.deepEqual((await up()).changes, []);
      list(...listed.toReversed());
      assert.deepEqual((await up()).changes, []);
    });
  });

  it("resets no node for --replace", async () => {
    const before = await cluster.containersOn(listed);
    const { output } = await project.succeed("up", "--replace", "**cluster-blank**", "--replace", "**cluster-master**");
    assert.match(output, /blank .*left running, since its cluster has not let it go/);
    assert.match((await project.fail("up", "--replace", "**")).output, /go only with the whole cluster/);
    assert.match((await project.fail("up", "--replace", "**teardown**")).output, /go only with the whole cluster/);
    // This deletes the old copies of the components that those runs replaced.
    assert.doesNotMatch((await up()).output, /Plan:/);
    assert.deepEqual(await cluster.containersOn(listed), before);
  });

  it("sets and removes labels and taints by editing, and keeps other owners'", async () => {
    await cluster.kubectl("label", "node", "blank", "owner=someone");
    await cluster.kubectl("taint", "node", "node01.local", "owner=someone:PreferNoSchedule");
    assert.equal((await cluster.list("nodes", "-l", "disk=ssd"))[0].metadata.name, "blank");
    hosts["node01.local"].taints = [];
    Object.assign(hosts.blank, { labels: { zone: "b" }, taints: ["spot:PreferNoSchedule"] });
    list(...listed);
    await leavingAlone(["blank", "node01.local"], up);
    assert.deepEqual(await cluster.nodesRunning(MINE), ["blank", "node01.local"]);
    const [blank, , node01] = await cluster.list("nodes");
    const { disk, zone, owner } = blank.metadata.labels;
    assert.deepEqual({ disk, zone, owner }, { disk: undefined, zone: "b", owner: "someone" });
    assert.deepEqual(blank.spec.taints, [{ key: "spot", effect: "PreferNoSchedule" }]);
    assert.deepEqual(node01.spec.taints, [{ key: "owner", value: "someone", effect: "PreferNoSchedule" }]);
  });

  it("creates a listed object again that someone deleted", async () => {
    const uid = () => cluster.kubectl("get", "service", "web", "-o", "jsonpath={.metadata.uid}");
    const before = await uid();
    await cluster.kubectl("delete", "daemonset", "my-daemonset", "--cascade=foreground");
    await up();
    assert.deepEqual(await cluster.nodesRunning(MINE), ["blank", "node01.local"]);
    assert.equal(await uid(), before);
    assert.deepEqual((await project.succeed("preview")).changes, []);
  });

  it("joins .6 and .7 beside .69 and .71 while a third worker fails, and names that one", async () => {
    await boot(["n6", "n7", "n8"]);
    await lab.on("n8", "iptables -A OUTPUT -p tcp --dport 6443 -j REJECT");
    list(...listed, "n6", "n7", "n8");
    const { output } = await leavingAlone(["blank", "node01.local"], () => project.fail("up", "--diff"));
    assert.match(
      output,
      /roll call failed for 1 of 6 nodes:\s+n8 \(198\.51\.100\.8\): cannot reach the API at 198\.51\.100\.69:6443/,
    );
    assert.deepEqual(await cluster.readyNodes(), addresses(listed.filter((name) => name !== "n8")));
  });

  it("touches only the failed worker on a rerun, and gives each new one its pods", async () => {
    await lab.on("n8", "iptables -D OUTPUT -p tcp --dport 6443 -j REJECT");
    await eventually(async () =>
      assert.deepEqual(await cluster.nodesRunning(MINE), ["blank", "n6", "n7", "node01.local"]),
    );
    await eventually(async () => assert.equal((await cluster.nodesRunning(FLUENTD)).length, 5));
    const { changes } = await leavingAlone(["blank", "node01.local", "n6", "n7"], up);
    const steps = ["admit", "check-pods", "n8-join", "n8-prepare", "proof", "roll-call", "teardown-reach"];
    assert.deepEqual(
      changes,
      steps.map((step) => `update cluster-${step}`),
    );
    await assertListedAreReady();
    assert.deepEqual(await cluster.nodesRunning(MINE), ["blank", "n6", "n7", "n8", "node01.local"]);
    assert.deepEqual(await cluster.list("secrets", "-n", "kube-system", "-l", "muster/join-token"), []);
  });

  it("rejoins a worker that someone reset, with the list unchanged", async () => {
    await lab.on("n7", "kubeadm reset --force");
    const { output } = await leavingAlone(["blank", "n6"], up);
    assert.match(output, /Plan: join n7\b/);
    assert.match(output, /Time: \d+ s \(.*joins \d+ s/);
    await assertListedAreReady();
    await cluster.assertPodsTalk(MINE, "n6", "n7", "web");
  });

  it("drains, removes and resets a worker whose line is deleted, and spares a mounted volume", async () => {
    const volume = "/var/lib/kubelet/plugins/data disk";
    await lab.on(
      "n8",
      `mkdir -p /srv/data '${volume}' && echo kept >/srv/data/file && mount --bind /srv/data '${volume}'`,
    );
    const overrides = JSON.stringify({ spec: { nodeName: "n8" } });
    await cluster.kubectl("run", "guest", "--image", "registry.lab/k8s/music:v3", "--overrides", overrides);
    await cluster.kubectl("wait", "--for", "condition=Ready", "pod/guest", "--timeout", "60s");
    list(...listed.filter((name) => name !== "n8"));
    const { output } = await leavingAlone(["blank", "n6", "n7"], up);
    assert.match(output, /Plan: drain and reset n8\b/);
    assert.deepEqual(await cluster.nodeNames(), listed.toSorted());
    const stops = await cluster.list("events", "--field-selector", "involvedObject.name=guest,reason=Killing");
    assert.equal(stops.length, 1, "its kubelet stopped the pod in good order");
    await assertClean(lab, "n8");
    assert.equal(await lab.on("n8", "cat /srv/data/file"), "kept");
  });

  it("warns about a member that is off and keeps it, and removes it with a warning when its line goes", async () => {
    await lab.run(["off", "n7"]);
    const kept = await up();
    assert.match(kept.output, /warning: n7 \(198\.51\.100\.7\): unreachable.* stays a member/);
    assert.deepEqual(kept.changes, []);
    list(...listed.filter((name) => name !== "n7"));
    assert.match((await up()).output, /warning: n7 \(198\.51\.100\.7\): is down.* not wiped/);
    assert.deepEqual(await cluster.nodeNames(), listed.toSorted());
  });

  it("removes the pods of a deleted manifest", async () => {
    project.write("logs.yaml", "");
    assert.match((await project.fail("up")).output, /logs\.yaml: gives no Kubernetes object/);
    kubernetes.manifests = ["web.yaml"];
    list(...listed);
    const { changes } = await up();
    assert.ok(changes.includes("delete cluster-DaemonSet.apps/fluentd-elasticsearch"));
    await eventually(async () => assert.deepEqual(await cluster.list("pods", "-l", FLUENTD), []));
  });

  it("returns by itself after every host reboots", async () => {
    const before = await cluster.containersOn(listed);
    for (const verb of ["off", "on"]) for (const name of listed) await lab.run([verb, name]);
    await eventually(async () => {
      const now = await cluster.containersOn(listed);
      assert.deepEqual(
        now.filter((each) => before.includes(each)),
        [],
      );
      await assertListedAreReady();
    }, 240);
    await cluster.assertPodsTalk(MINE, "blank", "n6", "web");
    assert.equal(await lab.on("blank", "cat /proc/sys/net/ipv4/ip_forward"), "1");
    assert.deepEqual((await up()).changes, []);
  });

  it("takes a second control plane, and then loses the first with its etcd member", async () => {
    await boot(["second"]);
    list(...listed, "second");
    await up();
    list(...listed.filter((name) => name !== "master"));
    assert.match((await up()).output, /Plan: .*drain and reset master/);
    await cluster.connect();
    await assertListedAreReady();
    await assertClean(lab, "master");
    await cluster.assertPodsTalk(MINE, "blank", "n6", "web");
  });

  it("is restored from a backup onto a blank host, after its control plane is lost", async () => {
    await cluster.kubectl("create", "configmap", "memory", "--from-literal", "word=kept");
    await project.exec("muster", "backup", "-o", "backup.json");
    await lab.run(["wipe", "second"]);
    await project.exec("muster", "restore", "backup.json");
    await up();
    await cluster.connect();
    assert.equal(await cluster.kubectl("get", "configmap", "memory", "-o", "jsonpath={.data.word}"), "kept");
    await eventually(assertListedAreReady);
    await cluster.assertPodsTalk(MINE, "blank", "n6", "web");
  });

  it("has shown no secret in its output or its plain state", () => project.assertNoSecretShown());

  it("leaves the hosts clean on destroy, and is built anew on them with another version and pod range", async function () {
    // The lab fetches both versions, and builds their etcd.
    this.timeout(25 * MINUTE);
    await project.succeed("destroy");
    for (const name of listed) await assertClean(lab, name);
    for (const version of ["v1.34.3", "v1.33.4"])
      await project.boot({ hosts: { second: HOSTS.second }, kubernetes: { version } });
    await project.pulumi("config", "set", "--path", "muster:kubernetes.podsCidr", "10.48.0.0/16");
    kubernetes.version = "v1.33.4";
    list("second", "blank", "n6");
    await up();
    await cluster.connect();
    await assertListedAreReady();
    await cluster.assertPodsTalk(MINE, "blank", "n6", "web");
    assert.match((await cluster.readyPods(MINE)).n6.status.podIP, /^10\.48\./);
  });

  it("is upgraded from 1.33.4 to 1.34.3", async () => {
    kubernetes.version = "v1.34.3";
    list(...listed);
    assert.match((await up()).output, /Plan: upgrade blank, n6, second/);
    await cluster.connect();
    const nodes = await cluster.list("nodes");
    assert.deepEqual(
      nodes.map(({ spec, status }) => [status.nodeInfo.kubeletVersion, spec.unschedulable]),
      Array(3).fill(["v1.34.3", undefined]),
    );
    assert.equal(JSON.parse(await cluster.kubectl("get", "--raw", "/version")).gitVersion, "v1.34.3");
    await cluster.assertPodsTalk(MINE, "blank", "n6", "web");
  });
});
