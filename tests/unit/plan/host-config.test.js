// The files that hosts get: kubeadm's, containerd's and the proxy's.
const assert = require("node:assert/strict");
const yaml = require("js-yaml");
const toml = require("smol-toml");
const { downloadValues } = require("../../../components/kubernetes/values");
const { downloadsFor, networkUrl } = require("../../../config/releases/downloads");
const { validate } = require("../../../config/schema/validate");
const { releaseFor } = require("../../../config/releases/versions");
const { containerdConfig, containerdFault, registryFiles } = require("../../../plan/render/containerd");
const { clusterEndpoint, operatorEndpoint, proxyBackends } = require("../../../plan/kubernetes/endpoint");
const { discoveryFile, exportedKubeconfig, initConfig, joinConfig } = require("../../../plan/render/kubeadm");
const { ADMIN_CONF, controlPlane, worker } = require("../../support/world");

const hosts = {
  m: controlPlane(69, { address: "m.example", internalAddress: "198.51.100.69" }),
  n: worker(6, { taints: ["k=v:NoExecute"] }),
};
const specOf = (settings) => validate([{ source: "test", settings: { hosts, ...settings } }]);
const plain = (value) => JSON.parse(JSON.stringify(value));
const CRI = "io.containerd.grpc.v1.cri";

describe("kubeadm's config", () => {
  const MASTER = "node-role.kubernetes.io/master";
  const CONTROL_PLANE = "node-role.kubernetes.io/control-plane";
  for (const [version, api, taints] of [
    ["v1.18.8", "v1beta2", [MASTER]],
    ["v1.21.0", "v1beta2", [MASTER]],
    ["v1.22.0", "v1beta3", [MASTER]],
    ["v1.24.3", "v1beta3", [CONTROL_PLANE, MASTER]],
    ["v1.30.3", "v1beta3", [CONTROL_PLANE]],
    ["v1.31.4", "v1beta4", [CONTROL_PLANE]],
  ]) {
    it(`is ${api} for ${version}, with that version's taints and form of arguments`, () => {
      const spec = specOf({ kubernetes: { version, kubeadm: { cluster: { apiServer: { extraArgs: { v: 2 } } } } } });
      const [init, cluster] = yaml.loadAll(initConfig(spec, spec.hosts[0]));
      const args = (name, value) => (api === "v1beta4" ? [{ name, value }] : { [name]: value });
      assert.equal(init.apiVersion, `kubeadm.k8s.io/${api}`);
      assert.deepEqual(
        init.nodeRegistration.taints.map(({ key }) => key),
        taints,
      );
      assert.deepEqual(init.nodeRegistration.kubeletExtraArgs, args("node-ip", "198.51.100.69"));
      assert.deepEqual(cluster.apiServer.extraArgs, args("v", "2"));
    });
  }

  it("quotes the text that only Go reads as a number", () => {
    for (const value of ["1_000", "1_0.5", "0X1F", "0O7", "0B1"]) {
      const spec = specOf({ hosts: { m: controlPlane(69, { taints: [`k=${value}:NoSchedule`] }) } });
      assert.ok(initConfig(spec, spec.hosts[0]).includes(`value: '${value}'`), value);
    }
  });

  it("gives a worker its name and taints, and neither the certificate key nor the admin's", () => {
    const spec = specOf();
    const text = joinConfig(spec, spec.hosts[1], { token: "t", certificateKey: "CERTKEY" });
    const { name, taints } = yaml.load(text).nodeRegistration;
    assert.deepEqual({ name, taints }, { name: "n", taints: [{ key: "k", value: "v", effect: "NoExecute" }] });
    assert.doesNotMatch(text + discoveryFile(spec, ADMIN_CONF), /CERTKEY|S0VZ/);
  });
});

