// What goes wrong around a small cluster. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { LiveCluster } = require("../support/lab/cluster");
const { setUpFaults } = require("../support/lab/faults");
const { MINUTE, useLab } = require("../support/lab");
const { budget, core, daemonSet, IMAGE, manifest, workload } = require("../support/lab/objects");
const { Project } = require("../support/project");
const { controlPlane, worker } = require("../support/world");

const HOSTS = { m1: controlPlane(10), n1: worker(11), n2: worker(12, { labels: { broken: "yes" } }), n3: worker(13) };

const NEW_LOGIN = { user: "ops", port: 2222, keyPath: "new-key" };

/** A pod network of the operator's own: on each node a bridge with a range by its address, and a route to the others. */
function ownNetwork() {
  const ipam = { type: "host-local", subnet: "10.244.OCTET.0/24" };
  const conf = { cniVersion: "0.3.1", name: "own", type: "bridge", bridge: "cni0", isDefaultGateway: true, ipam };
  const script = `for octet in 10 11 12 13; do
      [ "$octet" = "\${HOST##*.}" ] || ip route replace "10.244.$octet.0/24" via "198.51.100.$octet"
    done
    echo '${JSON.stringify(conf)}' | sed "s/OCTET/\${HOST##*.}/" >/net.d/10-own.conf && exec /web-server`;
  const container = {
    name: "conf",
    image: IMAGE,
    command: ["sh", "-c", script],
    env: [{ name: "HOST", valueFrom: { fieldRef: { fieldPath: "status.hostIP" } } }],
    securityContext: { capabilities: { add: ["NET_ADMIN"] } },
    volumeMounts: [{ name: "conf", mountPath: "/net.d" }],
  };
  return daemonSet("own-network", {
    hostNetwork: true,
    tolerations: [{ operator: "Exists" }],
    containers: [container],
    volumes: [{ name: "conf", hostPath: { path: "/etc/cni/net.d" } }],
  });
}

