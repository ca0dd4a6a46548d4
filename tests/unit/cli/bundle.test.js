const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { Folder } = require("../../../cli/commands/bundle/folder");
const { checkedPayload } = require("../../../components/supply");
const { readBundle } = require("../../../config/releases/bundle");
const { downloadsOf } = require("../../../config/releases/downloads");
const { fullName, imagesIn } = require("../../../config/releases/images");
const { validate } = require("../../../config/schema/validate");
const { imageAt, imagePath, madeFor } = require("../../../plan/bundle");
const { kubernetesDeliveries } = require("../../../plan/kubernetes/deliveries");
const { setupDigest } = require("../../../plan/kubernetes/nodes/digests");
const { daemonSet, IMAGE, manifest } = require("../../support/lab/objects");
const { useScratch } = require("../../support/scratch");
const { controlPlane, worker, World } = require("../../support/world");

const hosts = { m1: controlPlane(10), n1: worker(11) };
const specOf = (more) => validate([{ source: "test", settings: { hosts, ...more } }]);
const DIGEST = `sha256:${"a".repeat(64)}`;

describe("an image's name", () => {
  it("is spelled as a runtime stores it, and survives as a file's", () => {
    const names = {
      nginx: "docker.io/library/nginx:latest",
      "team/app:v2": "docker.io/team/app:v2",
      "docker.io/nginx:1.27": "docker.io/library/nginx:1.27",
      "localhost/app": "localhost/app:latest",
      "192.0.2.50:5000/a/b": "192.0.2.50:5000/a/b:latest",
      [`quay.io/a/b:v1@${DIGEST}`]: `quay.io/a/b@${DIGEST}`,
    };
    for (const [short, full] of Object.entries(names)) {
      assert.equal(fullName(short), full);
      assert.equal(imageAt(imagePath("arm64", full)), full);
    }
  });

  it("is found in containers at any depth, and nowhere else", () => {
    const job = { spec: { jobTemplate: daemonSet("a", { initContainers: [{ image: "busybox:1" }] }) } };
    assert.deepEqual(imagesIn([job, { data: { image: "logo.png" } }]), [IMAGE, "docker.io/library/busybox:1"]);
  });
});