describe("the API's addresses", () => {
  it("are a loopback proxy for nodes, unless a load balancer is given", () => {
    assert.deepEqual([clusterEndpoint(specOf()), proxyBackends(specOf())], ["127.0.0.1:6444", ["198.51.100.69"]]);
    const balanced = specOf({ kubernetes: { endpoint: "lb.example" } });
    assert.deepEqual([clusterEndpoint(balanced), proxyBackends(balanced)], ["lb.example:6443", []]);
  });

  it("are a control plane or apiAddress for the operator, under a name that its certificate has", () => {
    const [primary] = specOf().hosts;
    assert.equal(operatorEndpoint(specOf(), primary), "m.example:6443");
    assert.equal(operatorEndpoint(specOf(), { ...primary, address: "127.0.0.1" }), "198.51.100.69:6443");
    assert.equal(
      operatorEndpoint(specOf({ kubernetes: { apiAddress: "127.0.0.1:16443" } }), primary),
      "127.0.0.1:16443",
    );
    assert.deepEqual(yaml.load(exportedKubeconfig(ADMIN_CONF, "m.example:6443", "x")).clusters[0].cluster, {
      "certificate-authority-data": "Q0E=",
      server: "https://m.example:6443",
      "tls-server-name": "kubernetes",
    });
  });
});

describe("containerd's config", () => {
  const configOver = (text, settings, version = "1.7.34") =>
    plain(toml.parse(containerdConfig(specOf(settings), text, version)));

  it("keeps the owner's settings, and switches on the CRI that Docker's package switches off", () => {
    const config = configOver(
      `root = "/data"\ndisabled_plugins = ["cri", "zfs"]\n[plugins.cri]\nmax_concurrent_downloads = 9`,
    );
    assert.deepEqual(
      [config.version, config.root, config.disabled_plugins],
      [2, "/data", ["io.containerd.snapshotter.v1.zfs"]],
    );
    assert.equal(config.plugins[CRI].max_concurrent_downloads, 9);
    assert.equal(config.plugins[CRI].containerd.runtimes.runc.options.SystemdCgroup, true);
  });

  it("keeps floats and integers apart, as containerd demands", () => {
    const spec = specOf({ containerd: { config: { oom_score: -9, debug: { ratio: 0.5, ids: [1] } } } });
    const text = containerdConfig(
      spec,
      "[plugins.tracing]\nsampling_ratio = 1.0\nlimit = 9223372036854775807",
      "1.7.34",
    );
    const expected = ["version = 2", "sampling_ratio = 1.0", "limit = 9223372036854775807", "oom_score = -9"];
    for (const line of [...expected, "ratio = 0.5", "ids = [ 1 ]"]) assert.ok(text.split("\n").includes(line), line);
  });

  it("gives every runtime on runc's shim the systemd driver, and drops the first shim's settings", () => {
    const runtime = (name, type) => `[plugins.cri.containerd.${name}]\nruntime_type = "io.containerd.${type}"\n`;
    const tables = [
      ["default_runtime", "runtime.v1.linux"],
      ["runtimes.nvidia", "runc.v2"],
      ["runtimes.kata", "kata.v2"],
    ];
    const cri = configOver(`[plugins.cri]\nsystemd_cgroup = true\n${tables.map((each) => runtime(...each)).join("")}`)
      .plugins[CRI];
    const { default_runtime, runtimes } = cri.containerd;
    assert.deepEqual([cri.systemd_cgroup, default_runtime, runtimes.kata.options], [undefined, undefined, undefined]);
    assert.deepEqual(runtimes.nvidia.options, { SystemdCgroup: true });
  });

  it("keeps the owner's folder of hosts beside its own, and the owner's old-style TLS working", () => {
    const registries = { "r.example": {} };
    const folders = (...given) => configOver(...given).plugins[CRI].registry.config_path;
    const tls = `[plugins.cri.registry.configs."r.example".tls]\ninsecure_skip_verify = true`;
    assert.equal(
      folders(`[plugins.cri.registry]\nconfig_path = "/own"`, { registries }),
      "/etc/containerd/certs.d:/own",
    );
    const pulling = (version) =>
      configOver(`[plugins.cri.registry]\nconfig_path = "/own"`, { registries }, version).plugins[
        "io.containerd.cri.v1.images"
      ];
    assert.deepEqual([pulling("2.0.7"), pulling("2.3.9")], [undefined, { use_local_image_pull: true }]);
    assert.equal(folders(tls), undefined);
    assert.match(containerdFault(specOf({ registries }), { containerdConfig: tls }), /registry\.configs\.\*\.tls/);
  });

  it("uses the plugin names of containerd 2 in a version 3 file", () => {
    const { plugins } = configOver("version = 3");
    assert.deepEqual(Object.keys(plugins), ["io.containerd.cri.v1.runtime", "io.containerd.cri.v1.images"]);
  });

  it("leaves the owner's old-style mirrors working, and refuses to mix them with registries", () => {
    const text = `version = 2\n[plugins."${CRI}".registry.mirrors."docker.io"]\nendpoint = ["https://m.example"]`;
    assert.equal(configOver(text).plugins[CRI].registry.config_path, undefined);
    assert.match(
      containerdFault(specOf({ registries: { "r.example": {} } }), { containerdConfig: text }),
      /registry\.mirrors/,
    );
    assert.match(containerdFault(specOf(), { containerdConfig: "a = 1\nb" }), /not valid TOML at line 2/);
  });

  it("tries a registry's mirrors before the registry", () => {
    const files = registryFiles(
      specOf({ registries: { "198.51.100.1:5000": { plainHttp: true, mirrors: ["https://m.example"] } } }),
    );
    const { host } = toml.parse(files["/etc/containerd/certs.d/198.51.100.1:5000/hosts.toml"]);
    assert.deepEqual(Object.keys(host), ["https://m.example", "http://198.51.100.1:5000"]);
  });
});

