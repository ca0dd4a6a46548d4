// Edits of manifests that must cost no data. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { LiveCluster } = require("../support/lab/cluster");
const { eventually, MINUTE, useLab } = require("../support/lab");
const { core, IMAGE, manifest, storage } = require("../support/lab/objects");
const { Project } = require("../support/project");
const { controlPlane, worker } = require("../support/world");

const HOSTS = { cp: controlPlane(10), w1: worker(11) };
const SHOP = core("Namespace", "shop");
const [VOLUME, CLAIM] = storage("shop", "w1");
const CLAIM_ID = "PersistentVolumeClaim/shop/data";
const COREDNS = core("ConfigMap", "coredns", "kube-system", { data: { note: "listed" } });
const CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "notes.example.com" },
  spec: {
    group: "example.com",
    scope: "Cluster",
    names: { kind: "Note", plural: "notes" },
    versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
  },
};

describe("the objects of a cluster", function () {
  this.timeout(10 * MINUTE);
  this.bail(true);
  const lab = useLab("test-objects");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const uid = (...object) => cluster.kubectl("get", ...object, "--ignore-not-found", "-o", "jsonpath={.metadata.uid}");
  const data = () =>
    Promise.all([uid("namespace/shop"), uid("pv/disk"), uid("-n", "shop", "pvc/data"), uid("crd/notes.example.com")]);
  let first;

  function list(objects, more, hosts = HOSTS) {
    project.write("objects.yaml", manifest(...objects));
    project.write("hosts.yaml", { hosts, kubernetes: { manifests: ["objects.yaml"], ...more } });
  }
  async function up(...args) {
    list(...args);
    await project.succeed("preview", "--diff");
    return (await project.succeed("up", "--diff")).output;
  }
  async function refusal(...args) {
    list(...args);
    return (await project.fail("up")).output;
  }

  before(async function () {
    this.timeout(50 * MINUTE);
    await project.boot({ hosts: HOSTS });
    await project.init();
    await up([SHOP, VOLUME, CLAIM, CRD, COREDNS, core("ConfigMap", "mine")]);
    await cluster.connect();
    await cluster.kubectl("wait", "-n", "shop", "pvc/data", "--for", "jsonpath={.status.phase}=Bound");
    project.write("note.yaml", { apiVersion: "example.com/v1", kind: "Note", metadata: { name: "kept" } });
    await cluster.kubectl("create", "-f", "note.yaml");
    first = await data();
  });
  after(() => project.remove());

  it("lets go of kubeadm's ConfigMap, listed from the first run or later, and deletes its own", async () => {
    const before = await uid("-n", "kube-system", "configmap/coredns");
    await up([SHOP, VOLUME, CLAIM, CRD, core("ConfigMap", "kube-proxy", "kube-system")]);
    await up([SHOP, VOLUME, CLAIM, CRD]);
    assert.equal(await uid("-n", "kube-system", "configmap/coredns"), before);
    assert.match(
      await cluster.kubectl("-n", "kube-system", "get", "configmap/kube-proxy", "-o", "yaml"),
      /config\.conf/,
    );
    assert.equal(await uid("configmap/mine"), "");
  });

  it("refuses a file that became empty, and each object that would take data with it", async () => {
    assert.match(await refusal([]), /objects\.yaml: gives no Kubernetes object/);
    const output = await refusal([core("ConfigMap", "settings", "shop")]);
    assert.match(
      output,
      /Namespace\/shop: .*would delete PersistentVolumeClaim\/shop\/data, ConfigMap\/shop\/settings/,
    );
    assert.match(output, /PersistentVolume\/disk: .*would delete its data/);
    assert.match(output, /add PersistentVolumeClaim\/shop\/data to kubernetes.allowDataLoss/);
    assert.match(output, /notes\.example\.com: .*all objects of its kind/);
    assert.deepEqual(await data(), first);
  });

  it("refuses new access modes for a bound claim, and loses nothing to --replace", async () => {
    const [, edited] = storage("shop", "w1", ["ReadWriteMany"]);
    assert.match(
      await refusal([SHOP, VOLUME, edited, CRD]),
      /PersistentVolumeClaim\/shop\/data: its spec cannot change/,
    );
    list([SHOP, VOLUME, CLAIM, CRD]);
    await project.succeed(
      "up",
      "--replace",
      "**::cluster-Namespace**",
      "--replace",
      "**::cluster-Persistent**",
      "--replace",
      "**::cluster-Custom**",
    );
    assert.deepEqual(await data(), first);
  });

  it("warns of the local volume on a node that would be removed", async () => {
    list([SHOP, VOLUME, CLAIM, CRD], {}, { cp: HOSTS.cp });
    assert.match(
      (await project.succeed("preview")).output,
      /warning: w1: holds the local volume disk of the claim shop\/data/,
    );
  });

  it("shows no value of a Secret that kubectl applied and exported", async () => {
    project.write("secret.yaml", core("Secret", "token", "shop", { stringData: { word: "open-sesame" } }));
    await cluster.kubectl("apply", "-f", "secret.yaml");
    const { metadata, data } = JSON.parse(await cluster.kubectl("-n", "shop", "get", "secret/token", "-o", "json"));
    assert.match(JSON.stringify(metadata.annotations), /open-sesame/);
    const secret = {
      ...core("Secret"),
      metadata: { name: "token", namespace: "shop", annotations: metadata.annotations },
      data,
    };
    await up([SHOP, VOLUME, CLAIM, CRD, secret]);
    await project.succeed("refresh", "--diff");
    const shown = project.transcript + (await project.pulumi("stack", "export"));
    for (const value of ["open-sesame", data.word]) assert.ok(!shown.includes(value), value);
  });

  it("replaces and deletes what the setting names, and needs no setting for what holds nothing", async () => {
    const [, edited] = storage("shop", "w1", ["ReadWriteMany"]);
    const allowDataLoss = [CLAIM_ID, "PersistentVolume/disk"];
    const spec = {
      containers: [{ name: "a", image: IMAGE }],
      volumes: [{ name: "v", persistentVolumeClaim: { claimName: "data" } }],
    };
    project.write("pod.yaml", core("Pod", "user", "shop", { spec }));
    await cluster.kubectl("create", "-f", "pod.yaml");
    assert.match(
      await refusal([SHOP, edited, CRD], { allowDataLoss }),
      /the claim shop\/data is used by user, so it was not replaced/,
    );
    assert.equal(
      await cluster.kubectl("-n", "shop", "get", "pvc/data", "-o", "jsonpath={.metadata.deletionTimestamp}"),
      "",
    );
    await cluster.kubectl("delete", "-f", "pod.yaml", "--now");
    assert.match(
      await up([SHOP, edited, CRD], { allowDataLoss }),
      /Plan: replace, with its data, PersistentVolumeClaim\/shop\/data; delete PersistentVolume\/disk/,
    );
    assert.equal(
      await cluster.kubectl("-n", "shop", "get", "pvc/data", "-o", "jsonpath={.spec.accessModes[0]}"),
      "ReadWriteMany",
    );
    await up([SHOP, CRD], { allowDataLoss });
    await cluster.kubectl("delete", "-f", "note.yaml");
    await up([core("ConfigMap", "mine")]);
    await eventually(async () => assert.deepEqual(await data(), ["", "", "", ""]));
    assert.deepEqual((await project.succeed("preview")).changes, []);
  });
});
