// What the third reading of an inventory adds: charts, add-ons, Cilium and the pod network's options.
const assert = require("node:assert/strict");
const path = require("node:path");
const { dump } = require("js-yaml");
const { applySet } = require("../../../config/formats/applications/helm-set");
const { nativeText } = require("../../../config/formats/native");
const { NETWORKS } = require("../../../config/networks");
const { inReading } = require("../../../config/readings");
const { checkFile } = require("../../../config/summary");
const { assertMessages, edited, errorsOf, fixture, fixtureText, specOf, write } = require("./support");

const [KUBESPRAY, KUBEKEY] = ["hosts.ini", "kubekey.yaml"].map((name) => fixture(`applications/${name}`));
const BESIDE = ["addons/values.yaml", "addons/site.yaml", "addons/app/Chart.yaml"];

const kubespray = (vars) =>
  write(fixtureText("applications/hosts.ini"), { "group_vars/all.yml": dump({ kube_version: "1.34.3", ...vars }) });
const kubekey = (...changes) =>
  write(
    edited("applications/kubekey.yaml", ...changes),
    Object.fromEntries(BESIDE.map((name) => [name, fixtureText(`applications/${name}`)])),
  );
const v4 = (vars) => write(edited("production/kubekey-v4.yaml", ["cni: {type: flannel}", vars]));

/** What the file gives under `kubernetes`, with exactly these refusals and warnings. */
function read(file, ...messages) {
  const { settings, refusals, warnings } = checkFile(file);
  assertMessages([...refusals, ...warnings], messages);
  return settings.kubernetes;
}

function imported(file) {
  const folder = path.dirname(write(""));
  return nativeText(checkFile(file).imported, folder, []);
}

const root = (folder) => [{ node: "DEFAULT_PATH_FOR_NON_LISTED_NODES", paths: [folder] }];

describe("Kubespray's add-ons", () => {
  it("are honoured with their options", () => {
    assert.deepEqual(read(KUBESPRAY).addons, {
      metricsServer: { values: { replicas: 2, args: ["--metric-resolution=30s"] } },
      localPath: {
        values: {
          storageClass: { name: "local", reclaimPolicy: "Retain", defaultClass: false },
          nodePathMap: root("/data/claims"),
        },
      },
      loadBalancer: { addresses: ["198.51.100.64-198.51.100.79"] },
    });
  });

  it("are one line each at their defaults, and nothing when they are off", () => {
    const options = { metrics_server_replicas: 1, local_path_provisioner_claim_root: "/opt/local-path-provisioner/" };
    const on = { metrics_server_enabled: "yes", local_path_provisioner_enabled: true };
    assert.deepEqual(read(kubespray({ ...options, ...on })).addons, { metricsServer: true, localPath: true });
    assert.equal(specOf(kubespray({ ...options, metallb_ip_range: ["192.0.2.0/28"] })).readings, undefined);
  });

  it("can be turned off by the stack", () => {
    const { addons } = specOf(KUBESPRAY, { kubernetes: { addons: { loadBalancer: false } } }).kubernetes;
    assert.deepEqual([addons.loadBalancer, addons.metricsServer.values.replicas], [false, 2]);
  });

  it("point to charts where Muster has none", () => {
    read(kubespray({ ingress_nginx_enabled: true }), /ingress_nginx_enabled: is not honoured.*kubernetes\.charts/);
  });

  it("take MetalLB's older keys", () => {
    const file = kubespray({
      metallb_enabled: true,
      metallb_ip_range: ["192.0.2.0/28"],
      metallb_additional_address_pools: { more: { ip_range: ["192.0.2.32/28"], protocol: "layer2" } },
    });
    assert.deepEqual(read(file).addons.loadBalancer.addresses, ["192.0.2.0/28", "192.0.2.32/28"]);
  });

  it("name each range of MetalLB that is left out", () => {
    const address_pools = {
      open: { ip_range: ["192.0.2.0/28", "2001:db8::/120"] },
      kept: { ip_range: ["192.0.2.16/28"], auto_assign: false },
      routed: { ip_range: ["192.0.2.32/28"] },
    };
    const metallb_config = { address_pools, layer2: ["open", "kept"], layer3: { metallb_peers: { a: {} } } };
    const { addons } = read(
      kubespray({ metallb_enabled: true, metallb_config }),
      /layer3: is not honoured.* no BGP/,
      /open\.ip_range\[1\]: .*IPv4/,
      /kept\.ip_range\[0\]: .*auto_assign/,
      /routed\.ip_range\[0\]: .*no BGP/,
    );
    assert.deepEqual(addons.loadBalancer.addresses, ["192.0.2.0/28"]);
  });

  it("announce nothing by ARP that was meant for BGP", () => {
    const on = { metallb_enabled: true, metallb_ip_range: ["192.0.2.0/28"] };
    const bgp = kubespray({ ...on, metallb_protocol: "bgp" });
    assert.equal(read(bgp, /no BGP/, /metallb_enabled: is not honoured without a pool/).addons, undefined);
    const silent = kubespray({ metallb_enabled: true, metallb_speaker_enabled: false });
    assert.equal(read(silent, /without metallb_speaker_enabled/).addons, undefined);
  });
});