describe("downloads", () => {
  it("suit the processor that the survey found", () => {
    for (const [machine, arch] of [
      ["x86_64", "amd64"],
      ["aarch64", "arm64"],
    ]) {
      const urls = downloadValues(specOf(), { machine }).DOWNLOADS.map(({ url }) => url);
      assert.deepEqual(new Set(urls.map((url) => /a[mr][dm]64/.exec(url)?.[0])), new Set([arch]));
    }
  });

  it("come from upstream by default", () => {
    const release = releaseFor("v1.34.3");
    const pairs = Object.fromEntries(
      downloadsFor(release, "arm64").map((each) => [each.name, [each.url, each.checksumUrl]]),
    );
    const beside = (url, ending) => [url, url + ending];
    const runc = "https://github.com/opencontainers/runc/releases/download/v1.3.6";
    assert.deepEqual(pairs.kubelet, beside("https://dl.k8s.io/release/v1.34.3/bin/linux/arm64/kubelet", ".sha256"));
    assert.deepEqual(pairs.runc, [`${runc}/runc.arm64`, `${runc}/runc.sha256sum`]);
    assert.deepEqual(
      pairs.containerd,
      beside(
        "https://github.com/containerd/containerd/releases/download/v1.7.34/containerd-static-1.7.34-linux-arm64.tar.gz",
        ".sha256sum",
      ),
    );
    assert.deepEqual(
      pairs["cni-plugins"],
      beside(
        "https://github.com/containernetworking/plugins/releases/download/v1.9.1/cni-plugins-linux-arm64-v1.9.1.tgz",
        ".sha256",
      ),
    );
    assert.deepEqual(
      pairs.crictl,
      beside(
        "https://github.com/kubernetes-sigs/cri-tools/releases/download/v1.34.0/crictl-v1.34.0-linux-arm64.tar.gz",
        ".sha256",
      ),
    );
    assert.equal(
      networkUrl(specOf(), "http://m.example/"),
      "http://m.example/github.com/flannel-io/flannel/releases/download/v0.28.11/kube-flannel.yml",
    );
  });
});
