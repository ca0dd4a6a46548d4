// Settings take effect, or the run says why not. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { LiveCluster } = require("../../support/lab/cluster");
const { eventually, MINUTE, useLab } = require("../../support/lab");
const { Project } = require("../../support/project");
const { controlPlane, worker } = require("../../support/world");

const HOSTS = { cp1: controlPlane(10), cp2: controlPlane(11), w1: worker(12) };
const POLICY = "/etc/kubernetes/audit/policy.yaml";
const SCHEDULER = "/etc/kubernetes/manifests/kube-scheduler.yaml";
const AUDIT = {
  extraArgs: { "audit-policy-file": POLICY, "audit-log-path": "-" },
  extraVolumes: [{ name: "audit", hostPath: "/etc/kubernetes/audit", mountPath: "/etc/kubernetes/audit" }],
};

describe("the settings of a cluster", function () {
  this.timeout(10 * MINUTE);
  this.bail(true);
  const lab = useLab("test-settings");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const list = (kubeadm, system = {}) => project.write("hosts.yaml", { hosts: HOSTS, kubernetes: { kubeadm }, system });
  const output = async (result) => (await result).output;
  const status = (...flags) => lab.muster(["lab", "exec", "--", "muster", "status", ...flags], { cwd: project.folder });
  const record = (name) => cluster.kubectl("-n", "kube-system", "get", "configmap", name, "-o", "jsonpath={.data}");
  /** The process IDs of these programs, on both control planes. */
  const processes = (...names) =>
    Promise.all(["cp1", "cp2"].map((host) => lab.on(host, names.map((name) => `pgrep -x ${name}`).join(" && "))));
  const kubelet = { podPidsLimit: 4096 };

  before(async function () {
    this.timeout(50 * MINUTE);
    await project.boot({ hosts: HOSTS });
    await project.init();
  });
  after(() => project.remove());

  it("names an unknown key before it builds", async () => {
    list({ cluster: { apiServer: { extraArg: {} } }, kubeProxy: { mdoe: "iptables" } });
    const text = await output(project.fail("up"));
    assert.match(text, /kubernetes\.kubeadm\.cluster\.apiServer\.extraArg: .* no such key\. Did you mean "extraArgs"/);
    assert.match(text, /kubernetes\.kubeadm\.kubeProxy\.mdoe: .*Did you mean "mode"/);
    assert.equal(await lab.on("cp1", "ls /etc/kubernetes/pki 2>/dev/null || true"), "");
    list({});
    await project.succeed("up");
    await cluster.connect();
  });

  it("refuses in the preview an unknown key, a missing file and one that the pod cannot see", async () => {
    await lab.on("cp1", `mkdir /etc/kubernetes/audit && echo nonsense >${POLICY}`);
    list({
      kubelet: { podPidLimit: 4096 },
      cluster: { apiServer: AUDIT, scheduler: { extraArgs: { config: POLICY } } },
    });
    const text = await output(project.fail("preview"));
    assert.match(text, /3 problems/);
    assert.match(text, /kubeadm\.kubelet\.podPidLimit: .*Did you mean "podPidsLimit"/);
    assert.match(text, /cp2 \(.*has no \/etc\/kubernetes\/audit\/policy\.yaml, which .*audit-policy-file names/);
    assert.match(text, /scheduler\.extraArgs\.config: its pod cannot see/);
  });

  it("restarts only the kubelets for a kubelet's setting, as its plan says, and shows as a run in progress", async () => {
    const before = await processes("etcd", "kube-apiserver");
    list({ kubelet });
    assert.match((await status()).stdout, /The cluster differs from the list/);
    const up = project.succeed("up");
    await eventually(() => lab.on("cp1", "test -f /run/muster.running"));
    const during = await status("--unless-running");
    assert.deepEqual([during.code, /A pulumi up is in progress/.test(during.stdout)], [0, true], during.output);
    const text = await output(up);
    assert.match(text, /kubernetes\.kubeadm\.kubelet\.podPidsLimit: unset → 4096/);
    assert.match(text, /1\. cp1, cp2, one at a time: restart the kubelet\s+2\. w1: restart the kubelet/);
    assert.deepEqual(await processes("etcd", "kube-apiserver"), before);
    assert.match(await cluster.kubectl("get", "--raw", "/api/v1/nodes/w1/proxy/configz"), /"podPidsLimit":4096/);
    const { ok, runInProgress } = JSON.parse((await status("--json")).stdout);
    assert.deepEqual([ok, runInProgress], [true, false]);
  });

  it("puts the old settings back when an API server does not start", async () => {
    await lab.on("cp2", `mkdir /etc/kubernetes/audit && echo nonsense >${POLICY}`);
    list({ kubelet, cluster: { apiServer: AUDIT } });
    assert.match(
      await output(project.fail("up")),
      /cp1 \(.*kube-apiserver has ended: .*policy[^]*Its old settings are back\./,
    );
    assert.doesNotMatch(await lab.on("cp1", "pgrep -a kube-apiserver"), /audit/);
    assert.doesNotMatch(await record("kubeadm-config"), /audit/);
  });

  it("restarts only the API servers once their file is right", async () => {
    const policy = JSON.stringify({ apiVersion: "audit.k8s.io/v1", kind: "Policy", rules: [{ level: "None" }] });
    for (const host of ["cp1", "cp2"]) await lab.on(host, `cat >${POLICY}`, policy);
    const kubeletOf = () => lab.on("cp2", "pgrep -x kubelet");
    const before = [await processes("etcd"), await kubeletOf()];
    assert.match(await output(project.succeed("up")), /2\. cp2: restart kube-apiserver\s/);
    assert.deepEqual([await processes("etcd"), await kubeletOf()], before);
    assert.match(await lab.on("cp2", "pgrep -a kube-apiserver"), /--audit-policy-file/);
    assert.match(await record("kubeadm-config"), /audit-policy-file/);
    assert.equal(await lab.on("cp2", "find /etc/kubernetes -name 'kubeadm-backup-etcd*'"), "");
  });

  it("puts them back in the cluster's record too when a kubelet does not start", async () => {
    list({ kubelet: { ...kubelet, evictionHard: { "no.such": "1" } }, cluster: { apiServer: AUDIT } });
    assert.match(
      await output(project.fail("up")),
      /cp1 \(.*kubelet does not start: .*no\.such[^]*Its old settings are back\./,
    );
    assert.equal(await lab.on("cp1", "systemctl is-active kubelet"), "active");
    assert.doesNotMatch(await record("kubelet-config"), /no\.such/);
    list({ kubelet, cluster: { apiServer: AUDIT } });
    await project.succeed("up");
  });

  it("finds with --hosts what someone changed on a worker, and repairs it only if asked", async () => {
    const changes = [
      "systemctl disable kubelet",
      "sysctl -w net.bridge.bridge-nf-call-ip6tables=0",
      "echo >>/etc/modules-load.d/muster.conf",
      "echo 'maxPods: 9' >>/var/lib/kubelet/config.yaml",
    ];
    await lab.on("w1", changes.join(" && "));
    await lab.on("cp2", `echo '# a note' >>${SCHEDULER}`);
    const logins = await lab.logins(["w1"]);
    assert.deepEqual((await project.succeed("up")).changes, []);
    assert.deepEqual(await lab.logins(["w1"]), logins);
    const { code, stdout } = await status("--hosts", "--json");
    const w1 = [
      "/etc/modules-load.d/muster.conf was changed",
      "/var/lib/kubelet/config.yaml was changed",
      "kubelet.service is disabled",
      "net.bridge.bridge-nf-call-ip6tables is 0, not 1",
    ];
    assert.deepEqual([code, JSON.parse(stdout).hosts], [1, { cp1: [], cp2: [`${SCHEDULER} was changed`], w1 }]);
    list({ kubelet, cluster: { apiServer: AUDIT } }, { repair: true });
    assert.match(await output(project.succeed("up")), /Repair w1: kubelet\.service is disabled/);
    const after = await status("--hosts");
    assert.equal(after.code, 0, after.output);
    assert.deepEqual((await project.succeed("preview")).changes, []);
  });
});
