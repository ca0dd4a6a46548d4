const assert = require("node:assert/strict");
const {
  assertMessages,
  check,
  edited,
  errorsOf,
  fixture,
  hostOf,
  problemsOf,
  specOf,
  warningsOf,
  write,
} = require("./support");

const cluster = (...changes) => edited("kubekey.yaml", ...changes);

describe("a KubeKey Cluster", () => {
  it("gives its hosts as spelled, and nodes in lower case", () => {
    const { summary, warnings } = check(cluster());
    assert.deepEqual(summary.hosts.map(Object.values), [
      ["Apple", "203.0.113.10", "192.0.2.10", 22, "ops", ["control-plane", "etcd"]],
      ["pear10", "192.0.2.22", "192.0.2.22", 22, "root", ["worker"]],
      ["pear9", "192.0.2.21", "192.0.2.21", 2222, "root", ["worker"]],
    ]);
    assert.deepEqual([summary.kubernetesVersion, summary.servicesCidr, warnings], ["v1.31.4", null, []]);
    const { hosts } = specOf(fixture("kubekey.yaml"));
    assert.deepEqual(
      hosts.map(({ name, ssh }) => [name, ssh.password]),
      [
        ["apple", "007312"],
        ["pear10", "12e3"],
        ["pear9", undefined],
      ],
    );
  });

  it("has its endpoint, names, arguments, proxy mode, registries and labels honoured", () => {
    const spec = specOf(fixture("kubekey.yaml"));
    const { endpoint, certificateNames, kubeadm, kubeletArgs, servicesCidr } = spec.kubernetes;
    assert.deepEqual([endpoint, servicesCidr], ["192.0.2.100:8443", "10.233.0.0/18"]);
    assert.deepEqual(certificateNames, ["api.example.com", "203.0.113.10"]);
    assert.deepEqual(kubeadm.cluster.apiServer.extraArgs, {
      "feature-gates": "SidecarContainers=true",
      "service-node-port-range": "20000-32767",
    });
    assert.deepEqual(kubeadm.kubelet, {
      maxPods: 200,
      featureGates: { SidecarContainers: true },
      serializeImagePulls: false,
    });
    assert.deepEqual([kubeadm.kubeProxy, kubeletArgs], [{ mode: "ipvs" }, { "image-gc-high-threshold": "70" }]);
    assert.deepEqual(check(cluster()).settings.registries, {
      "docker.io": { mirrors: ["https://mirror.example.com"] },
      "192.0.2.50:5000": { plainHttp: true },
      "images.example.com": { username: "robot", password: "0x1F4", skipVerify: true },
    });
    assert.deepEqual(hostOf(spec, "pear9").labels, { disk: "ssd" });
  });

  it("has its image repository and private registry honoured", () => {
    const text =
      cluster(["proxyMode", "imageRepo: mine\n    proxyMode"]) +
      "    privateRegistry: r.example.com\n    namespaceOverride: k8s\n";
    assert.deepEqual(specOf(write(text)).images, { kubernetes: "mine", registry: "r.example.com/k8s" });
  });

  it("uses clusterName as the DNS domain only in v1alpha1", () => {
    const name = ["proxyMode", "clusterName: orchard\n    proxyMode"];
    assert.equal(specOf(write(cluster(name))).kubernetes.dnsDomain, "cluster.local");
    assert.equal(specOf(write(cluster(name, ["v1alpha2", "v1alpha1"]))).kubernetes.dnsDomain, "orchard");
  });

  it("reads keys in any case, as KubeKey does", () => {
    assert.deepEqual(
      check(cluster(["kubePodsCIDR", "kubePodsCidr"], ["roleGroups", "rolegroups"])).summary,
      check(cluster()).summary,
    );
  });

  it("makes kube-vip's address the floating one, and not the endpoint", () => {
    const spec = specOf(write(cluster(["    port: 8443", "    internalLoadbalancer: kube-vip"])));
    assert.equal(spec.kubernetes.endpoint, undefined);
    assert.deepEqual([spec.kubernetes.virtualAddress, spec.warnings], ["192.0.2.100", []]);
  });

  it("has every other key and document named in a warning, unless it is empty or switched off", () => {
    const more =
      "        certsPath: /certs\n  system: {timezone: UTC}\n  addons: []\n  kubesphere: {enabled: false, version: v3}\n---\nkind: ClusterConfiguration\n";
    assertMessages(
      warningsOf(cluster(["proxyMode: ipvs", "kubeProxyArgs: [v=2]"], ["maxPods: 200", "maxPods: lots"]) + more),
      [
        /^list:24: spec\.kubernetes\.kubeProxyArgs: is not honoured/,
        /^list:25: spec\.kubernetes\.maxPods: is not honoured/,
        /^list:46: spec\.registry\.auths\["images\.example\.com"\]\.certsPath: is not honoured/,
        /^list:47: spec\.system\.timezone: is not honoured/,
        /^list:51: .*"ClusterConfiguration" is not honoured/,
      ],
    );
  });

  it("warns of a group that nearly names a role, of hosts left out, and of a key set twice", () => {
    assertMessages(warningsOf(cluster(["worker:", "workers:"], ["maxPods: 200", "proxyMode: iptables"])), [
      /^list:25: "proxyMode" is also set on line 24/,
      /^list:16: .*Did you mean "worker"/,
      /^list:8: .*"pear9" .* left out/,
      /^list:9: .*"pear10" .* left out/,
    ]);
  });

  const broken = {
    "an unknown host": [
      "[09:10]",
      "[09:11]",
      /^list:17: spec\.roleGroups\.worker\[0\]: unknown host "pear11".*padding/,
    ],
    "a backward range": ["[09:10]", "[10:9]", /^list:17: .*backwards/],
    "two hosts of one name": [
      "  roleGroups",
      "    - {name: pear9}\n  roleGroups",
      /^list:12: .*duplicate name "pear9", also on line 8/,
    ],
    "one internal address twice": ["192.0.2.22", "192.0.2.10", /^list:10: .*192\.0\.2\.10 of pear10 .* apple/],
    "two etcd members": ["etcd: [Apple]", "etcd: [Apple, pear9]", /^list:13: .*etcd has two members .* odd/],
    "a bad port": ['"2222"', "ssh", /^list:8: spec\.hosts\[1\]\.port: must be a whole number/],
    "a bad range": ["10.32.0.0/16", "10.32.0/16", /^list:37: spec\.network\.kubePodsCIDR: .* not an IPv4 range/],
    "no hosts": ["  hosts:", "  machines:", /^list:5: spec\.hosts: lists no hosts/],
    "no control plane": ["control-plane:", "other:", /^list:\d+: .*has no control plane/],
    "a mistyped kind": ["kind: Cluster", "kind: cluster", /^list:2: kind: .*Did you mean "Cluster"/],
    "a second cluster": ["apiVersion", "kind: Cluster\n---\napiVersion", /^list:3: a second document/],
  };
  for (const [name, [from, to, message]] of Object.entries(broken)) {
    it(`is broken by ${name}`, () => assertMessages(errorsOf(cluster([from, to])), [message]));
  }

  const beyond = {
    "another network": ["flannel", "kubeovn", /does not install "kubeovn"/, { network: "none" }],
    "dual stack": ["0.0/16", "0.0/16,2001:db8::/56", /has an IPv6 range/, { podsCidr: "10.32.0.0/16" }],
    k3s: ["1.31.4", "v1.31.4-k3s", /asks for k3s/, { version: "v1.31.4" }],
    "an old version": ["1.31.4", "v1.17.9", /too old/, { version: "v1.31.4" }],
    "a version of two numbers": ["1.31.4", "1.30", /"v1\.30" is not/, { version: "v1.30.2" }],
  };
  for (const [name, [from, to, message, kubernetes]] of Object.entries(beyond)) {
    it(`is sound with ${name}, but is not built until the stack settles it`, () => {
      const text = cluster([from, to]);
      assertMessages(check(text).refusals, [message]);
      assertMessages(
        problemsOf(() => specOf(write(text))),
        [message],
      );
      assert.deepEqual(specOf(write(text), { kubernetes }).warnings, []);
    });
  }

  it("warns that a control plane outside the etcd group gets a member too", () => {
    const text = cluster().replace(/control-plane:.*(\n +- .*)*/, "control-plane: [Apple, pear9]");
    assertMessages(warningsOf(text), [/roleGroups\.etcd: has only control planes.* pear9 too/]);
  });

  it("names an external etcd, with its files", () => {
    const external = "{endpoints: [https://192.0.2.6:2379], caFile: /pki/ca, certFile: /pki/cert, keyFile: /pki/key}";
    assert.deepEqual(specOf(write(`${cluster()}  etcd: {type: external, external: ${external}}\n`)).kubernetes.etcd, {
      endpoints: ["https://192.0.2.6:2379"],
      caPath: "/pki/ca",
      certPath: "/pki/cert",
      keyPath: "/pki/key",
    });
  });

  it("is completed by the stack, whichever way that spells a name", () => {
    const text = cluster(
      [", internalAddress: 192.0.2.10", ""],
      ["address: 203.0.113.10", "address: apple.example.com"],
    );
    assertMessages(check(text).refusals, [/Set internalAddress/]);
    const spec = specOf(write(text), { hosts: { APPLE: { internalAddress: "192.0.2.10", taints: ["a:NoExecute"] } } });
    assert.deepEqual(hostOf(spec, "apple").taints, ["a:NoExecute"]);
  });
});

