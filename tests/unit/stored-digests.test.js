// Clusters, hosts and bundles keep these values, and compare them with what each later release computes. A digest that
// changes restarts or refuses every cluster that has it. So the golden values, which are those of the release 900f96c,
// are never edited: a new setting must leave the digests of a list without it as they are.
const assert = require("node:assert/strict");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");
const pulumi = require("@pulumi/pulumi");
const { createAuthorities } = require("../../components/runtime/certificates");
const { ListedObject } = require("../../components/kubernetes/manifests/objects");
const { containerValues } = require("../../components/swarm/role");
const { issueFor } = require("../../components/swarm/tls");
const { checksumOf } = require("../../config/releases/bundle");
const { objectId } = require("../../config/objects");
const { validate } = require("../../config/schema/validate");
const { imagePath, madeFor } = require("../../plan/bundle");
const { digest } = require("../../plan/digest");
const { externalEtcd } = require("../../plan/etcd/layout");
const { configDigest } = require("../../plan/kubernetes/nodes/digests");
const { fixedSettings } = require("../../plan/kubernetes/settings");
const { etcdContainer, joinContainer, managerContainer } = require("../../plan/swarm/containers");
const { engineSettings, wantedEntry } = require("../../plan/swarm/wanted");
const { Layout } = require("../../survey/swarm/layout");
const { formatMark } = require("../../survey/mark");
const swarmRecords = require("../../survey/swarm/records");
const GOLDEN = require("../fixtures/stored-digests.json");
const { underMocks } = require("../support/mocks");
const { manifest } = require("../support/lab/objects");
const { useScratch } = require("../support/scratch");
const { controlPlane, etcdHost, worker, World } = require("../support/world");
const { host } = require("./swarm/world");

const VERSION = "v1.34.3";
const CLUSTER_ID = "0f8fad5b-d9cb-469f-a165-70867728950e";

const pem = (kind, words) => `-----BEGIN ${kind}-----\n${btoa(words)}\n-----END ${kind}-----\n`;
const agent = (name, namespace) => ({
  apiVersion: "apps/v1",
  kind: "DaemonSet",
  metadata: { name, ...(namespace && { namespace }) },
  spec: {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { containers: [{ name, image: "r.example/agent:1" }] } },
  },
});
const SETTINGS_MAP = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, data: { a: "1" } };

const FILES = {
  "registry.crt": pem("CERTIFICATE", "a registry's CA"),
  "etcd-ca.crt": pem("CERTIFICATE", "etcd's CA"),
  "etcd.crt": pem("CERTIFICATE", "etcd's client"),
  "etcd.key": pem("PRIVATE KEY", "no key"),
  "agents.yaml": manifest(agent("logs", "kube-system"), SETTINGS_MAP, agent("metrics")),
  "network.yaml": manifest({ ...SETTINGS_MAP, metadata: { name: "network" } }, agent("network", "kube-system")),
};

const REGISTRIES = {
  "r.example": { caPath: "registry.crt", username: "puller", password: "pull-secret" },
  "docker.io": { mirrors: ["https://mirror.example", "http://192.0.2.50:5000"] },
  "192.0.2.50:5000": { plainHttp: true },
  "lax.example": { skipVerify: true },
};
const TWO = { cp: controlPlane(10), w: worker(11) };
const ENDPOINTS = ["https://192.0.2.1:2379", "https://192.0.2.2:2379"];