describe("Kubespray's pod network", () => {
  it("takes flannel's options, which go if the stack chooses another network", () => {
    assert.deepEqual(read(KUBESPRAY).flannel, { version: "v0.27.4", config: { Backend: { Port: 4789 } } });
    assert.deepEqual(specOf(KUBESPRAY, { kubernetes: { network: "none" } }).kubernetes.flannel, {});
    const direct = { kube_network_plugin: "flannel", flannel_backend_type: "host-gw", flannel_vxlan_port: 1 };
    assert.deepEqual(read(kubespray(direct)).flannel, { backend: "host-gw" });
  });

  const modes = [
    [{}, undefined],
    [{ calico_vxlan_mode: "Always" }, "vxlan"],
    [{ calico_ipip_mode: "Never" }, "vxlan"],
    [{ calico_network_backend: "vxlan" }, "vxlan"],
    [{ calico_vxlan_mode: "CrossSubnet" }, "vxlan-cross-subnet"],
    [{ calico_ipip_mode: "CrossSubnet" }, "ipip-cross-subnet"],
    [{ calico_ipip_mode: "Always", calico_vxlan_mode: "Never", calico_network_backend: "bird" }, undefined],
    [{ calico_vxlan_mode: "Never", calico_network_backend: "bird" }, "none"],
    [{ calico_network_backend: "bird" }, "vxlan", /calico_network_backend: is not honoured/],
    [{ calico_ipip_mode: "Always", calico_vxlan_mode: "Always" }, undefined, /calico_vxlan_mode: .*one tunnel/],
    [{ calico_ipip_mode: "Sometimes" }, undefined, /"Sometimes" is not a mode/],
  ];
  for (const [vars, expected, ...messages] of modes) {
    it(`gives Calico ${expected ?? "Muster's default"} for ${JSON.stringify(vars)}`, () => {
      assert.equal(read(kubespray(vars), ...messages).calico?.encapsulation, expected);
    });
  }

  it("takes Calico's MTU of pods before its general one", () => {
    assert.deepEqual(read(kubespray({ calico_mtu: 1500, calico_veth_mtu: "1440" })).calico, { mtu: 1440 });
  });

  it("gives Cilium's chart the MTU that Kubespray would", () => {
    for (const cilium_tunnel_mode of ["geneve", "disabled"]) {
      const vars = { cilium_tunnel_mode, cilium_mtu: 9000, cilium_extra_values: { debug: { enabled: true } } };
      const { cilium } = read(kubespray({ kube_network_plugin: "cilium", ...vars }));
      const values = NETWORKS.cilium.values(cilium, { podsCidr: "10.0.0.0/16", endpoint: "a:1", nodes: 2 });
      assert.deepEqual(
        [values.MTU, values.debug, cilium.encapsulation],
        [9000, { enabled: true }, cilium_tunnel_mode.replace("disabled", "none")],
      );
    }
  });

  it("drops kube-proxy only where Cilium replaces it", () => {
    const replaces = (vars) => read(kubespray({ kube_network_plugin: "cilium", ...vars })).cilium?.replaceKubeProxy;
    assert.deepEqual(
      [true, "strict", "partial", false].map((word) => replaces({ cilium_kube_proxy_replacement: word })),
      [true, true, undefined, undefined],
    );
    assert.equal(replaces({ kube_proxy_remove: true }), true);
    read(kubespray({ kube_proxy_remove: true }), /kube_proxy_remove: is not honoured/);
  });
});