describe("a bundle", () => {
  const write = useScratch();
  let count = 0;
  const newFolder = () => path.dirname(write(`bundle${count++}/mine.txt`, "the owner's"));
  async function fill(folder, paths, fetched = [], arches = undefined) {
    const bundle = new Folder(folder, arches);
    const { error } = console;
    console.error = () => {};
    const fetch = (each) => bundle.add(each, async (file) => (fetched.push(each), fs.writeFileSync(file, each)));
    await Promise.all(paths.map(fetch)).finally(() => (console.error = error));
    bundle.close(madeFor(specOf()));
    return folder;
  }

  it("is brought up to date by fetching what is new or spoilt, and dropping only its own old files", async () => {
    const folder = await fill(newFolder(), ["a/kept", "a/old", "a/spoilt"]);
    fs.writeFileSync(path.join(folder, "a/spoilt"), "x");
    const fetched = [];
    await fill(folder, ["a/kept", "a/new", "a/new", "a/spoilt"], fetched);
    assert.deepEqual(fetched.sort(), ["a/new", "a/spoilt"]);
    assert.deepEqual(fs.readdirSync(folder, { recursive: true }).sort(), [
      "a",
      "a/kept",
      "a/new",
      "a/spoilt",
      "bundle.json",
      "mine.txt",
    ]);
  });

  it("remembers its processors, and fetches a Swarm's images anew for another", async () => {
    const paths = [imagePath("docker", "a:1"), imagePath("arm64", "a:1")];
    const folder = await fill(newFolder(), paths, [], ["amd64", "arm64"]);
    assert.deepEqual(new Folder(folder).arches, ["amd64", "arm64"]);
    const fetched = [];
    await fill(folder, paths, fetched, ["arm64"]);
    assert.deepEqual(fetched, paths.slice(0, 1));
  });

  it("gives a new cluster its version, and hosts the programs that an earlier release put in it", async () => {
    const held = ["github.com/opencontainers/runc/releases/download/v1.3.6/runc.amd64"];
    const folder = await fill(newFolder(), held);
    const runcOf = (more) => downloadsOf(specOf(more), "amd64").find(({ name }) => name === "runc").version;
    assert.deepEqual([runcOf({ bundle: folder }), runcOf({ bundle: newFolder() })], ["1.3.6", "1.5.3"]);
    new Folder(folder).close(madeFor(specOf({ kubernetes: { version: "v1.34.3" } })));
    assert.equal((await new World().plan({ hosts, bundle: folder })).spec.kubernetes.version, "v1.34.3");
  });

  it("warns of the packages that a new host lacks", async () => {
    const world = new World();
    world.hosts.n1 = { "missing-tools": "socat\nhaproxy" };
    const { warnings } = await world.plan({ hosts, bundle: await fill(newFolder(), []) });
    assert.match(warnings.join(), /^n1 .*lacks socat, haproxy, and a bundle holds no packages/);
    assert.deepEqual((await world.plan({ hosts })).warnings, []);
  });

  it("is refused if its index is absent, of a later format, or leads out of its folder", () => {
    assert.throws(() => readBundle(newFolder()), /bundle\.json does not exist\. Run muster bundle/);
    for (const index of [
      { format: 2, files: {} },
      { format: 1, files: { "a/../../b": "a".repeat(64) } },
    ]) {
      const file = write("bad/bundle.json", JSON.stringify({ arches: ["amd64"], madeFor: {}, ...index }));
      assert.throws(() => readBundle(path.dirname(file)), /is damaged, or is of a later release/);
    }
  });

  it("is refused for another version, and for a manifest's image that it lacks", async () => {
    const kubernetes = { version: "v1.33.4", manifests: [write("ds.yaml", manifest(daemonSet("agent")))] };
    await assert.rejects(
      new World().plan({ hosts, kubernetes, bundle: await fill(newFolder(), []) }),
      /another value of kubernetes\.version[^]*lacks the image registry\.lab\/k8s\/music:v3/,
    );
  });

  it("gives each host its own processor's files, and names those that it lacks", async () => {
    const images = ["r.test/kube-apiserver:v1", "r.test/pause:3"].flatMap((image) => [
      imagePath("amd64", image),
      imagePath("arm64", image),
    ]);
    const spec = specOf({ bundle: await fill(newFolder(), images) });
    const nodes = spec.hosts.map((host) => ({ host, facts: { machine: host.name === "n1" ? "aarch64" : "x86_64" } }));
    const deliveries = kubernetesDeliveries(spec, nodes, { hosts: [] });
    const [toM1, toN1] = deliveries.map(({ files }) => files.map((file) => file.path).join(" "));
    assert.match(toM1, /amd64\/kubelet .*kube-apiserver/);
    assert.match(toN1, /arm64\/kubelet .*arm64\/r\.test\+pause/);
    assert.doesNotMatch(toN1, /amd64|kube-apiserver|flannel/);
    await assert.rejects(checkedPayload(spec, deliveries), /arm64\/kubelet: is missing, and n1 .*--arch amd64 arm64/);
  });

  it("makes a new image a change of every node's set-up, and its absence none", async () => {
    const digestWith = async (...images) =>
      setupDigest(
        specOf({
          bundle: await fill(
            newFolder(),
            images.map((image) => imagePath("amd64", image)),
          ),
        }),
      );
    assert.notEqual(await digestWith("a:1"), await digestWith("a:1", "b:1"));
    assert.equal(setupDigest(specOf()), "3e774b9a8b340d46", "what the rosters of existing clusters hold");
  });
});