const CLUSTERS = {
  plain: { hosts: TWO },
  rich: {
    hosts: {
      cp2: controlPlane(12, { roles: ["control-plane", "worker"] }),
      cp1: controlPlane(10, { labels: { zone: "a" } }),
      cp3: controlPlane(13, { address: "cp3.example", internalAddress: "198.51.100.13" }),
      w: worker(11, { labels: { zone: "b", disk: "ssd" }, taints: ["spot:NoExecute", "gpu=yes:NoSchedule"] }),
      kept: worker(14, { retain: true }),
    },
    system: { openFirewall: true, permissiveSelinux: true, allowSharedUuid: true, packageLockTimeout: 60 },
    registries: REGISTRIES,
    downloads: { mirror: "https://mirror.example" },
    images: { registry: "r.example/all" },
    containerd: { version: "1.7.27", config: { plugins: { "io.containerd.grpc.v1.cri": { enable_cdi: true } } } },
    kubernetes: {
      network: { manifest: "network.yaml" },
      podsCidr: "10.32.0.0/16",
      servicesCidr: "10.64.0.0/20",
      dnsDomain: "site.example",
      certificateNames: ["k8s.example", "192.0.2.9"],
      manifests: ["agents.yaml"],
      kubeletArgs: { v: "2", "max-pods": "50" },
      kubeadm: {
        cluster: {
          apiServer: { extraArgs: { "audit-log-maxage": "7" } },
          certificatesDir: "/etc/kubernetes/pki",
          dns: { imageTag: "v1.12.1" },
          etcd: { local: { imageTag: "3.5.36-0" } },
        },
        kubelet: { failCgroupV1: false, evictionHard: { "nodefs.available": "5%" } },
        kubeProxy: { mode: "nftables", conntrack: { maxPerCore: 0 } },
        ignorePreflightErrors: ["SystemVerification"],
      },
    },
  },
  "the oldest version": { hosts: TWO, kubernetes: { version: "v1.18.20", manifests: ["agents.yaml"] } },
  "both taints of a control plane": { hosts: TWO, kubernetes: { version: "v1.24.17" } },
  "a load balancer and calico": {
    hosts: TWO,
    images: { kubernetes: "r.example/k8s" },
    system: { openFirewall: true },
    kubernetes: { endpoint: "api.example:8443", network: "calico" },
  },
  "no pod network": { hosts: TWO, kubernetes: { network: "none" } },
  "a separate etcd": { hosts: { ...TWO, e1: etcdHost(21), e2: etcdHost(22), e3: etcdHost(23) } },
  "an external etcd": {
    hosts: TWO,
    kubernetes: { etcd: { endpoints: ENDPOINTS, caPath: "etcd-ca.crt", certPath: "etcd.crt", keyPath: "etcd.key" } },
  },
  "an external etcd with no login": { hosts: TWO, kubernetes: { etcd: { endpoints: ["http://192.0.2.1:2379"] } } },
  "a bundle": { hosts: TWO, bundle: "bundle" },
};

const THREE = { a: host(100, "etcd", "node"), b: host(101, "manager", "node"), c: host(10, "node") };
const SWARMS = {
  plain: { hosts: THREE },
  "no TLS": { hosts: { ...THREE, d: host(4, "manager") }, swarm: { tls: false } },
  rich: {
    hosts: { ...THREE, d: host(4, "etcd", "manager"), e: { ...host(5, "etcd"), retain: true } },
    registries: REGISTRIES,
    images: { registry: "r.example/all" },
    swarm: {
      image: "r.example/swarm:1.2.8",
      enginePort: 12375,
      managerPort: 12376,
      discoveryPath: "/site/one",
      etcd: { memberName: "first", clusterToken: "ours", clientPort: 12379, peerPort: 12380, legacyPort: 14001 },
      images: ["r.example/web:2", "busybox:1"],
      containers: { web: { image: "r.example/web:1", ports: ["8080:80"] } },
    },
  },
};

const withVersion = (list) => ({ ...list, kubernetes: { version: VERSION, ...list.kubernetes } });
const withLogin = (list) => ({ ssh: { password: "pw" }, ...list });
const specOf = (list) => validate([{ source: "test", settings: withLogin(list) }]);
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

/** Compares as JSON, in which form these values are stored. */
function assertGolden(name, value) {
  assert.deepEqual(JSON.parse(JSON.stringify(value)), GOLDEN[name]);
}

