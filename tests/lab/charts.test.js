// Charts and Kustomize's folders, rendered by the real Kubernetes provider. It needs the lab's tools, and no host.
const assert = require("node:assert/strict");
const path = require("node:path");
const pulumi = require("@pulumi/pulumi");
const tar = require("tar");
const { Cluster } = require("../../components");
const { loadSpec } = require("../../config/load");
const { objectId } = require("../../config/objects");
const { rememberPossibleSecret } = require("../../config/secrets");
const { gatherManifests } = require("../../config/sources");
const { build } = require("../../lab/build/step");
const { chooseTools } = require("../../lab/tools");
const { chartFiles, hook, webChart } = require("../support/charts");
const { MINUTE, useLab } = require("../support/lab");
const { core, manifest } = require("../support/lab/objects");
const { underMocks } = require("../support/mocks");
const { useScratch } = require("../support/scratch");
const { generator } = require("../support/texts");
const { ADMIN_CONF, controlPlane, World } = require("../support/world");

const hosts = { m1: controlPlane(69) };
const configMap = (data, name = "a") =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\ndata:\n  ${data}\n`;
const DEFINITION = manifest({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "issuers.example.org" },
  spec: { group: "example.org", scope: "Cluster", names: { kind: "Issuer" }, versions: [{ name: "v1" }] },
});

describe("a chart", function () {
  this.timeout(2 * MINUTE);
  useLab("test-charts");
  const write = useScratch();
  const { PATH } = process.env;
  let count = 0;

  before(async function () {
    this.timeout(30 * MINUTE);
    const { file, step } = chooseTools().find(({ name }) => name === "pulumi-resource-kubernetes");
    await build(step ? [step] : []);
    process.env.PATH = path.dirname(file) + path.delimiter + PATH;
  });
  after(() => (process.env.PATH = PATH));

  function folderOf(files) {
    const folder = `${count++}/it's a folder`;
    for (const [name, text] of Object.entries(files)) write(`${folder}/${name}`, text);
    return path.dirname(write(`${folder}/.keep`, ""));
  }
  const chartWith = (templates, more) => folderOf(chartFiles("c", "1.0.0", templates, more));
  const gather = (kubernetes, more) =>
    gatherManifests(loadSpec({ source: "test", settings: { hosts, kubernetes, ...more } }));
  const dataOf = async (chart, more) => (await gather({ charts: { c: chart }, ...more })).objects.at(-1).data;
  const refuses = (chart, message) =>
    assert.rejects(gather({ charts: { shop: chart } }), { name: "MusterError", message });

  it("gives its objects and its namespace, from a folder or an archive, without its tests", async () => {
    const folder = folderOf(webChart("1.0.0"));
    const archive = write("web.tgz", "");
    await tar.create({ file: archive, gzip: true, cwd: path.dirname(folder) }, [path.basename(folder)]);
    for (const chart of [folder, archive]) {
      const { objects } = await gather({ charts: { shop: { chart, namespace: "x" } } });
      assert.deepEqual(objects.map(objectId), ["Namespace/x", "Service/x/shop", "Deployment.apps/x/shop"]);
    }
  });

  it("has its images moved by images.registry, unless it says otherwise", async () => {
    const chart = folderOf(webChart("1.0.0"));
    const charts = { moved: { chart }, stays: { chart, moveImages: false } };
    const { objects } = await gather({ charts }, { images: { registry: "r.test/all" } });
    assert.deepEqual(
      objects.flatMap(({ spec }) => spec.template?.spec.containers[0].image ?? []),
      ["r.test/all/k8s/music:v3", "images.example.org/k8s/music:v3"],
    );
  });

  it("takes values over values files, and those in their order, however they were saved", async () => {
    const chart = chartWith(
      { "a.yaml": configMap("all: {{ toJson .Values | quote }}") },
      { values: { a: 0, gone: 1 } },
    );
    const valuesFiles = [
      write("one.yaml", "\ufeffa: 1\r\nb: 1\r\nc: 1\r\ngone: null\r\n"),
      write("none.yaml", "{}"),
      write("two.yaml", "b: yes\nc: 2"),
    ];
    assert.deepEqual(JSON.parse((await dataOf({ chart, valuesFiles, values: { c: "3" } })).all), {
      a: 1,
      b: true,
      c: "3",
    });
  });

  it("gets any text as it is", async () => {
    const chart = chartWith({ "a.yaml": configMap("all: {{ toJson .Values.texts | b64enc }}") });
    const texts = generator(21).texts(200);
    assert.deepEqual(JSON.parse(Buffer.from((await dataOf({ chart, values: { texts } })).all, "base64")), texts);
  });

  it("sees the listed Kubernetes, its kinds, and those of the charts before it", async () => {
    const has = (kind) => `{{ .Capabilities.APIVersions.Has "${kind}" }}`;
    const asks = ["policy/v1/PodDisruptionBudget", "example.org/v1/Issuer", "own.example/v1", "other.example/v1"].map(
      has,
    );
    const issuer = "{apiVersion: example.org/v1, kind: Issuer, metadata: {name: i}}";
    const chart = chartWith({
      "a.yaml": configMap(`seen: {{ .Capabilities.KubeVersion }} ${asks.join(" ")}`),
      "b.yaml": issuer,
    });
    const first = { chart: folderOf({ ...chartFiles("d", "1.0.0", {}), "crds/a.yaml": DEFINITION }) };
    const charts = { a: { chart, namespace: "x", after: ["z"], apiVersions: ["own.example/v1"] }, z: first };
    const { objects } = await gather({ version: "v1.36.8", charts });
    assert.equal(objects.find(({ data }) => data).data.seen, "v1.36.8 true true true false");
    assert.ok(objects.map(objectId).includes("Issuer.example.org/i"));
  });

  it("is refused by name if it is missing, does not render, or has a bad value", async () => {
    await refuses({ chart: "nowhere" }, /^kubernetes\.charts\.shop: nowhere does not exist.*set repository/);
    await refuses(
      { chart: write("text.tgz", "text") },
      /^kubernetes\.charts\.shop: does not render: .*gzipped archive/,
    );
    await refuses(
      { chart: chartWith({ "a.yaml": "{{ nope }}" }) },
      /^kubernetes\.charts\.shop: does not render: .*a\.yaml:1.*"nope" not defined/,
    );
    await refuses(
      { chart: chartWith({ "a.yaml": '{{ required "give a host" .Values.host }}' }) },
      /shop: does not render: .*give a host/,
    );
    const schema = JSON.stringify({ properties: { replicas: { type: "integer" } } });
    const strict = folderOf({ ...webChart("1.0.0"), "values.schema.json": schema });
    await refuses({ chart: strict, values: { replicas: "two" } }, /shop: does not render: .*replicas/);
    await refuses({ chart: strict, valuesFiles: [write("list.yaml", "- a")] }, /shop: .*list\.yaml: is not a map/);
  });

  it("is refused if it would lose objects without a word", async () => {
    await refuses({ chart: chartWith({ "a.yaml": "# nothing" }) }, /shop: gives no Kubernetes object/);
    await refuses(
      { chart: folderOf(webChart("1.0.0")), valuesFiles: [write("empty.yaml", "")] },
      /empty\.yaml: is empty/,
    );
    const dependencies = [{ name: "db", version: "1.0.0" }];
    await refuses(
      { chart: chartWith({ "a.yaml": configMap("a: b") }, { dependencies }) },
      /lacks the dependencies db\. Run helm dependency build/,
    );
  });

  it("has no secret of the stack's in its error", async () => {
    rememberPossibleSecret("two\n  lines");
    const chart = chartWith({ "a.yaml": '{{ fail (print "bad " .Values.key) }}' });
    await refuses({ chart, values: { key: "two\n  lines" } }, /: bad \[secret\]\. Correct/);
  });

  it("is refused for its hooks, even one that is also a test", async () => {
    const chart = chartWith({ "a.yaml": configMap("a: b"), "b.yaml": hook("migrate", "pre-upgrade,test") });
    await refuses({ chart }, /shop: has hooks, which Muster does not run: ConfigMap\/migrate \(pre-upgrade, test\)/);
  });

  it("is refused if each run would give it a new password", async () => {
    const chart = chartWith({ "a.yaml": configMap("password: {{ .Values.password | default (randAlpha 20) }}") });
    await refuses({ chart }, /shop: makes up new values .*data\.password of ConfigMap\/a\./);
    assert.deepEqual(await dataOf({ chart, values: { password: "set" } }), { password: "set" });
  });

  it("may not have an object that a manifest has", async () => {
    const manifests = [write("twice.yaml", configMap("a: b"))];
    const charts = { shop: { chart: chartWith({ "a.yaml": configMap("a: c") }) } };
    await assert.rejects(
      gather({ manifests, charts }),
      /kubernetes\.charts\.shop: ConfigMap\/a is also in .*twice\.yaml/,
    );
  });

  it("leaves its namespace to a manifest that has it", async () => {
    const own = core("Namespace", "x", undefined, { spec: {} });
    const charts = { shop: { chart: chartWith({ "a.yaml": configMap("a: c") }), namespace: "x" } };
    const { objects } = await gather({ manifests: [write("namespace.yaml", manifest(own))], charts });
    assert.deepEqual(
      objects.filter(({ kind }) => kind === "Namespace"),
      [own],
    );
  });

  it("is declared after the chart that it names, with its secret hidden and what Helm would keep retained", async () => {
    const kept =
      "{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}";
    const charts = {
      a: { chart: folderOf(webChart("1.0.0")), after: ["b"], values: { password: pulumi.secret("open sesame") } },
      b: { chart: chartWith({ "a.yaml": configMap("a: b", "first"), "b.yaml": kept }) },
    };
    const args = { hosts, ssh: { password: "hunter2" }, kubernetes: { charts } };
    const stdout = (name) => (name === "c-init" ? `muster-fact admin-conf ${btoa(ADMIN_CONF)}` : "");
    const { resources } = await underMocks(() => new Cluster("c", args, { surveyWith: new World().run }).nodes, {
      stdout,
    });
    const named = (id) => resources.find(({ name }) => name === `c-${id}`);
    assert.ok(named("Deployment.apps/a").dependsOn.includes("c-ConfigMap/first"));
    assert.deepEqual(
      ["first", "kept"].map((name) => named(`ConfigMap/${name}`).retainOnDelete),
      [false, true],
    );
    assert.match(JSON.stringify(named("Deployment.apps/a").inputs), /open sesame/);
    assert.doesNotMatch(named("Deployment.apps/a").plainText, /open sesame/);
    assert.match(named("Deployment.apps/a").plainText, /k8s\/music/);
  });

  describe("and a folder of Kustomize's", () => {
    it("is built, with its bases", async () => {
      const folder = folderOf({
        "base/kustomization.yaml": "resources: [a.yaml]",
        "base/a.yaml": configMap("a: b"),
        "live/kustomization.yaml": "resources: [../base]\nnamePrefix: live-",
      });
      const { objects, empty } = await gather({ manifests: [path.join(folder, "live")] });
      assert.deepEqual([objects.map(objectId), empty], [["ConfigMap/live-a"], []]);
    });

    it("is refused by its path if it does not build", async () => {
      const manifests = [folderOf({ "kustomization.yaml": "resources: [gone.yaml]" })];
      await assert.rejects(gather({ manifests }), /it's a folder: does not render: .*gone\.yaml/);
    });
  });
});