describe("KubeKey's add-ons", () => {
  const at = (name) => path.relative(".", fixture(`applications/addons/${name}`));

  it("become charts in their order, and manifests, with paths from the file's folder", () => {
    const { charts, manifests } = read(KUBEKEY);
    assert.deepEqual(charts, {
      nfs: {
        chart: "nfs-client",
        repository: "https://charts.example.com/main",
        version: "4.0.11",
        namespace: "storage",
        valuesFiles: [at("values.yaml")],
        values: { storageClass: { defaultClass: true }, nfs: { server: "198.51.100.5" } },
      },
      app: { chart: at("app"), after: ["nfs"] },
    });
    assert.deepEqual(manifests, [at("site.yaml")]);
  });

  const nfs = (settings) => ({ charts: { nfs: settings } });
  const site = { manifests: [at("site.yaml")] };
  const values = nfs({ valuesFiles: [at("values.yaml")] });
  const refused = {
    "no version": ["version: 4.0.11", "", /chart\.version: is missing/, nfs({ version: "1.0.0" })],
    "a range of versions": ["4.0.11", "^4.0", /chart\.version: .*exact version/, nfs({ version: "1.0.0" })],
    "values at a URL": ["addons/values.yaml", "https://example.com/v.yaml", /valuesFile: is a URL/, values],
    "a manifest at a URL": ["addons/site.yaml", "'https://example.com/s.yaml'", /path\[0\]: .*no checksum/, site],
    "a missing manifest": ["addons/site.yaml", "gone.yaml", /path\[0\]: "gone.yaml" does not exist/, site],
    "a missing chart": [
      "path: addons,",
      "path: gone,",
      /chart\.name: "gone\/app" does not exist/,
      { charts: { app: { chart: at("app") } } },
    ],
    "a template": ["site.yaml]", "site.yaml]\n          values: {a: 1}", /path\[0\]: is a template/, site],
    "a broken value": ["=true,", ",", /values\[0\]: is not KEY=VALUE/],
    "a name used twice": ["name: app\n", "name: nfs\n", /addons\[2\]\.name: .*name of its own/],
  };
  for (const [name, [from, to, message, kubernetes]] of Object.entries(refused)) {
    it(`are refused for ${name}, also after an import, but not in an earlier reading`, () => {
      const file = kubekey([from, to]);
      read(file, message);
      assert.ok(errorsOf(imported(file).text).length > 0);
      assert.deepEqual(specOf(file, { inventoryReading: 2 }).kubernetes.charts, {});
      if (kubernetes) specOf(file, { inventoryReading: 3, kubernetes });
    });
  }

  it("do not make a list broken by naming files of another machine", () => {
    read(kubekey(["addons/values.yaml", "/gone/values.yaml"]), /valuesFile: .* does not exist/);
  });

  it("get a warning for scripts, a manifest's namespace, and an item of a file's list", () => {
    const more = "- name: site\n      namespace: web\n      preInstall: [{bash: date}]";
    read(
      kubekey(["- name: site", more], ["nfs.server", "nfs.servers[0]"]),
      /values\[0\]: replaces any such list/,
      /namespace: is not honoured for sources\.yaml/,
      /preInstall: is not honoured/,
    );
  });

  it("are imported with their paths rebased, and without their passwords", () => {
    for (const file of [KUBEKEY, KUBESPRAY])
      assert.deepEqual(specOf(write(imported(file).text)).kubernetes, specOf(file).kubernetes);
    const { text, secrets } = imported(kubekey(["=true,", "=true,db.password=swordfish,db.existingSecretKey=k,"]));
    assert.doesNotMatch(text, /swordfish/);
    assert.deepEqual(secrets, [["kubernetes", "charts", "nfs", "values", "db", "password"]]);
  });
});

describe("Helm's --set", () => {
  const set = (text) => {
    const values = {};
    applySet(values, text);
    return values;
  };

  it("has maps, lists, escapes and Helm's types", () => {
    assert.deepEqual(set(String.raw`a.b=1,a.c={x,2},l[0].k=TRUE,l[1]=null,io\.x/y=p\,q,e=,u=a=b,`), {
      a: { b: 1, c: ["x", 2] },
      l: [{ k: true }, null],
      "io.x/y": "p,q",
      e: "",
      u: "a=b",
    });
    assert.deepEqual(Object.values(set("a=007,b=1.10,c=-3,d=0,e=yes")), ["007", "1.10", -3, 0, "yes"]);
    assert.deepEqual([Object.keys(set("__proto__.a=1")), {}.a], [["__proto__"], undefined]);
  });

  for (const text of ["a", "a=1,b", "=1", "a[x]=1", "a[9]=1", "a={b", "a=1,a.b=2", `${"a.".repeat(40)}a=1`])
    it(`refuses ${text.slice(0, 20)}`, () => assert.throws(() => set(text)));
});

