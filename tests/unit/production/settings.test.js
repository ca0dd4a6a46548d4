const assert = require("node:assert/strict");
const path = require("node:path");
const { readHostList } = require("../../../config/load");
const { contents } = require("../../../config/named-files");
const { validate } = require("../../../config/schema/validate");
const { settingsOf } = require("../../../config/spec");
const { calendarsOf, isOverdue } = require("../../../plan/kubernetes/production/backups");
const { useScratch } = require("../../support/scratch");
const { controlPlane, etcdHost, worker } = require("../../support/world");

const hosts = { m1: controlPlane(10), n1: worker(21) };
const specOf = (settings) => validate([{ source: "list", settings: { hosts, ...settings } }]);
const flags = (extraArgs, more) => ({ kubeadm: { cluster: { apiServer: { extraArgs, ...more } } } });
const filesOf = (spec, name) => settingsOf(spec, { name }).files.map((file) => [file.path, ...file.readers].join(" "));
const s3 = { endpoint: "https://s3.example.com", bucket: "backups" };
const backups = (more) => ({ backups: { schedule: "0 1 * * *", recipient: `age1${"q".repeat(58)}`, s3, ...more } });

describe("the production settings", () => {
  const write = useScratch();

  const refused = [
    [
      { hosts: { ...hosts, n1: worker(21, { pool: "gpuu" }) }, pools: { gpu: {} } },
      /hosts\.n1\.pool: unknown pool.*"gpu"/,
    ],
    [{ hosts: { ...hosts, e1: etcdHost(30, { maintenance: true }) } }, /e1\.maintenance: is only for/],
    [{ pools: { a: { labels: { "no good": "x" } } } }, /pools\.a\.labels.*not a valid key/],
    [{ pools: { a: { sysctls: { "vm.x": "1\nkernel.y = 2" } } } }, /sysctls.*not one line/],
    [{ pools: { a: { modules: ["-r"] } } }, /not the name of a kernel module/],
    [
      { pools: { a: { kubelet: { maxPods: 9 } } }, kubernetes: { version: "1.24.0" } },
      /pools\.a\.kubelet: needs Kubernetes 1\.25/,
    ],
    ...["motd", "/etc/../x", "/etc/", "/a\nb"].map((name) => [
      { files: { [name]: { content: "" } } },
      /not the path of a file/,
    ]),
    [{ files: { "/etc/kubernetes/pki/ca.key": { content: "" } } }, /is written by Muster/],
    [{ files: { "/a": { content: "", source: "b" } } }, /both source and content/],
    [{ files: { "/a": { content: "", mode: "rw" } } }, /mode: "rw" is not a mode/],
    [{ files: { "/a": { content: "", pools: ["a"] } } }, /pools\[0\]: unknown pool/],
    [{ kubernetes: { virtualAddress: "198.51.100.21" } }, /is the address of n1/],
    [{ kubernetes: { virtualAddress: "10.96.0.5" } }, /lies in kubernetes\.servicesCidr/],
    [{ kubernetes: { encryptSecrets: true, ...flags({ "encryption-provider-config": "/a" }) } }, /clashes/],
    [{ kubernetes: { oidc: { issuerUrl: "http://a", clientId: "b" } } }, /issuerUrl.*https/],
    [{ kubernetes: { audit: { maxAg: 3 } } }, /kubernetes\.audit.*maxAge/],
    ...["daily", "61 * * * *", "0 0 L * *", "0 0 30 2 *"].map((schedule) => [
      backups({ schedule }),
      /schedule: is not a schedule/,
    ]),
    [backups({ recipient: "AGE-SECRET-KEY-1ABC" }), /^(?!.*1ABC).*not an age recipient/],
  ];
  for (const [settings, message] of refused) {
    it(`refuse ${JSON.stringify(settings).slice(-90)}`, () => assert.throws(() => specOf(settings), message));
  }

  describe("that an API server would not start with", () => {
    const textsOf = (kubernetes) =>
      settingsOf(specOf({ kubernetes }), { name: "m1" }).files.map(({ base64 }) => atob(contents(base64)));
    const inFile = (text) => textsOf({ audit: { policy: write("policy.yaml", text) } });
    const POLICY = "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules:\n  - level: Metadata\n";

    it("are refused in a policy's file, by its path", () => {
      assert.deepEqual(inFile(POLICY), [POLICY]);
      assert.throws(() => inFile(""), /policy\.yaml: has no list of rules/);
      assert.throws(() => inFile(POLICY.replace("  -", "\t-")), /policy\.yaml:4: .*Indent with spaces/);
      assert.throws(() => inFile(POLICY.replace("Policy", "policy")), /policy\.yaml: kind must be Policy/);
      assert.throws(() => inFile(`${POLICY}---\n${POLICY}`), /policy\.yaml: has several documents/);
    });

    it("are refused in a policy in the list, by the rule", () => {
      const withRule = (rule) => () => textsOf({ audit: { policy: { rules: [{ level: "None" }, rule] } } });
      assert.throws(withRule({ level: "metadata" }), /audit\.policy: rules\[1\]\.level must be one of None, Metadata/);
      assert.throws(withRule({ level: "None", omitStages: "Panic" }), /rules\[1\]\.omitStages must be a list/);
      assert.throws(withRule({ level: "None", nonResourceURLs: ["/"], namespaces: ["a"] }), /Make two rules/);
    });

    it("are refused in the issuer's CA", () => {
      const oidc = { issuerUrl: "https://a", clientId: "b", caPath: write("ca.der", "0\x82") };
      assert.throws(() => textsOf({ oidc }), /oidc\.caPath: .*ca\.der: holds no certificate in PEM/);
    });
  });

  it("let a host override its pool", () => {
    const pool = {
      labels: { a: "1", b: "1" },
      taints: ["t=1:NoSchedule"],
      kubelet: { x: { a: 1, b: 1 } },
      modules: ["b"],
    };
    const own = { pool: "p", labels: { b: "2" }, taints: ["t=2:NoSchedule"], kubelet: { x: { b: 2 } }, modules: ["a"] };
    const spec = specOf({ hosts: { ...hosts, n1: worker(21, own) }, pools: { p: pool } });
    const [, { labels, taints }] = spec.hosts;
    const { kubelet, modules } = settingsOf(spec, { name: "n1" });
    assert.deepEqual(
      [labels, taints, kubelet, modules],
      [{ a: "1", b: "2" }, ["t=2:NoSchedule"], { x: { a: 1, b: 2 } }, ["a", "b"]],
    );
  });

  it("give a file to its roles and pools, mount it for a flag, and know who reads it", () => {
    const content = "x";
    const spec = specOf({
      hosts: { ...hosts, n1: worker(21, { pool: "p" }) },
      pools: { p: { kubeletArgs: { "image-credential-provider-bin-dir": "/opt/helpers/" } } },
      files: {
        "/etc/tokens": { content, roles: ["control-plane"] },
        "/etc/containerd/conf.d/a.toml": { content },
        "/opt/helpers/ecr": { content, pools: ["p"] },
        "/opt/helpers.txt": { content, pools: ["p"] },
      },
      kubernetes: flags({ "token-auth-file": "/etc/tokens" }),
    });
    assert.deepEqual(filesOf(spec, "m1"), ["/etc/containerd/conf.d/a.toml containerd", "/etc/tokens kube-apiserver"]);
    assert.deepEqual(filesOf(spec, "n1").slice(1), ["/opt/helpers.txt", "/opt/helpers/ecr kubelet"]);
    const [{ hostPath, mountPath, readOnly }] = spec.kubernetes.kubeadm.cluster.apiServer.extraVolumes;
    assert.deepEqual([hostPath, mountPath, readOnly], ["/etc/tokens", "/etc/tokens", true]);
  });

  it("copy a source byte for byte, from beside the list, and name one that is missing or too large", () => {
    const bytes = Buffer.from([0xef, 0xbb, 0xbf, 0, 0xff, 13, 10]);
    write("site/odd", bytes);
    write("site/large", Buffer.alloc(2 ** 20 + 1));
    const files = { "/a": { source: "odd" }, "/b": { source: "large" }, "/c": { source: "absent" }, "/d": {} };
    const [a, b, c, d] = settingsOf(readHostList(write("site/hosts.yaml", JSON.stringify({ hosts, files }))), {
      name: "n1",
    }).files;
    assert.deepEqual(Buffer.from(a.base64, "base64"), bytes);
    assert.throws(() => contents(b.base64), /files\["\/b"\]: is over 1 MiB/);
    assert.throws(() => contents(c.base64), /files\["\/c"\]\.source: cannot read/);
    assert.throws(() => contents(d.base64), /neither source nor content/);
  });

  it("let the list's own flags win over hardening, in either form", () => {
    const own = [
      { name: "profiling", value: "true" },
      { name: "encryption-provider-config", value: "/kms" },
    ];
    for (const given of [own, Object.fromEntries(own.map(({ name, value }) => [name, value]))]) {
      const { kubernetes } = specOf({ kubernetes: { hardening: "cis", ...flags(given) } });
      const { extraArgs } = kubernetes.kubeadm.cluster.apiServer;
      const pairs = Array.isArray(extraArgs) ? extraArgs.map(Object.values) : Object.entries(extraArgs);
      assert.deepEqual(
        pairs.filter(([name]) => /^(prof|encr)/.test(name)),
        own.map(Object.values),
      );
      assert.deepEqual([kubernetes.audit, kubernetes.encryptSecrets, pairs.length], [true, false, 9]);
    }
  });

  it("are all in the example", () => {
    const { kubernetes, backups, system, hosts } = readHostList(
      path.join(__dirname, "../../../examples/production/hosts.yaml"),
    );
    const keys = ["virtualAddress", "encryptSecrets", "audit", "oidc", "hardening"];
    assert.ok([...keys.map((key) => kubernetes[key]), backups, system.reboot].every(Boolean));
    assert.deepEqual([...new Set(hosts.map(({ pool }) => pool))], [undefined, "gpu", "web"]);
  });

  it("give systemd the times that cron would take", () => {
    assert.deepEqual(calendarsOf("17 */6 * * *"), ["*-*-* 0,6,12,18:17:00 UTC"]);
    assert.deepEqual(calendarsOf("0 2 * jan thu,7"), ["Sun,Thu *-1-* 2:0:00 UTC"]);
    assert.deepEqual(calendarsOf("0 2 1 * 1"), ["*-*-1 2:0:00 UTC", "Mon *-*-* 2:0:00 UTC"]);
  });

  it("call a backup overdue an hour after the next was due, or after three were missed", () => {
    const at = (time) => new Date(`2027-01-${time}Z`);
    const overdue = (schedule, now) => isOverdue(schedule, at("01T02:00"), at(now));
    assert.deepEqual([overdue("0 2 * * *", "02T02:59"), overdue("0 2 * * *", "02T03:01")], [false, true]);
    assert.deepEqual([overdue("*/5 * * * *", "01T02:14"), overdue("*/5 * * * *", "01T02:16")], [false, true]);
  });
});
