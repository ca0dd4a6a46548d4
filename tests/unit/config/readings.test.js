// A cluster keeps the reading of its inventory that it was built with.
const assert = require("node:assert/strict");
const { inReading } = require("../../../config/readings");
const { digest } = require("../../../plan/digest");
const { configDigest, runtimeDigest, setupDigest } = require("../../../plan/kubernetes/nodes/digests");
const { fixedSettings } = require("../../../plan/kubernetes/settings");
const { ADMIN_CONF, World } = require("../../support/world");
const { assertMessages, edited, fixture, problemsOf, specOf, write } = require("./support");

/** What commit 79946e1 made of each fixture. They must never change. */
const FIRST_READING = {
  "hosts.ini": "226aae9407429c6b",
  "kubekey.yaml": "9bd9a29b70590f82",
  "kubekey-v4.yaml": "40f9825ecf6052f2",
};
const inventory = fixture("production/hosts.ini");
const kubespray = (vars) =>
  write(edited("production/hosts.ini"), { "group_vars/all.yml": `kube_version: 1.34.3\n${vars}` });

/** As release 900f96c leaves it: the roster has no reading, and no values of settings. */
async function builtEarlier(file) {
  const world = new World();
  await world.up({ inventory: file, inventoryReading: 1 });
  for (const key of Object.keys(world.roster)) if (/^(reading$|values\.)/.test(key)) delete world.roster[key];
  return world;
}

const refusalsOf = (planning) =>
  planning.then(
    () => assert.fail("nothing was refused"),
    (error) => error.problems ?? Promise.reject(error),
  );
const updated = ({ nodes }) =>
  nodes.filter(({ action, rollingUpdate }) => action !== "keep" || rollingUpdate).map(({ host }) => host.name);

describe("the first reading", () => {
  for (const [name, expected] of Object.entries(FIRST_READING)) {
    it(`of ${name} is that of earlier releases`, () => {
      const spec = inReading(specOf(fixture(`production/${name}`)), 1);
      const digests = (host) => [setupDigest, runtimeDigest, configDigest].map((of) => of(spec, host));
      assert.equal(
        digest(spec.hosts.map((host) => [host.name, host.labels, host.taints, ...digests(host), fixedSettings(spec)])),
        expected,
      );
    });
  }

  it("has the host keys that were pinned after the list was read", () => {
    const spec = specOf(inventory);
    const hosts = spec.hosts.map((host) => ({ ...host, ssh: { ...host.ssh, hostKey: host.name } }));
    assert.deepEqual(
      inReading({ ...spec, hosts }, 1).hosts.map(({ ssh }) => ssh.hostKey),
      ["alder", "birch", "cedar", "elm"],
    );
  });
});

describe("a new cluster", () => {
  it("gets the latest reading, records it, and keeps it", async () => {
    const world = new World();
    const { spec, warnings } = await world.up({ inventory: fixture("production/kubekey.yaml") });
    assert.deepEqual([spec.kubernetes.audit, world.roster.reading, warnings], [true, "3", []]);
    assert.deepEqual(updated(await world.plan({ inventory: fixture("production/kubekey.yaml") })), []);
  });
});

