// The settings of charts, add-ons and manifests, and how their files are fetched, from servers on loopback.
const assert = require("node:assert/strict");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const yaml = require("js-yaml");
const { chartsOf } = require("../../../config/charts");
const { loadSpec, readHostList } = require("../../../config/load");
const { objectId } = require("../../../config/objects");
const { movedImage } = require("../../../config/releases/images");
const { gatherManifests } = require("../../../config/sources");
const { obtainChart } = require("../../../config/sources/chart");
const { withStore } = require("../../../config/sources/store");
const { core, daemonSet, manifest } = require("../../support/lab/objects");
const { useScratch } = require("../../support/scratch");
const { controlPlane } = require("../../support/world");

const hosts = { m1: controlPlane(69) };
const specOf = (kubernetes, more) => loadSpec({ source: "test", settings: { hosts, kubernetes, ...more } });
const sha256 = (text) => createHash("sha256").update(text).digest("hex");

describe("the settings of applications", () => {
  const write = useScratch();
  const pool = (...addresses) => ({ addons: { loadBalancer: { addresses } } });

  for (const [kubernetes, message] of [
    [{ charts: { a: { chart: "a", repository: "https://r.test" } } }, /charts\.a\.version: is missing/],
    [{ charts: { a: { chart: "oci://r.test/a", version: "^1.2" } } }, /is not one exact version/],
    [{ charts: { a: { chart: "oci://r.test/a:1.0.0", version: "1.0.0" } } }, /A tag goes in version/],
    [{ charts: { a: { chart: "./a", version: "1.0.0" } } }, /charts\.a\.version: is not used/],
    [{ charts: { My_App: { chart: "a" } } }, /is not a release's name/],
    [
      { charts: { a: { chart: "a", after: ["dbb"] }, db: { chart: "b" } } },
      /"dbb" is no listed chart.*Did you mean "db"/,
    ],
    [{ charts: { a: { chart: "a", after: ["b"] }, b: { chart: "b", after: ["a"] } } }, /leads back to "a"/],
    [
      { addons: { metricsServer: { value: {} } } },
      /addons\.metricsServer: unknown key "value"\. Did you mean "values"/,
    ],
    [{ addons: { localPath: "yes please" } }, /addons\.localPath: must be true, false or a map/],
    [{ addons: { loadBalancer: true } }, /loadBalancer: needs addresses/],
    [pool("192.0.2.9-192.0.2.1"), /addresses\[0\]: .* is not an IPv4 address, a range/],
    [pool("198.51.100.64/28"), /overlaps the address of m1/],
    [pool("10.96.0.5"), /overlaps kubernetes\.servicesCidr/],
    [pool("192.0.2.0/28", "192.0.2.15 - 192.0.2.20"), /addresses\[1\]: .* overlaps 192\.0\.2\.0\/28/],
    [{ ...pool("192.0.2.1"), kubeadm: { kubeProxy: { mode: "ipvs" } } }, /strictARP: true/],
    [{ manifests: [{ url: "https://r.test/a.yaml" }] }, /manifests\[0\]: has no sha256/],
    [{ manifests: [{ path: "a", subfolder: true }] }, /Did you mean "subfolders"/],
    [{ flannel: { backend: "vxlam" } }, /Did you mean "vxlan"/],
  ]) {
    it(`refuse ${JSON.stringify(kubernetes)}`, () => assert.throws(() => specOf(kubernetes), message));
  }

  it("have their paths taken from the list's own folder", () => {
    const charts = {
      a: { chart: "a", valuesFiles: ["v.yaml"] },
      b: { chart: "b", repository: "https://r.test", version: "1.0.0" },
    };
    const list = write("site/hosts.yaml", yaml.dump({ hosts, kubernetes: { charts, manifests: [{ path: "m" }] } }));
    const { kubernetes } = readHostList(list);
    const beside = (name) => path.relative(".", path.join(list, "..", name));
    assert.deepEqual(
      [
        kubernetes.charts.a.chart,
        kubernetes.charts.a.valuesFiles,
        kubernetes.charts.b.chart,
        kubernetes.manifests[0].path,
      ],
      [beside("a"), [beside("v.yaml")], "b", beside("m")],
    );
  });

  it("give an add-on the version for that Kubernetes, from the site's mirror or registry", () => {
    const site = { downloads: { mirror: "http://m.test" }, images: { registry: "r.test" } };
    const sources = (version, metricsServer = true) =>
      chartsOf(specOf({ version, addons: { metricsServer, localPath: true } }, site)).map(({ chart }) => chart);
    assert.deepEqual(sources("v1.31.0"), [
      "http://m.test/github.com/kubernetes-sigs/metrics-server/releases/download/metrics-server-helm-chart-3.13.1/metrics-server-3.13.1.tgz",
      "oci://r.test/rancher/local-path-provisioner/charts/local-path-provisioner",
    ]);
    assert.match(sources("v1.30.0")[0], /metrics-server-3\.12\.2\.tgz$/);
    assert.match(sources("v1.30.0", { version: "3.11.0" })[0], /metrics-server-3\.11\.0\.tgz$/);
    assert.throws(() => sources("v1.24.0"), /metricsServer: Muster has a version of it from Kubernetes 1\.25 on/);
  });

  it("keep each add-on's version, since another in the same row would upgrade running clusters unasked", () => {
    const addons = { metricsServer: true, localPath: true, ...pool("192.0.2.1").addons };
    const at = (minor) =>
      chartsOf(specOf({ version: `v1.${minor}.0`, addons }))
        .map(({ version }) => version)
        .join(" ");
    assert.deepEqual([25, 27, 31, 37].map(at), [
      "3.11.0 0.0.37 0.14.9",
      "3.12.2 0.0.37 0.14.9",
      "3.13.1 0.0.37 0.16.2",
      "3.13.1 0.0.37 0.16.2",
    ]);
  });

  it("warn of a `no` that a chart would take for true", () => {
    const { warnings } = specOf({ charts: { a: { chart: "a", values: { tls: { enabled: "no" } } } } });
    assert.match(warnings.join(), /^kubernetes\.charts\.a\.values\.tls\.enabled: is the text "no".*Write false/);
  });

  it("let metrics-server check the kubelets' certificates where the cluster signs them", () => {
    const flags = (more) => chartsOf(specOf({ addons: { metricsServer: true }, ...more }))[0].addon.values.defaultArgs;
    assert.deepEqual(
      [{}, { hardening: "cis" }].map((more) => flags(more).includes("--kubelet-insecure-tls")),
      [true, false],
    );
  });

  it("move an image whatever the form of its name", () => {
    const digest = `@sha256:${"a".repeat(64)}`;
    assert.deepEqual(
      ["nginx", "a/b:1", "r.test/a/b:latest", `q.io/a:1${digest}`, `q.io/a${digest}`, "r.test/x/own:1"].map((each) =>
        movedImage(each, "r.test/x"),
      ),
      [
        "r.test/x/library/nginx",
        "r.test/x/a/b:1",
        "r.test/x/a/b:latest",
        `r.test/x/a:1${digest}`,
        `r.test/x/a${digest}`,
        "r.test/x/own:1",
      ],
    );
  });

  it("take subfolders only on request, and read Flux's kustomization.yaml as an object", async () => {
    const flux = { apiVersion: "kustomize.toolkit.fluxcd.io/v1", kind: "Kustomization", metadata: { name: "f" } };
    write("tree/deep/er/kustomization.yaml", manifest(flux));
    write("tree/.git/c.yaml", "not: an object");
    const folder = path.dirname(write("tree/a.yaml", manifest(core("ConfigMap", "a"))));
    const ids = async (entry) => (await gatherManifests(specOf({ manifests: [entry] }))).objects.map(objectId);
    assert.deepEqual(await ids(folder), ["ConfigMap/a"]);
    assert.deepEqual(await ids({ path: folder, subfolders: true }), [
      "ConfigMap/a",
      "Kustomization.kustomize.toolkit.fluxcd.io/f",
    ]);
  });
});

describe("a download on the operator's machine", function () {
  this.timeout(30_000);
  const write = useScratch();
  const PASSWORD = `a"b\\c $HOME 节`;
  const LOGIN = `Basic ${Buffer.from(`me:${PASSWORD}`).toString("base64")}`;
  const ARCHIVE = "the archive";
  const servers = [];
  afterEach(() => servers.splice(0).forEach((server) => server.close()));

  /** `answer` gives a text, or [status, headers]. */
  async function serve(answer) {
    const server = http.createServer((request, response) => {
      const given = answer(request.url, request.headers.authorization) ?? [404];
      if (typeof given === "string") response.end(given);
      else response.writeHead(...given).end();
    });
    servers.push(server);
    await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
    return `127.0.0.1:${server.address().port}`;
  }
  function fetched(chart, more) {
    const spec = specOf({ charts: { a: chart } }, more);
    return withStore(spec, async (store) => fs.readFileSync(await obtainChart(spec, chartsOf(spec)[0], store), "utf8"));
  }
  const indexOf = (url, digest = sha256(ARCHIVE)) =>
    yaml.dump({ entries: { web: [{ version: "v1.2.0", urls: [url], digest }] } });
  const inRepository = (address, more) => ({
    chart: "web",
    repository: `http://${address}/r`,
    version: "1.2.0",
    ...more,
  });

  it("gets a chart from a repository, and shows its login to no other server", async () => {
    const other = await serve((_, login) => (login ? [400] : ARCHIVE));
    for (const url of ["web.tgz", `http://${other}/web.tgz`]) {
      const own = await serve((at, login) =>
        login === LOGIN ? { "/r/index.yaml": indexOf(url), "/r/web.tgz": ARCHIVE }[at] : [401],
      );
      assert.equal(await fetched(inRepository(own, { username: "me", password: PASSWORD })), ARCHIVE);
      await assert.rejects(fetched(inRepository(own)), /index\.yaml: .*401.*Correct repository or its login/);
    }
  });

  it("names a chart or a version that the repository lacks, a spoilt archive, and a page that is no index", async () => {
    const own = await serve((at) => (at.endsWith(".yaml") ? indexOf("web.tgz") : "spoilt"));
    await assert.rejects(fetched(inRepository(own, { chart: "wbe" })), /no chart "wbe"\. Did you mean "web"/);
    await assert.rejects(
      fetched(inRepository(own, { version: "9.0.0" })),
      /no version 9\.0\.0\. Choose one of v1\.2\.0/,
    );
    await assert.rejects(fetched(inRepository(own)), /\/r\/web\.tgz has the SHA-256 \w+, and not/);
    await assert.rejects(fetched(inRepository(await serve(() => "<html>"))), /is not an index of charts/);
  });

  it("gets a chart from a registry that wants a token, or from its mirror", async () => {
    const layers = [
      { mediaType: "application/vnd.cncf.helm.chart.content.v1.tar+gzip", digest: `sha256:${sha256(ARCHIVE)}` },
    ];
    const registry = await serve((at, login) => {
      if (at === "/token?service=s&scope=repository%3Ac%2Fweb%3Apull")
        return login === LOGIN ? '{"token": "t"}' : [401];
      const challenge = `Bearer realm="http://${registry}/token",service="s",scope="repository:c/web:pull"`;
      if (login !== "Bearer t") return [401, { "WWW-Authenticate": challenge }];
      const files = {
        "manifests/1.0.0_b": JSON.stringify({ layers }),
        "manifests/2.0.0": "{}",
        [`blobs/${layers[0].digest}`]: ARCHIVE,
      };
      return files[at.replace("/v2/c/web/", "")];
    });
    const registries = {
      [registry]: { plainHttp: true, username: "me", password: PASSWORD },
      "r.invalid": { mirrors: [`http://${registry}/v2/c`] },
    };
    const pull = (chart, version) => fetched({ chart, version }, { registries });
    assert.equal(await pull(`oci://${registry}/c/web`, "1.0.0+b"), ARCHIVE);
    assert.equal(await pull("oci://r.invalid/web", "1.0.0+b"), ARCHIVE);
    await assert.rejects(pull(`oci://${registry}/c/web`, "2.0.0"), /is not a Helm chart/);
    await assert.rejects(pull(`oci://${registry}/c/web`, "3.0.0"), /404.*Correct the chart's name or version/);
  });

  it("reads a manifest at a URL only if it has its checksum, and moves its images", async () => {
    const text = manifest(daemonSet("agent"));
    const url = `http://me:hidden@${await serve(() => text)}/a.yaml`;
    const gather = (sum) =>
      gatherManifests(specOf({ manifests: [{ url, sha256: sum }] }, { images: { registry: "r.test" } }));
    const { objects } = await gather(sha256(text).toUpperCase());
    assert.equal(objects[0].spec.template.spec.containers[0].image, "r.test/k8s/music:v3");
    await assert.rejects(gather(sha256("other")), {
      message: /^kubernetes\.manifests\[0\]: \/a\.yaml has the SHA-256/,
    });
  });

  it("shows no login or token of a URL that fails", async () => {
    const url = `http://me:p@ss@${await serve(() => [404])}/a.yaml?token=hidden`;
    await assert.rejects(gatherManifests(specOf({ manifests: [{ url, sha256: sha256("") }] })), {
      message: /cannot download http:\/\/127\.0\.0\.1:\d+\/a\.yaml: (?!.*(hidden|ss@))/,
    });
  });

  it("never happens with a bundle, whose file must be whole", async () => {
    const text = manifest(daemonSet("agent"));
    const file = `manifests/${sha256(text)}.yaml`;
    const index = { format: 1, arches: ["amd64"], madeFor: {}, files: { [file]: sha256(text) } };
    const bundle = path.dirname(write("bundle/bundle.json", JSON.stringify(index)));
    const url = `http://${await serve(() => assert.fail("it was asked"))}/a.yaml`;
    const gather = () => gatherManifests(specOf({ manifests: [{ url, sha256: sha256(text) }] }, { bundle }));
    await assert.rejects(gather(), /\.yaml: is missing\. Run muster bundle again/);
    write(`bundle/${file}`, "spoilt");
    await assert.rejects(gather(), /does not match its checksum/);
    write(`bundle/${file}`, text);
    assert.deepEqual((await gather()).objects.map(objectId), ["DaemonSet.apps/agent"]);
  });
});
