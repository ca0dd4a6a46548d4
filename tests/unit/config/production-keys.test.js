// What the second reading makes of KubeKey's and Kubespray's keys.
const assert = require("node:assert/strict");
const yaml = require("js-yaml");
const { settingsOf } = require("../../../config/spec");
const { assertMessages, check, edited, fixture, hostOf, specOf, warningsOf, write } = require("./support");

const HOSTS = `${edited("production/hosts.ini")}kube_version=1.34.3\n`;
const filesOf = (vars) =>
  Object.fromEntries(
    Object.entries(vars).map(([name, each]) => [
      `${/^(alder|birch|cedar|elm)$/.test(name) ? "host" : "group"}_vars/${name}.yml`,
      yaml.dump(each),
    ]),
  );
const read = (vars, hosts = HOSTS) => check(hosts, filesOf(vars));
const warnings = (all, hosts = HOSTS) => warningsOf(hosts, filesOf({ all }));
const flagsOf = ({ kubernetes }, component = "apiServer") => kubernetes.kubeadm.cluster[component].extraArgs;
const maxPodsOf = (spec) =>
  spec.hosts.map((host) => settingsOf(spec, host).kubelet.maxPods ?? spec.kubernetes.kubeadm.kubelet.maxPods);

describe("Kubespray's group and host variables", () => {
  it("become a pool, and reach no other node", () => {
    const spec = specOf(fixture("production/hosts.ini"));
    assert.deepEqual(
      spec.hosts.map(({ pool }) => pool),
      [undefined, undefined, "gpu", "gpu"],
    );
    assert.deepEqual(maxPodsOf(spec), [undefined, undefined, 30, 30]);
    assert.deepEqual(
      spec.hosts.map((host) => settingsOf(spec, host).kubeletArgs),
      [{}, {}, { "cpu-manager-policy": "static" }, {}],
    );
    assert.deepEqual(
      [spec.kubernetes.kubeletArgs, spec.kubernetes.kubeadm.kubelet, spec.warnings],
      [{}, { containerLogMaxFiles: 8 }, []],
    );
    const elm = hostOf(spec, "elm");
    const { sysctls, containerd } = settingsOf(spec, elm);
    assert.deepEqual(
      [elm.labels, elm.taints, sysctls],
      [{ accelerator: "gpu" }, ["gpu=yes:NoSchedule"], { "vm.max_map_count": "262144" }],
    );
    assert.deepEqual(containerd.config.plugins["io.containerd.grpc.v1.cri"].containerd.runtimes.nvidia, {
      runtime_type: "io.containerd.runc.v2",
      options: { BinaryName: "/usr/bin/nvidia-container-runtime", SystemdCgroup: true },
    });
  });

  it("give each node Ansible's value, wherever it is set", () => {
    const places = ["all", "kube_node", "gpu", "cedar"];
    for (let mask = 0; mask < 3 ** places.length; mask++) {
      const values = places.map((_, i) => [undefined, 110, 20 + i][Math.floor(mask / 3 ** i) % 3]);
      const vars = Object.fromEntries(
        places.flatMap((place, i) => (values[i] ? [[place, { kubelet_max_pods: values[i] }]] : [])),
      );
      const winner = (count) => values.slice(0, count).findLast(Boolean) ?? 110;
      const got = maxPodsOf(specOf(write(HOSTS, filesOf(vars)))).map((most) => most ?? 110);
      assert.deepEqual(got, [winner(1), winner(2), winner(4), winner(3)], JSON.stringify(vars));
    }
  });

  it("replace a weaker map whole, and fill in templates host by host", () => {
    const { settings } = read({
      all: { kubelet_config_extra_args: { a: 1 }, node_labels: { name: "{{ inventory_hostname }}" } },
      gpu: { kubelet_config_extra_args: { b: 2 } },
    });
    const spec = specOf(write(JSON.stringify(settings)));
    assert.deepEqual(
      spec.hosts.map((host) => settingsOf(spec, host).kubelet),
      [{ a: 1 }, { a: 1 }, { b: 2 }, { b: 2 }],
    );
    assert.deepEqual(
      spec.hosts.map(({ labels }) => labels.name),
      ["alder", "birch", "cedar", "elm"],
    );
  });

  it("have their types in an INI file too, and a warning if they have another", () => {
    const { settings, warnings } = read(
      {},
      `${HOSTS}[gpu:vars]\nkubelet_pod_pids_limit=99\nkubelet_seccomp_default=yes\nkube_pid_reserved=500\nkubelet_max_pods=lots\n`,
    );
    assert.deepEqual(settings.pools.gpu.kubelet, {
      podPidsLimit: 99,
      seccompDefault: true,
      kubeReserved: { pid: "500" },
    });
    assertMessages(warnings, [/kubelet_max_pods: is not honoured, since it is not a whole number/]);
  });

  it("get a warning where the cluster has one value", () => {
    assertMessages(read({ gpu: { docker_registry_mirrors: ["https://m.example.com"] } }).warnings, [
      /is set for "cedar" and not for "alder"/,
    ]);
  });
});

