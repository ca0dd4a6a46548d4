// What a plan says of changed settings, and which it refuses.
const assert = require("node:assert/strict");
const { controlPlaneFiles } = require("../../../config/control-plane-files");
const { rememberPossibleSecret } = require("../../../config/secrets");
const { detailsOf } = require("../../../plan/kubernetes/details");
const { keyChecks } = require("../../../plan/kubernetes/settings/keys");
const { askKubeadm } = require("../../../survey/kubernetes/kubeadm-check");
const { controlPlane, worker, World } = require("../../support/world");

const HOSTS = { m1: controlPlane(10), m2: controlPlane(11), n1: worker(12), n2: worker(13) };
const list = (kubernetes, more) => ({ hosts: HOSTS, kubernetes: { version: "v1.34.3", ...kubernetes }, ...more });
const apiServer = (extraArgs, more) => ({ kubeadm: { cluster: { apiServer: { extraArgs, ...more } } } });

describe("the plan for new settings", () => {
  let world;
  const details = async (...args) => detailsOf(await world.plan(list(...args)));
  beforeEach(async () => {
    world = new World();
    await world.up(list(apiServer({ "event-ttl": "1h" })));
  });

  it("shows old and new values, and restarts only what they concern", async () => {
    assert.deepEqual(await details(apiServer({ "event-ttl": "2h" })), [
      "kubernetes.kubeadm.cluster.apiServer.extraArgs.event-ttl: 1h → 2h",
      "1. m1, m2, one at a time: restart kube-apiserver",
    ]);
    assert.deepEqual(
      await details({ ...apiServer({ "event-ttl": "1h" }), kubeletArgs: { v: "2" }, maxUnavailable: 2 }),
      [
        "kubernetes.kubeletArgs.v: unset → 2",
        "1. m1, m2, one at a time: restart the kubelet",
        "2. n1, n2, 2 at a time: restart the kubelet",
      ],
    );
    const names = await details({ ...apiServer({ "event-ttl": "1h" }), certificateNames: ["api.example"] });
    assert.equal(names.at(-1), "1. m1, m2, one at a time: restart nothing");
  });

  it("shows the order of an upgrade", async () => {
    await (world = new World()).up(list({ version: "v1.33.4" }));
    assert.deepEqual(await details({}), [
      "kubernetes.version: v1.33.4 → v1.34.3",
      "1. m1, m2, one at a time: restart the control plane; drain; restart the kubelet",
      "2. n1, n2, one at a time: drain; restart the kubelet",
    ]);
  });

  it("shows that a secret changes, and neither shows nor records it", async () => {
    const withLogin = (password) => [
      apiServer({ "event-ttl": "1h" }),
      { registries: { "r.example": { username: "puller", password } } },
    ];
    await world.up(list(...withLogin("first-word")));
    const lines = await details(...withLogin("second-word"));
    assert.equal(lines[0], 'registries["r.example"].password: [secret] → [secret]');
    assert.match(lines[1], /restart containerd$/);
    assert.doesNotMatch(JSON.stringify([lines, world.roster]), /first-word|second-word/);
  });

  it("hides what may be a secret of the stack's config, and a flag that is named like one", async () => {
    rememberPossibleSecret("from-the-stack");
    const extraArgs = [
      { name: "some-token", value: "by-its-name" },
      { name: "hint", value: "from-the-stack" },
    ];
    const lines = detailsOf(await world.up(list(apiServer(extraArgs))));
    assert.equal(lines.filter((line) => line.endsWith("unset → [secret]")).length, 2);
    assert.doesNotMatch(JSON.stringify([lines, world.roster]), /from-the-stack|by-its-name/);
  });

  it("counts an empty value as a change", async () => {
    const { kubeadm } = apiServer({ "event-ttl": "1h" });
    const lines = await details({ kubeadm: { ...kubeadm, kubelet: { evictionHard: {} } } });
    assert.equal(lines[0], "kubernetes.kubeadm.kubelet.evictionHard: unset → {}");
    assert.match(lines[1], /restart the kubelet$/);
  });

  it("announces every restart that may come when the roster has no old values", async () => {
    for (const key of Object.keys(world.roster)) if (key.startsWith("values.")) delete world.roster[key];
    const [note, order] = await details(apiServer({ "event-ttl": "2h" }));
    assert.match(note, /has not recorded/);
    assert.match(order, /restart those of etcd, kube-apiserver, .* that change; restart the kubelet/);
  });

  it("forgets the values that no node has any more", async () => {
    for (const ttl of ["2h", "3h", "4h"]) await world.up(list(apiServer({ "event-ttl": ttl })));
    assert.deepEqual(JSON.stringify(world.roster).match(/\b\dh\b/g), ["3h", "4h"]);
  });

  it("refuses a missing file for a change, and only warns of it otherwise", async () => {
    const named = apiServer({ "oidc-ca-file": "/etc/kubernetes/pki/oidc.crt" });
    const lose = () => (world.hosts.m2["missing-paths"] = "/etc/kubernetes/pki/oidc.crt");
    lose();
    await assert.rejects(world.plan(list(named)), /^MusterError: m2 .*has no \/etc\/kubernetes\/pki\/oidc\.crt/);
    delete world.hosts.m2["missing-paths"];
    await world.up(list(named));
    lose();
    assert.match((await world.plan(list(named))).warnings.join(), /m2 .*has no /);
  });

  it("finds a flag's file through the pod's mounts, and passes over those that kubeadm makes", () => {
    const extraArgs = [
      { name: "audit-policy-file", value: "/audit/policy.yaml" },
      { name: "tls-sni-cert-key", value: "/audit/a.crt,/audit/a.key:one.example,two.example" },
      { name: "audit-log-path", value: "/audit/log" },
      { name: "encryption-provider-config", value: "/auditor/keys.yaml" },
      { name: "kubelet-certificate-authority", value: "/etc/kubernetes/pki/ca.crt" },
    ];
    const extraVolumes = [{ hostPath: "/srv/audit", mountPath: "/audit", pathType: "Directory" }];
    assert.deepEqual(
      controlPlaneFiles({ apiServer: { extraArgs, extraVolumes } }).map(({ path, onHost }) => [path, onHost]),
      [
        ["/audit/policy.yaml", "/srv/audit/policy.yaml"],
        ["/audit/a.crt", "/srv/audit/a.crt"],
        ["/audit/a.key", "/srv/audit/a.key"],
        ["/auditor/keys.yaml", undefined],
        ["/srv/audit", "/srv/audit"],
      ],
    );
  });

  for (const [style, unknown] of Object.entries({
    old: 'W0101 strict.go:55] error unmarshaling configuration schema.GroupVersionKind{Group:"kubelet.config.k8s.io", Version:"v1beta1", Kind:"KubeletConfiguration"}: error unmarshaling JSON: while decoding JSON: json: unknown field "enabeld"',
    new: 'W0101 initconfiguration.go:332] error unmarshaling configuration schema.GroupVersionKind{Group:"kubelet.config.k8s.io", Version:"v1beta1", Kind:"KubeletConfiguration"}: strict decoding error: unknown field "authentication.anonymous.enabeld"',
  })) {
    it(`refuses an unknown key that a run adds, and warns of one that it had, from kubeadm's ${style} words`, async () => {
      const settings = list({ kubeadm: { kubelet: { authentication: { anonymous: { enabeld: true } } } } });
      const check = await askKubeadm({}, "", async () => ({ unknown, fields: "enabled\nwebhook" }));
      const fault = `kubernetes.kubeadm.kubelet.authentication.anonymous.enabeld: Kubernetes v1.34.3 has no such key. Did you mean "enabled"?`;
      const added = await world.up(settings);
      assert.deepEqual(keyChecks(added.spec, added.nodes, check), { refusals: [fault], warnings: [] });
      const kept = await world.plan(settings);
      assert.deepEqual(keyChecks(kept.spec, kept.nodes, check), { refusals: [], warnings: [fault] });
    });
  }
});