describe("a KubeKey v4 Inventory", () => {
  const inventory = (...changes) => edited("kubekey-v4.yaml", ...changes);

  it("takes a host's variables over its group's, and those over the shared ones", () => {
    const { hosts } = specOf(fixture("kubekey-v4.yaml"));
    assert.deepEqual(
      hosts.map(({ name, roles, labels, ssh }) => [name, roles, labels, ssh.user, ssh.port, ssh.password]),
      [
        ["elm", ["worker"], { disk: "ssd" }, "deploy", 2200, "007312"],
        ["oak", ["control-plane", "etcd"], {}, "ops", 2022, "007312"],
      ],
    );
  });

  it("reaches a local connector at its internal address", () => {
    const { summary, warnings } = check(inventory(["host: oak.example.com", "type: local"]));
    assert.equal(summary.hosts[1].address, "192.0.2.10");
    assert.match(warnings[0], /no local connector/);
  });

  it("takes the cluster's settings from a Config in the same file", () => {
    const config =
      "---\nkind: Config\nspec:\n  kubernetes: {kube_version: v1.33.1}\n  cni: {type: flannel}\n  dns: {a: b}\n";
    const { kubernetes, warnings } = specOf(write(inventory() + config));
    assert.deepEqual([kubernetes.version, kubernetes.network], ["v1.33.1", "flannel"]);
    assertMessages(warnings, [/spec\.dns\.a: is not honoured/]);
  });

  it("has its registry logins honoured, and a template named in a warning", () => {
    const cri = "    cri: {registry: {auths: [{registry: r.example.com, username: robot, password: 0x1F4}]}}\n";
    const kubernetes = '    kubernetes: {kube_version: v1.33.1, image_repository: "{{ .registry }}/k8s"}\n';
    const { registries, images, warnings } = specOf(write(inventory() + cri + kubernetes));
    assert.deepEqual([registries["r.example.com"].password, images.kubernetes], ["0x1F4", undefined]);
    assertMessages(warnings, [/:38: spec\.vars\.kubernetes\.image_repository: is not honoured/]);
  });

  it("is broken by an unknown host or group, a loop, or a name used twice", () => {
    assertMessages(errorsOf(inventory(["- elm", "- ash"], ["- storage", "- store"])), [
      /^list:25: .*unknown group "store"/,
      /^list:28: .*unknown host "ash"/,
    ]);
    assertMessages(errorsOf(inventory(["- storage", "- kube_worker"])), [/^list:23: .*contains itself/]);
    assertMessages(errorsOf(inventory(["  groups:\n", "    elm: {internal_ipv4: 192.0.2.9}\n  groups:\n"])), [
      /^list:18: duplicate name "elm"/,
    ]);
  });
});