describe("a Kubernetes cluster in trouble", function () {
  this.timeout(10 * MINUTE);
  this.bail(true);
  const lab = useLab("test-faults");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const kubernetes = { network: "none", manifests: ["objects.yaml"], timeouts: { ready: 120, drain: 10 } };

  function list(names, more) {
    project.write("hosts.yaml", {
      hosts: Object.fromEntries(names.map((name) => [name, HOSTS[name]])),
      kubernetes,
      ...more,
    });
  }
  const objects = (...all) => project.write("objects.yaml", manifest(...all));
  const uidOf = (...what) => cluster.kubectl("get", ...what, "-o", "jsonpath={.metadata.uid}");

  before(async function () {
    this.timeout(50 * MINUTE);
    await project.boot({ hosts: HOSTS });
    objects(core("ConfigMap", "first"));
    await project.init();
  });
  after(() => project.remove());

  it("finishes a first run that was killed during kubeadm init, under the same CA", async () => {
    list(["m1", "n1"]);
    const ca = await project.killUp(() => lab.on("m1", "cat /etc/kubernetes/pki/ca.crt"));
    const { output } = await project.succeed("up");
    assert.match(output, /network is none/);
    await cluster.connect();
    assert.deepEqual(await cluster.nodeNames(), ["m1", "n1"]);
    assert.equal(await lab.on("n1", "cat /etc/kubernetes/pki/ca.crt"), ca);
    assert.deepEqual(await cluster.readyNodes(), {});
    assert.deepEqual((await project.succeed("preview")).changes, []);
  });

  it("applies a pod network of the operator's own", async () => {
    project.write("network.yaml", manifest(ownNetwork()));
    kubernetes.network = { manifest: "network.yaml" };
    list(["m1", "n1"]);
    await project.succeed("up");
    assert.deepEqual(Object.keys(await cluster.readyNodes()), ["m1", "n1"]);
  });

  it("joins a worker in one run although two tries fail, the second with its Node Ready", async () => {
    await setUpFaults(lab, { n3: "busy_api" });
    list(["m1", "n1", "n3"]);
    const { output } = await project.succeed("up");
    assert.match(output, /n3 \(198\.51\.100\.13\): running kubeadm join/);
    assert.match(await lab.on("n3", "cat /run/second-join"), /(node\/n3 condition met\s*){2}$/);
    assert.deepEqual(Object.keys(await cluster.readyNodes()), ["m1", "n1", "n3"]);
    list(["m1", "n1"]);
    await project.succeed("up");
  });

  const picky = (image, resources) =>
    daemonSet("picky", { nodeSelector: { broken: "yes" }, containers: [{ name: "web", image, resources }] });
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const others = (greeting) => [
    { apiVersion: "example.test/v1", kind: "Tune", metadata: { name: "tune", namespace: "team" }, spec: { key: "c" } },
    { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "words", namespace: "team" }, data: { greeting } },
    { apiVersion: "v1", kind: "Secret", metadata: { name: "login" }, stringData: { password: "hunter2" } },
    { apiVersion: "v1", kind: "Namespace", metadata: { name: "team" } },
    {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "tunes.example.test" },
      spec: {
        group: "example.test",
        scope: "Namespaced",
        names: { kind: "Tune", plural: "tunes" },
        versions: [{ name: "v1", served: true, storage: true, schema }],
      },
    },
  ];

  const respelled = others("bonjour");

  it("applies objects of any kind in any order, and brings back only what was deleted", async () => {
    objects(picky("registry.lab/k8s/absent:v1"), ...others("hello"));
    await project.succeed("up", "--diff");
    const words = await uidOf("-n", "team", "configmap", "words");
    await cluster.kubectl("delete", "crd", "tunes.example.test");
    objects(picky("registry.lab/k8s/absent:v1"), ...others("bonjour"));
    await project.succeed("up", "--diff");
    assert.equal(await cluster.kubectl("get", "-n", "team", "tune", "tune", "-o", "jsonpath={.spec.key}"), "c");
    assert.equal(
      await cluster.kubectl("get", "-n", "team", "configmap", "words", "-o", "jsonpath={.data.greeting}"),
      "bonjour",
    );
    assert.equal(await uidOf("-n", "team", "configmap", "words"), words);
    assert.doesNotMatch(project.transcript + (await project.pulumi("stack", "export")), /hunter2|aHVudGVyMg/);
  });

  it("keeps an object whose manifest gets a new API version, or a needless namespace", async () => {
    const [tune, , , team, crd] = respelled;
    const uids = () => Promise.all([uidOf("-n", "team", "tune", "tune"), uidOf("namespace", "team")]);
    const before = await uids();
    crd.spec.versions.push({ name: "v2", served: true, storage: false, schema });
    tune.apiVersion = "example.test/v2";
    team.metadata.namespace = "stray";
    objects(picky("registry.lab/k8s/absent:v1"), ...respelled);
    await project.succeed("up");
    assert.deepEqual(await uids(), before);
  });

  it("fails, and fails again, while a new node's DaemonSet pod is not Ready, and takes the repair", async () => {
    const complaint = /n2: pod default\/picky-\w+ is not Ready: (ErrImagePull|ImagePullBackOff).*absent:v1/;
    for (const ready of [40, 3]) {
      list(["m1", "n1", "n2"], { kubernetes: { ...kubernetes, timeouts: { ready } } });
      assert.match((await project.fail("up")).output, complaint);
    }
    objects(picky(IMAGE, { requests: { cpu: "999" } }), ...respelled);
    list(["m1", "n1", "n2"], { kubernetes: { ...kubernetes, timeouts: { ready: 20 } } });
    assert.match((await project.fail("up")).output, /n2: pod default\/picky-\w+ is not Ready: .*Insufficient cpu/);
    objects(picky(IMAGE), ...respelled);
    list(["m1", "n1", "n2"]);
    await project.succeed("up");
    assert.deepEqual(await cluster.nodesRunning("app=picky"), ["n2"]);
  });

  it("replaces no object when the kubeconfig gets a new server address", async () => {
    await lab.on("n1", "systemd-run --quiet socat TCP-LISTEN:7443,fork,reuseaddr TCP:198.51.100.10:6443");
    await project.pulumi("config", "set", "--path", "muster:kubernetes.apiAddress", "198.51.100.11:7443");
    assert.deepEqual((await project.succeed("up")).changes, ["update cluster-kubernetes"]);
  });

  it("stops a removal at a disruption budget of zero, and finishes on a rerun", async () => {
    const guarded = workload("Deployment", "guarded", { nodeSelector: { broken: "yes" } });
    project.write("guarded.yaml", manifest(guarded, budget(guarded, { maxUnavailable: 0 })));
    await cluster.kubectl("apply", "-f", "guarded.yaml");
    await cluster.kubectl("rollout", "status", "deployment/guarded");
    list(["m1", "n1"]);
    await lab.on("n2", "echo mine >/etc/kubernetes/audit-policy.yaml");
    assert.match((await project.fail("up")).output, /n2 was not drained in 10 s[^]*guarded-[^]*default\/guarded\./);
    assert.equal(await cluster.kubectl("get", "node", "n2", "-o", "jsonpath={.spec.unschedulable}"), "");
    assert.deepEqual(await cluster.nodesRunning("app=guarded"), ["n2"]);
    await cluster.kubectl("delete", "pdb", "guarded");
    await project.succeed("up");
    assert.deepEqual(await cluster.nodeNames(), ["m1", "n1"]);
    assert.equal(await lab.on("n2", "ls -A /etc/kubernetes"), "audit-policy.yaml");
    // A reset does not know the routes of the operator's own network.
    await lab.on("n2", "ip route flush root 10.244.0.0/16");
  });

  it("refuses a renamed host, a changed role and another cluster's node, and changes none", async () => {
    const { m1, n1, n2 } = HOSTS;
    const refusal = async (hosts) => {
      list([], { hosts });
      return (await project.fail("up")).output;
    };
    await lab.on("n2", "echo theirs >/etc/kubernetes/kubelet.conf");
    assert.match(await refusal({ m1, other: n1, n2 }), /n2 .*did not join[^]*other .*it joined as n1/);
    assert.match(await refusal({ m1, n1: controlPlane(11) }), /n1 .*joined as a worker/);
    assert.equal(await lab.on("n2", "cat /etc/kubernetes/kubelet.conf; rm /etc/kubernetes/kubelet.conf"), "theirs");
    assert.deepEqual(Object.keys(await cluster.readyNodes()), ["m1", "n1"]);
  });

  it("changes no node for a new SSH key, user and port", async () => {
    const before = await cluster.containersOn(["m1", "n1"]);
    await project.exec("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "new-key");
    const admit = [
      "useradd -m -p '*' ops && echo 'ops ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/ops",
      "mkdir ~ops/.ssh && cat >~ops/.ssh/authorized_keys",
      "echo 'Port 2222' >/etc/ssh/sshd_config.d/more.conf && systemctl restart ssh",
    ];
    for (const name of Object.keys(HOSTS))
      await lab.on(name, admit.join(" && "), await project.exec("cat", "new-key.pub"));
    list(["m1", "n1"], { ssh: NEW_LOGIN });
    // The pins are of the hosts that the refused run contacted.
    assert.deepEqual((await project.succeed("up")).changes, [
      "delete cluster-n2-host-key",
      "delete cluster-other-host-key",
      "update cluster-m1-leave",
      "update cluster-n1-leave",
      // It notes the new user and port in the roster.
      "update cluster-roll-call",
      "update cluster-teardown-reach",
      "update cluster-teardown-reset",
    ]);
    assert.deepEqual(await cluster.containersOn(["m1", "n1"]), before);
  });

  it("keeps a member that rejects the key, and finishes the rest", async () => {
    await lab.on("n1", "mv ~ops/.ssh ~ops/revoked && systemctl stop kubelet");
    list(["m1", "n1", "n2"], { ssh: NEW_LOGIN });
    assert.match((await project.succeed("up")).output, /warning: n1 .*refused the login[^]*stays a member/);
    assert.deepEqual(await cluster.nodeNames(), ["m1", "n1", "n2"]);
    await lab.on("n1", "mv ~ops/revoked ~ops/.ssh && systemctl start kubelet");
  });

  it("fails, and says how to go on, when a host's line goes together with its key", async () => {
    await lab.on("n2", "rm -r ~ops/.ssh");
    list(["m1", "n1"]);
    assert.match((await project.fail("up")).output, /n2 .*refused the login[^]*It was not wiped[^]*list it again/);
    await lab.on("n2", "test -f /etc/kubernetes/kubelet.conf");
    list(["m1", "n1", "n2"]);
    await project.succeed("up");
    assert.deepEqual(await cluster.nodeNames(), ["m1", "n1", "n2"]);
  });

  it("is destroyed although its control plane is dead", async () => {
    await lab.run(["off", "m1"]);
    assert.match(
      (await project.succeed("destroy")).output,
      /m1 \(198\.51\.100\.10\): is unreachable, so it was not wiped/,
    );
    assert.equal(await lab.on("n1", "ls -A /etc/kubernetes"), "");
    assert.equal(await lab.on("n2", "ls -A /etc/kubernetes"), "audit-policy.yaml");
  });
});