describe("a cluster of an earlier release", () => {
  it("changes nothing, logs in to no worker, and names the keys that are left out", async () => {
    const world = await builtEarlier(inventory);
    const planned = await world.plan({ inventory });
    assert.deepEqual([updated(planned), planned.encryption, world.logins], [[], undefined, ["alder"]]);
    assertMessages(planned.warnings, [/keeps reading 1 .* pulumi config set muster:inventoryReading 3$/]);
    assert.equal(
      /did: (.*)\. To/.exec(planned.warnings[0])[1],
      "additional_sysctl, audit_log_maxage, containerd_additional_runtimes, kube_encrypt_secret_data, kube_image_repo, " +
        "kube_oidc_auth, kube_oidc_client_id, kube_oidc_groups_claim, kube_oidc_url, kube_vip_address, kubelet_custom_flags, " +
        "kubelet_logfiles_max_nr, kubelet_max_pods, kubernetes_audit",
    );
  });

  it("has no warning if the readings come to the same", async () => {
    const file = kubespray("node_labels: {site: a}\nkubelet_max_pods: 50\n");
    const planned = await (await builtEarlier(file)).plan({ inventory: file });
    assert.deepEqual([updated(planned), planned.warnings], [[], []]);
  });

  it("takes the latest reading once the setting says so, and keeps it without the setting", async () => {
    const file = kubespray("kubernetes_audit: true\n");
    const world = await builtEarlier(file);
    const optedIn = await world.up({ inventory: file, inventoryReading: 3 });
    assert.deepEqual([updated(optedIn), optedIn.warnings], [["alder"], []]);
    assert.deepEqual(updated(await world.plan({ inventory: file })), []);
  });

  it("is not refused for a value that only the latest reading has", async () => {
    const file = kubespray("kube_oidc_auth: true\nkube_oidc_client_id: k\nkube_oidc_url: http://login.example.com\n");
    const fault = [/all\.yml:4: kube_oidc_url: .* not an issuer's URL/];
    assert.deepEqual(updated(await (await builtEarlier(file)).plan({ inventory: file })), []);
    assertMessages(await refusalsOf(new World().plan({ inventory: file })), fault);
    assertMessages(
      problemsOf(() => specOf(file, { inventoryReading: 3 })),
      fault,
    );
  });

  it("is refused a pool that only the latest reading has", async () => {
    const settings = { inventory, hosts: { birch: { pool: "gpu" } } };
    assert.ok(
      (await refusalsOf((await builtEarlier(inventory)).plan(settings))).some((each) =>
        /unknown pool "gpu"/.test(each),
      ),
    );
    assert.equal((await new World().plan(settings)).spec.hosts[1].pool, "gpu");
  });

  it("cannot opt in to other folders for its data", async () => {
    const file = fixture("production/kubekey.yaml");
    const world = await builtEarlier(file);
    for (const facts of Object.values(world.hosts)) facts.folders = "\n\n/var/lib/etcd";
    assertMessages(await refusalsOf(world.plan({ inventory: file, inventoryReading: 3 })), [
      /^alder .*root would move its data from \/var\/lib\/containerd to \/data\/containerd/,
      /^alder .*dataDir would move its data from \/var\/lib\/etcd to \/data\/etcd/,
      /^birch .*root would move its data/,
    ]);
  });

  it("cannot opt in to another endpoint, and is told how to keep its own", async () => {
    const address = "198.51.100.100";
    const file = kubespray(
      `kube_vip_enabled: true\nkube_vip_controlplane_enabled: true\nkube_vip_address: ${address}\nloadbalancer_apiserver: {address: ${address}}\n`,
    );
    const world = await builtEarlier(file);
    const settings = { inventory: file, inventoryReading: 3 };
    assert.match(
      (await refusalsOf(world.plan(settings))).at(-1),
      /Set kubernetes\.endpoint to 198\.51\.100\.100:6443 in the stack's config/,
    );
    const { spec } = await world.plan({ ...settings, kubernetes: { endpoint: `${address}:6443` } });
    assert.equal(spec.kubernetes.virtualAddress, address);
  });

  it("is refused if its reading is newer than this release's", async () => {
    const world = await builtEarlier(inventory);
    world.roster.reading = "9";
    assert.ok((await refusalsOf(world.plan({ inventory }))).some((each) => /has reading 9.*Upgrade Muster/.test(each)));
  });
});

describe("a cluster that another tool built", () => {
  it("is adopted in the first reading, and stays in it", async () => {
    const world = new World();
    const settings = { inventory: fixture("production/kubekey.yaml"), adopt: true };
    const traits = "systemd\npackages\nkubelet-conf";
    world.hosts = { alder: { traits, "admin-conf": ADMIN_CONF }, birch: { traits } };
    world.nodes = {
      alder: { address: "198.51.100.10", labels: { "node-role.kubernetes.io/control-plane": "" } },
      birch: { address: "198.51.100.11" },
    };
    world.kubeadm = { kubernetesVersion: "v1.34.3", controlPlaneEndpoint: "198.51.100.100:6443" };
    for (const { spec, warnings } of [await world.up(settings), await world.plan(settings)]) {
      assert.deepEqual(
        [spec.kubernetes.virtualAddress, spec.kubernetes.audit, spec.containerd.config],
        [undefined, undefined, {}],
      );
      assertMessages(
        warnings.filter((each) => /reading/.test(each)),
        [/spec\.controlPlaneEndpoint\.address, .* inventoryReading: 3/],
      );
    }
  });
});
