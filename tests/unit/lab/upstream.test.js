const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const { namesInLab } = require("../../../lab/services/upstream");

describe("an image of upstream's", () => {
  it("has the name in the lab's registry that hosts ask for", () => {
    const names = {
      "registry.k8s.io/kube-proxy:v1.37.3": ["kube-proxy:v1.37.3"],
      "registry.k8s.io/coredns/coredns:v1.14.6": ["coredns/coredns:v1.14.6", "coredns:v1.14.6"],
      "k8s.gcr.io/coredns:1.6.7": ["coredns:1.6.7"],
      "ghcr.io/flannel-io/flannel:v0.28.11": ["flannel-io/flannel:v0.28.11"],
      "quay.io/calico/node:v3.31.7": ["calico/node:v3.31.7"],
    };
    for (const [image, wanted] of Object.entries(names)) assert.deepEqual(namesInLab(image, {}), wanted);
  });

  it("has that name too if it came from a site's registry", () => {
    const site = "site.test:5000/copies";
    assert.deepEqual(namesInLab(`${site}/flannel-io/flannel:v1`, { registry: site }), ["flannel-io/flannel:v1"]);
    assert.deepEqual(namesInLab(`${site}/pause:3.10`, { kubernetes: site }), ["pause:3.10"]);
    assert.deepEqual(namesInLab("ghcr.io/flannel-io/flannel:v1", { kubernetes: site }), ["flannel-io/flannel:v1"]);
  });
});

describe("the demo", () => {
  const demo = (...args) =>
    spawnSync(process.execPath, [require.resolve("../../../lab/start-demo.js"), ...args], {
      encoding: "utf8",
      timeout: 10_000,
    });

  it("refuses an unknown argument before it does anything", () => {
    const { status, stdout, stderr } = demo("--upsteam");
    assert.deepEqual([status, stdout], [2, ""]);
    assert.match(stderr, /^demo: unknown argument "--upsteam"\.\nUsage: npm run demo \[-- --upstream\]/);
  });

  it("explains --upstream", () => {
    const { status, stdout } = demo("--help");
    assert.equal(status, 0);
    assert.match(stdout, /--upstream +download upstream's own releases/);
  });
});