describe("Kubespray's production keys", () => {
  it("turn on the floating address, encryption, audit and sign-in", () => {
    const spec = specOf(fixture("production/hosts.ini"));
    const { virtualAddress, encryptSecrets, audit } = spec.kubernetes;
    assert.deepEqual([virtualAddress, encryptSecrets, audit], ["198.51.100.100", true, { maxAge: 90 }]);
    const flags = flagsOf(spec);
    assert.deepEqual([flags["oidc-issuer-url"], flags["oidc-groups-prefix"]], ["https://login.example.com", ""]);
  });

  const vip = { kube_vip_enabled: true, kube_vip_controlplane_enabled: true, kube_vip_address: "198.51.100.100" };

  it("make no endpoint of kube-vip's address, and keep any other", () => {
    const balancer = (address) => read({ all: { ...vip, loadbalancer_apiserver: { address, port: 6443 } } });
    const { settings, warnings } = balancer("{{ kube_vip_address }}");
    assert.deepEqual([settings.kubernetes.endpoint, warnings], [undefined, []]);
    assert.equal(balancer("198.51.100.99").settings.kubernetes.endpoint, "198.51.100.99:6443");
  });

  it("hold no address for BGP", () => {
    const { settings, warnings } = read({ all: { ...vip, kube_vip_bgp_enabled: true } });
    assert.equal(settings.kubernetes.virtualAddress, undefined);
    assertMessages(warnings, [/kube_vip_bgp_enabled: is not honoured/]);
  });

  it("give the audit's own rules, and refuse ones that cannot be read", () => {
    const audit = (rules) => read({ all: { kubernetes_audit: true, audit_policy_custom_rules: rules } });
    assert.deepEqual(audit("- level: Request\n").settings.kubernetes.audit, {
      policy: { rules: [{ level: "Request" }] },
    });
    for (const text of ["- [", "level: None", "- &a {level: None}\n- *a"])
      assertMessages(audit(text).refusals, [/is not a YAML list of rules/]);
  });

  it("give the issuer's CA and the admission plugins files that the API server mounts", () => {
    const pem = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    const all = {
      kube_oidc_auth: true,
      kube_oidc_url: "https://login.example.com",
      kube_oidc_client_id: "k",
      kube_oidc_ca_cert: btoa(pem),
      kube_apiserver_enable_admission_plugins: ["PodSecurity", "EventRateLimit"],
      kube_apiserver_admission_control_config_file: true,
      kube_pod_security_use_default: true,
      kube_pod_security_default_enforce: "restricted",
    };
    const spec = specOf(write(HOSTS, filesOf({ all })));
    const [admission, ca] = settingsOf(spec, { name: "alder" }).files;
    assert.deepEqual([atob(ca.base64), ca.readers, admission.readers], [pem, ["kube-apiserver"], ["kube-apiserver"]]);
    assert.equal(yaml.load(atob(admission.base64)).plugins[0].configuration.defaults.enforce, "restricted");
    assert.equal(flagsOf(spec)["enable-admission-plugins"], "NodeRestriction,PodSecurity");
    assertMessages(spec.warnings, [/EventRateLimit is not honoured/]);
    assert.deepEqual(settingsOf(spec, { name: "birch" }).files, []);
  });

  it("harden, and turn on nothing that has a switch of its own", () => {
    const all = {
      kubelet_rotate_server_certificates: true,
      kubelet_protect_kernel_defaults: true,
      tls_min_version: "VersionTLS13",
    };
    const spec = specOf(write(HOSTS, filesOf({ all })));
    const { hardening, audit, encryptSecrets, kubeadm } = spec.kubernetes;
    assert.deepEqual([hardening, audit, encryptSecrets], ["cis", false, false]);
    assert.deepEqual(kubeadm.kubelet, {
      serverTLSBootstrap: true,
      protectKernelDefaults: true,
      tlsMinVersion: "VersionTLS13",
    });
    assert.equal(flagsOf(spec, "scheduler")["tls-min-version"], "VersionTLS13");
    assert.equal(settingsOf(spec, { name: "alder" }).sysctls["vm.overcommit_memory"], "1");
  });

  it("move etcd's data only where etcd is on the control planes", () => {
    const all = { etcd_data_dir: "/data/etcd" };
    assert.deepEqual(read({ all }).settings.kubernetes.kubeadm.cluster, { etcd: { local: { dataDir: "/data/etcd" } } });
    const apart = HOSTS.replace("[etcd:children]\nkube_control_plane", "[etcd]\nfir ansible_host=198.51.100.30");
    assertMessages(warnings(all, apart), [/etcd_data_dir: is not honoured where etcd has hosts of its own/]);
  });

  it("find CoreDNS where Kubespray keeps it, unless another layer names the registry", () => {
    const dnsOf = (settings) => specOf(fixture("production/hosts.ini"), settings).kubernetes.kubeadm.cluster.dns;
    assert.deepEqual(dnsOf({}), { imageRepository: "198.51.100.50:5000/coredns" });
    assert.equal(dnsOf({ images: { registry: "r.example.com" } }), undefined);
    assert.equal(dnsOf({ images: { kubernetes: "r.example.com" } }), undefined);
    assert.equal(read({ all: { kube_image_repo: "registry.k8s.io" } }).settings.kubernetes.kubeadm, undefined);
  });

  it("earn no warning, and change nothing, at their defaults or in a part that is not chosen", () => {
    const all = {
      kube_owner: "kube",
      ndots: 2,
      enable_nodelocaldns: "yes",
      event_ttl_duration: "1h0m0s",
      kubelet_logfiles_max_size: "10Mi",
      kube_cert_dir: "{{ kube_config_dir }}/ssl",
      authorization_modes: ["Node", "RBAC"],
      calico_pool_blocksize: 26,
      docker_bin_dir: "/opt/bin",
      macvlan_interface: "eth7",
      metallb_protocol: "bgp",
      kube_oidc_url: "https://login.example.com",
    };
    const spec = specOf(write(HOSTS, filesOf({ all })));
    assert.deepEqual([spec.warnings, spec.readings], [[], undefined]);
  });

  it("earn a line each once they are changed", () => {
    const all = {
      ndots: 5,
      kube_cert_dir: "{{ kube_config_dir }}/tls",
      calico_pool_blocksize: 24,
      registry_enabled: true,
      registry_namespace: "images",
    };
    assertMessages(
      warnings(all),
      Object.keys(all).map((key) => new RegExp(`: ${key}: is not honoured`)),
    );
  });
});