describe("KubeKey's pod network and storage", () => {
  it("are honoured in a Cluster", () => {
    assert.deepEqual(read(KUBEKEY).calico, { encapsulation: "vxlan-cross-subnet", mtu: 1400 });
    const flannel = kubekey(["plugin: calico", "plugin: flannel, flannel: {backendMode: host-gw}"]);
    assert.deepEqual([read(flannel).flannel, read(flannel).calico], [{ backend: "host-gw" }, undefined]);
    const noProxy = ["v1.34.3", "v1.34.3, disableKubeProxy: true"];
    assert.deepEqual(read(kubekey(noProxy, ["plugin: calico", "plugin: cilium"])).cilium, { replaceKubeProxy: true });
    read(kubekey(noProxy), /disableKubeProxy: is not honoured/);
  });

  it("are honoured in v4", () => {
    const cni = 'cni: {type: cilium, cilium_version: 1.19.1, calico_version: v3.31.3, cilium: {values: "MTU: 1400"}}';
    const { network, cilium, addons } = read(v4(`${cni}\n    storage_class: {local: {enabled: true, path: /data}}`));
    assert.deepEqual([network, cilium], ["cilium", { version: "1.19.1", values: { MTU: 1400 } }]);
    assert.deepEqual(addons.localPath.values, {
      storageClass: { name: "openebs-hostpath" },
      nodePathMap: root("/data"),
    });
    assert.equal(read(v4("storage_class: {local: {enabled: false, default: true}}")).addons, undefined);
    read(v4('cni: {type: cilium, cilium: {values: "a: ["}}'), /values: is not one YAML map/);
  });
});

describe("the first two readings", () => {
  const unapplied = [
    [
      KUBESPRAY,
      "flannel_version flannel_vxlan_port local_path_provisioner_claim_root local_path_provisioner_enabled " +
        "local_path_provisioner_is_default_storageclass local_path_provisioner_reclaim_policy " +
        "local_path_provisioner_storage_class metallb_config metallb_enabled metrics_server_enabled " +
        "metrics_server_metric_resolution metrics_server_replicas",
    ],
    [KUBEKEY, "spec.addons spec.network.calico.vethMTU spec.network.calico.vxlanMode"],
  ];
  for (const reading of [1, 2]) {
    it(`get none of this in reading ${reading}, and name its keys`, () => {
      for (const [file, keys] of unapplied) {
        const spec = specOf(file);
        const { charts, addons, manifests, flannel, calico } = inReading(spec, reading).kubernetes;
        assert.deepEqual([charts, addons, manifests, flannel, calico], [{}, {}, [], {}, {}]);
        assert.equal(spec.readings[reading - 1].unapplied.join(" "), keys);
      }
    });

    it(`refuse Cilium in reading ${reading}, until the stack names a network`, () => {
      const file = kubespray({ kube_network_plugin: "cilium" });
      const { settings, refusals } = checkFile(file, { reading });
      assert.equal(settings.kubernetes.network, "none");
      assertMessages(refusals, [/does not install "cilium"\. .* \{manifest: FILE\}, flannel, calico or none\.$/]);
      assert.equal(
        specOf(file, { inventoryReading: reading, kubernetes: { network: "none" } }).kubernetes.network,
        "none",
      );
    });
  }

  it("differ from the third in the networks that a refusal offers", () => {
    read(kubespray({ kube_network_plugin: "weave" }), /"weave".*flannel, calico, cilium or none\.$/);
  });

  it("are each refused for their own values that are not UTF-8", () => {
    const vars = Buffer.from("kube_version: 1.34.3\ncontainerd_snapshotter: caf\xe9\n", "latin1");
    const file = write(fixtureText("applications/hosts.ini"), { "group_vars/all.yml": vars });
    assert.deepEqual(
      [1, 2, 3].map((reading) => checkFile(file, { reading }).refusals.length),
      [0, 1, 1],
    );
  });
});