describe("stored digests", () => {
  const write = useScratch();
  const start = process.cwd();

  before(() => {
    for (const [name, text] of Object.entries(FILES)) write(name, text);
    const images = ["amd64/pause=3.10.tar", "amd64/etcd=3.6.5-0.tar", "docker/swarm=1.2.9.tar"];
    const paths = ["dl.k8s.io/kubeadm", ...images.map((name) => `images/${name}`)];
    const files = Object.fromEntries(paths.map((name) => [name, "0".repeat(64)]));
    const index = { format: 1, arches: ["amd64"], madeFor: GOLDEN["madeFor: plain"], files };
    // The path of a registry's CA is part of a digest, so the lists name their files by relative paths.
    process.chdir(path.dirname(path.dirname(write("bundle/bundle.json", JSON.stringify(index)))));
  });
  after(() => process.chdir(start));

  it("keep their method, whatever the order of keys", () => {
    const values = [null, "é节", [1, undefined, true], { b: { z: 1.5, Z: [], 10: "", 9: {} }, a: undefined, B: null }];
    assertGolden("method", values.map(digest));
  });

  describe("in a cluster's roster", () => {
    const parsed = (roster) => mapValues(roster, (text) => (text.startsWith("{") ? JSON.parse(text) : text));
    const stored = (roster) => mapValues(roster, (each) => (typeof each === "string" ? each : JSON.stringify(each)));

    for (const [name, list] of Object.entries(CLUSTERS)) {
      it(`are the release's: ${name}`, async () => {
        const world = new World();
        await world.up(withLogin(withVersion(list)));
        // These keys came after the release.
        const keys = Object.entries(world.roster).filter(
          ([key]) => !/^(contact|values)\.|^(empty-paths|applied|reading|network-settings)$/.test(key),
        );
        assertGolden(`roster: ${name}`, parsed(Object.fromEntries(keys)));
      });

      it(`ask for no work as the release wrote them: ${name}`, async () => {
        const world = new World();
        await world.up(withLogin(withVersion(list)));
        world.roster = stored(GOLDEN[`roster: ${name}`]);
        const listed = list.kubernetes?.manifests ? [agent("logs", "kube-system"), agent("metrics")] : [];
        world.objects = listed.map(({ metadata }) => [
          "apps/v1",
          "DaemonSet",
          metadata.namespace ?? "default",
          metadata.name,
        ]);
        const { nodes, network, needsAdmit, needsRollCall } = await world.plan(withLogin(list));
        assert.deepEqual(
          nodes.filter(({ action, rollingUpdate, podsDigest }) => action !== "keep" || rollingUpdate || podsDigest),
          [],
        );
        assert.deepEqual([network, needsAdmit, needsRollCall], [undefined, false, false]);
      });
    }

    it("are the release's for a cluster that another tool built", () => {
      const spec = { ...specOf(withVersion(CLUSTERS.rich)), inherited: { etcd: { endpoints: ENDPOINTS } } };
      const config = Object.fromEntries(spec.hosts.map((each) => [each.name, configDigest(spec, each)]));
      assertGolden("inherited", { settings: fixedSettings(spec), config });
    });
  });

  it("name the file of an external etcd's CA", () => {
    assertGolden("etcd files", externalEtcd(specOf(withVersion(CLUSTERS["an external etcd"]))));
  });

  describe("in a bundle", () => {
    for (const name of ["plain", "rich", "a load balancer and calico"]) {
      it(`say what it was made for: ${name}`, () => {
        assertGolden(`madeFor: ${name}`, madeFor(specOf(withVersion(CLUSTERS[name]))));
      });
    }

    it("stand for its files, under the same paths", async () => {
      const paths = [imagePath("arm64", "192.0.2.50:5000/a/b:1"), imagePath("docker", "docker.io/library/swarm:1.2.9")];
      assertGolden("bundle files", { paths, checksum: await checksumOf("registry.crt") });
    });
  });

  describe("in an object's muster/declared", () => {
    const CREATED = "2026-01-02T03:04:05.678Z";
    const OBJECTS = [agent("logs", "kube-system"), SETTINGS_MAP];

    async function declare(live) {
      const program = () =>
        pulumi.all(
          OBJECTS.map(
            (object) =>
              new ListedObject(
                { prefix: "c", cluster: { id: CLUSTER_ID } },
                object,
                { live: live?.get(objectId(object)) },
                {},
              ).urn,
          ),
        );
      const { resources } = await underMocks(program);
      return Object.fromEntries(resources.map((each) => [each.name, each]));
    }
    const annotationsOf = ({ inputs }) => inputs.metadata.annotations;

    it("have the release's form on a new object", async () => {
      const declared = mapValues(await declare(), (each) => annotationsOf(each)["muster/declared"]);
      const timeless = mapValues(declared, (text) => text.replace(/^\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z/, CREATED));
      assertGolden("declared", timeless);
    });

    it("stay as the release wrote them, and replace or rename nothing", async () => {
      const live = new Map(OBJECTS.map(objectId).map((id) => [id, { declared: GOLDEN.declared[`c-${id}`] }]));
      const resources = await declare(live);
      assertGolden("annotations", mapValues(resources, annotationsOf));
      for (const each of Object.values(resources)) assert.deepEqual([each.replaceOnChanges, each.aliases], [[], []]);
    });
  });

  describe("in a Swarm", () => {
    const byHost = (layout, valueOf) => Object.fromEntries(layout.hosts.map((each) => [each.name, valueOf(each)]));

    /** What `container_digest` prints on a host with this certificate. */
    function labelOf(layout, container) {
      const values = containerValues({ layout, clusterId: CLUSTER_ID }, container);
      const lines = [values.CLUSTER_ID, values.IMAGE, ...values.OPTIONS, ...values.COMMAND];
      const text = `${lines.join("\n")}\n${layout.settings.tls ? FILES["etcd.crt"] : ""}`;
      return createHash("sha256").update(text).digest("hex").slice(0, 16);
    }

    for (const [name, list] of Object.entries(SWARMS)) {
      it(`are the release's in its roster, marks and engines: ${name}`, () => {
        const layout = new Layout(specOf(list));
        assertGolden(`swarm: ${name}`, {
          roster: byHost(layout, (each) => wantedEntry(layout, each, CLUSTER_ID)),
          mark: formatMark(swarmRecords.fixedSettings(layout.settings)),
          engines: byHost(layout, (each) => engineSettings(layout, each, CLUSTER_ID).digest),
        });
      });

      it(`are the release's in its containers' labels: ${name}`, () => {
        const layout = new Layout(specOf(list));
        const containersOf = (each) => [
          ...(layout.etcd.includes(each) ? [etcdContainer(layout, each)] : []),
          ...(layout.managers.includes(each) ? [managerContainer(layout, each)] : []),
          ...(layout.nodes.includes(each) ? [joinContainer(layout, each)] : []),
        ];
        const labelsOf = (each) => Object.fromEntries(containersOf(each).map((c) => [c.name, labelOf(layout, c)]));
        assertGolden(`labels: ${name}`, byHost(layout, labelsOf));
      });
    }

    // Only a host runs this shell, so its text stands for it.
    it("reach a container's label by the release's shell", () => {
      const script = fs.readFileSync(path.join(__dirname, "../../components/swarm/shell/container.sh"), "utf8");
      const [, body] = /^container_digest\(\) \{\n([^]*?)\n\}$/m.exec(script);
      assertGolden("container_digest", body.trim().split(/\s*\n\s*/));
      assert.ok(script.includes('--label "muster.digest=$(container_digest)"'));
    });

    it("say what a host's certificates were issued for", async () => {
      const authorities = { ...(await createAuthorities()), docker: { cert: FILES["registry.crt"] } };
      const member = { name: "e", internalAddress: "198.51.100.5", roles: ["swarm-etcd"] };
      assertGolden("issuedFor", (await issueFor(member, authorities)).issuedFor);
    });
  });
});