describe("KubeKey's production keys", () => {
  it("are honoured in a Cluster", () => {
    const { kubernetes, containerd, warnings } = specOf(fixture("production/kubekey.yaml"));
    assert.deepEqual([kubernetes.virtualAddress, kubernetes.audit, warnings], ["198.51.100.100", true, []]);
    assert.deepEqual(
      [kubernetes.kubeadm.kubelet, containerd.config],
      [{ podPidsLimit: 4096 }, { root: "/data/containerd" }],
    );
    assert.deepEqual(kubernetes.kubeadm.cluster.etcd.local, {
      dataDir: "/data/etcd",
      extraArgs: { "quota-backend-bytes": "8589934592" },
    });
  });

  it("get a warning for BGP, for backups on the hosts, and for the chosen plugin's settings", () => {
    const text = edited(
      "production/kubekey.yaml",
      ["ARP", "BGP"],
      ["Number: 5", "Number: 9"],
      ["flannel, calico: {ipipMode: Never}", "calico, calico: {defaultIPPOOL: false}"],
    );
    assertMessages(warningsOf(text), [
      /kubevip\.mode: is not honoured/,
      /keepBackupNumber: .*Set backups/,
      /calico\.defaultIPPOOL: is not/,
    ]);
  });

  it("are honoured in v4, where a group becomes a pool", () => {
    const spec = specOf(fixture("production/kubekey-v4.yaml"));
    const { virtualAddress, audit, kubeletArgs, kubeadm } = spec.kubernetes;
    assert.deepEqual(
      [virtualAddress, audit, kubeletArgs, kubeadm.kubelet, spec.warnings],
      ["198.51.100.100", true, { v: "3" }, {}, []],
    );
    assert.deepEqual(maxPodsOf(spec), [undefined, 20, 30]);
    assert.deepEqual([hostOf(spec, "elm").pool, hostOf(spec, "elm").taints], ["gpu", ["gpu=yes:NoSchedule"]]);
  });
});
