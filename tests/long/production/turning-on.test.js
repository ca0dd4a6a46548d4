// The production settings, turned on and off for a running cluster. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const path = require("node:path");
const { eventually, MINUTE, useLab } = require("../../support/lab");
const { LiveCluster } = require("../../support/lab/cluster");
const { manifest, workload } = require("../../support/lab/objects");
const { assertMatches, hasKubeBench, kubeBench, statusOf, storedAs } = require("../../support/lab/production");
const { newAgeKey, startSeaweed } = require("../../support/lab/services");
const { Project } = require("../../support/project");
const { controlPlane, worker } = require("../../support/world");

const TOKENS = "/etc/kubernetes/tokens.csv";

describe("the production settings on a running cluster", function () {
  this.timeout(20 * MINUTE);
  this.bail(true);
  const lab = useLab("test-turning-on");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const hosts = { cp: controlPlane(11), w1: worker(21), w2: worker(22) };
  const kubernetes = { manifests: ["web.yaml"] };
  const list = { hosts, kubernetes };
  const up = async () => (project.write("hosts.yaml", list), (await project.succeed("up")).output);
  const failure = async (verb = "up") => (project.write("hosts.yaml", list), (await project.fail(verb)).output);
  const kubeletOf = (name) => lab.on(name, "systemctl show -P InvocationID kubelet");
  const containerOf = (name) => lab.on("cp", `crictl ps -q --name '^${name}$'`);
  const whoHas = (token) =>
    lab.on("cp", `curl -sk -H 'Authorization: Bearer ${token}' https://127.0.0.1:6443/api/v1/pods`);
  const logsOf = (name) => cluster.kubectl("get", "--raw", `/api/v1/nodes/${name}/proxy/healthz`);
  let bucket;

  before(async function () {
    this.timeout(50 * MINUTE);
    project.write("web.yaml", manifest(workload("Deployment", "web")));
    await project.boot({ hosts });
    bucket = await startSeaweed(project, path.join(project.folder, "bucket"), "backups");
    await project.init();
    await up();
    await cluster.connect();
    await cluster.kubectl("create", "secret", "generic", "db", "--from-literal", "password=swordfish");
  });
  after(() => project.remove());

  it("refuses an address that is in use or elsewhere, a misspelt key of a pool, and a move of data", async () => {
    kubernetes.virtualAddress = "198.51.100.1";
    list.pools = { big: { kubelet: { maxPod: 50 }, kubeletArgs: { "root-dir": "/var/mnt/kubelet" } } };
    hosts.w1.pool = "big";
    const output = await failure("preview");
    assert.match(output, /virtualAddress: 198\.51\.100\.1 is in use/);
    assert.match(output, /pools\.big\.kubelet\.maxPod: .*Did you mean "maxPods"/);
    assert.match(output, /w1 .*kubeletArgs\.root-dir would move its data from \/var\/lib\/kubelet/);
    kubernetes.virtualAddress = "203.0.113.10";
    assert.match(await failure("preview"), /cp .*203\.0\.113\.10 is not on its network/);
    delete kubernetes.virtualAddress;
  });

  it("gives an edit of a pool to that pool alone", async () => {
    await lab.on("w1", "echo owners >/etc/motd");
    const files = { "/etc/motd": { content: "Big\n", owner: "nobody:nogroup", mode: "0640" } };
    list.pools.big = {
      labels: { size: "big" },
      kubelet: { maxPods: 50 },
      sysctls: { "net.core.somaxconn": 999 },
      files,
    };
    const [logins, kubelet] = [await lab.logins(["w2"]), await kubeletOf("cp")];
    assert.match(await up(), /pools\.big\.kubelet\.maxPods: unset → 50[^]*1\. w1: restart the kubelet/);
    assert.deepEqual([await lab.logins(["w2"]), await kubeletOf("cp")], [logins, kubelet]);
    assert.equal((await cluster.list("nodes", "-l", "size=big"))[0].status.capacity.pods, "50");
    assert.equal(
      await lab.on("w1", "stat -c '%a %U' /etc/motd; cat /etc/motd; sysctl -n net.core.somaxconn"),
      "640 nobody\nBig\n999",
    );
    await lab.on("w1", "echo edited >/etc/motd");
    assert.deepEqual((await statusOf(project, "--hosts")).hosts.w1, ["/etc/motd was changed"]);
    delete list.pools.big.files;
    const own = await kubeletOf("w1");
    await up();
    assert.deepEqual([await lab.on("w1", "cat /etc/motd"), await kubeletOf("w1")], ["owners", own]);
  });

  it("mounts a file that a flag names, restarts only its reader for an edit, and puts it back if that fails", async () => {
    kubernetes.kubeadm = { cluster: { apiServer: { extraArgs: { "token-auth-file": TOKENS } } } };
    const give = (content) => (list.files = { [TOKENS]: { content, roles: ["control-plane"] } });
    give("first-token,one,1\n");
    await up();
    assert.match(await whoHas("first-token"), /User \\"one\\"/);
    const others = () => Promise.all([containerOf("etcd"), kubeletOf("cp")]);
    const before = await others();
    give("second-token,two,2\n");
    assert.match(
      await up(),
      /files\["\/etc\/kubernetes\/tokens\.csv"\]: digest .*\n.*1\. cp: restart kube-apiserver\n/,
    );
    assert.match(await whoHas("second-token"), /User \\"two\\"/);
    assert.deepEqual(await others(), before);
    give("one column\n");
    assert.match(await failure(), /kube-apiserver has ended: .*at least 3 columns[^]*Its old settings are back\./);
    assert.match(await whoHas("second-token"), /User \\"two\\"/);
    assert.ok(!project.transcript.includes("second-token"));
    delete list.files;
    assert.match(await failure("preview"), /tokens\.csv.*List it under files/);
    delete kubernetes.kubeadm;
    await up();
    assert.equal(await lab.on("cp", `ls ${TOKENS} 2>/dev/null || true`), "");
  });

  it("is hardened, with its Secrets rewritten, and gets a floating address", async () => {
    assert.deepEqual(await storedAs(lab, "cp"), ["plain"]);
    Object.assign(kubernetes, { hardening: "cis", virtualAddress: "198.51.100.10" });
    project.write("hosts.yaml", list);
    assert.match((await project.succeed("preview")).output, /encrypt the Secrets with the key 1 on cp/);
    await up();
    await cluster.connect();
    assert.deepEqual(await storedAs(lab, "cp"), ["1"]);
    assert.equal(await logsOf("w2"), "ok");
    await assertMatches(project, "--hosts");
    if (hasKubeBench) assert.deepEqual((await kubeBench(lab, "cp", "master,etcd,node")).failed, []);
  });

  it("approves a kubelet's next certificate, and no request for another name", async () => {
    const request = (name, names) => `openssl req -new -newkey rsa:2048 -nodes -keyout /dev/null 2>/dev/null \\
        -subj /O=system:nodes/CN=system:node:w1 -addext subjectAltName=${names} | base64 -w0 |
      sed 's#.*#{apiVersion: certificates.k8s.io/v1, kind: CertificateSigningRequest, metadata: {name: ${name}}, spec: {request: &, signerName: kubernetes.io/kubelet-serving, usages: [digital signature, server auth]}}#; s/^/---\\n/' |
      kubectl --kubeconfig /etc/kubernetes/kubelet.conf create --validate=false -f -`;
    await lab.on("w1", request("wider", "DNS:w1,IP:198.51.100.21,IP:198.51.100.11"));
    await lab.on("w1", request("other", "DNS:w2,IP:198.51.100.22"));
    const serial = () =>
      lab.on("w1", "openssl x509 -noout -serial -in /var/lib/kubelet/pki/kubelet-server-current.pem");
    const before = await serial();
    await lab.on("w1", "rm /var/lib/kubelet/pki/kubelet-server-* && systemctl restart kubelet");
    await eventually(async () => assert.notEqual(await serial(), before));
    assert.equal(await eventually(() => logsOf("w1")), "ok");
    assert.equal(await cluster.kubectl("get", "csr", "wider", "other", "-o", "jsonpath={..conditions}"), "");
  });

  it("writes a short-lived kubeconfig for a person, and merges the administrator's", async () => {
    await project.exec(
      "muster",
      "kubeconfig",
      "--user",
      "dev, one",
      "--group",
      "a+b",
      "--group",
      "c",
      "--for",
      "10m",
      "-o",
      "dev",
    );
    const { userInfo } = JSON.parse(
      await project.exec("kubectl", "--kubeconfig", "dev", "auth", "whoami", "-o", "json"),
    ).status;
    assert.deepEqual([userInfo.username, userInfo.groups.sort()], ["dev, one", ["a+b", "c", "system:authenticated"]]);
    const [{ spec }] = await cluster.list(
      "csr",
      "--field-selector",
      "spec.signerName=kubernetes.io/kube-apiserver-client",
    );
    assert.equal(spec.expirationSeconds, 600);
    await project.exec("env", "KUBECONFIG=dev", "muster", "kubeconfig", "--merge");
    await project.exec("kubectl", "--kubeconfig", "dev", "--context", "muster-test", "get", "secret", "db");
    await assert.rejects(project.exec("kubectl", "--kubeconfig", "dev", "get", "secret", "db"), /Forbidden/);
  });

  it("fails a run whose bucket refuses it, and a status whose backup is overdue", async () => {
    const recipient = newAgeKey(path.join(project.folder, "age.key"));
    list.backups = { schedule: "* * * * *", recipient, s3: { ...bucket.s3, secretKey: "wrong" } };
    assert.match(await failure(), /the backup failed:\s+cp .*cannot use backups at http.*SignatureDoesNotMatch/);
    list.backups.s3 = bucket.s3;
    await up();
    await assertMatches(project);
    await lab.on("cp", "systemctl stop muster-backup; mv /usr/bin/age /root");
    const names = await bucket.names();
    await bucket.request(`/${names[0].replace(/-\d{4}/, "-2020")}`, "-X", "PUT", "--data", "old");
    for (const name of names) await bucket.request(`/${name}`, "-X", "DELETE");
    const { ok, settings } = await statusOf(project);
    assert.deepEqual([ok, settings.backups.text.slice(0, 31)], [false, "overdue: the newest is of 2020-"]);
    delete list.backups;
    await up();
    assert.equal(
      await lab.on(
        "cp",
        "ls /etc/muster /etc/systemd/system /etc/systemd/system/timers* | grep -E 'muster-backup|backup.sh' || true",
      ),
      "",
    );
  });

  it("drains a node for maintenance, lets it be off, and brings it back up to date", async () => {
    const [name] = await cluster.nodesRunning("app=web");
    hosts[name].maintenance = true;
    assert.match(await up(), new RegExp(`Plan: drain, for maintenance, ${name}`));
    await eventually(async () =>
      assert.deepEqual(await cluster.nodesRunning("app=web"), [name === "w1" ? "w2" : "w1"]),
    );
    await lab.run(["off", name]);
    list.files = { "/etc/motd": { content: "New" } };
    hosts[name].kubeletArgs = { v: "1" };
    assert.doesNotMatch(await up(), /warning: w/);
    await eventually(async () => assert.equal(name in (await cluster.readyNodes()), false));
    await assertMatches(project, "--hosts");
    delete hosts[name].maintenance;
    assert.match(await failure("preview"), /Until it is back, keep maintenance: true/);
    await lab.run(["on", name]);
    assert.match(await up(), new RegExp(`end the maintenance of ${name}`));
    assert.match(await lab.on(name, "cat /etc/motd; ps -o args= -C kubelet"), /^New.*--v=1/);
    await assertMatches(project, "--hosts");
  });

  it("stops its reboots at a command that fails, and goes on from there", async () => {
    const boots = (name) => lab.on(name, "journalctl --list-boots -q | grep -c ' 20'").then(Number);
    const all = () => Promise.all(Object.keys(hosts).map(boots));
    const before = await all();
    list.system = { reboot: { id: "1", before: "[[ ! -e /root/broken ]] || { echo 'no such package'; false; }" } };
    await lab.on("w1", "touch /root/broken");
    assert.match(await failure(), /w1 .*system\.reboot\.before failed.*\s+no such package/);
    assert.deepEqual(await all(), before.with(0, before[0] + 1));
    await lab.on("w1", "rm /root/broken");
    assert.match(await up(), /reboot w1, w2/);
    assert.deepEqual(
      await all(),
      before.map((count) => count + 1),
    );
    await assertMatches(project);
  });

  it("keeps its key when the state is lost", async () => {
    const keys = () => lab.on("cp", "cat /etc/kubernetes/pki/muster-encryption.json");
    const before = await keys();
    await project.pulumi("stack", "rm", "--force", "--yes");
    await project.init();
    list.adopt = true;
    await up();
    assert.equal(await keys(), before);
    await assertMatches(project);
  });

  it("decrypts its Secrets and gives up its address when the list drops them", async () => {
    delete kubernetes.hardening;
    delete kubernetes.virtualAddress;
    assert.match(await up(), /decrypt the Secrets on cp/);
    await cluster.connect();
    assert.deepEqual(await storedAs(lab, "cp"), ["plain"]);
    assert.equal(atob(await cluster.kubectl("get", "secret", "db", "-o", "jsonpath={.data.password}")), "swordfish");
    assert.equal(await lab.on("cp", "ls /etc/muster; ip -o address | grep 100.10/ || true"), "api-proxy.cfg");
    assert.equal(await logsOf("w1"), "ok");
    assert.deepEqual((await assertMatches(project, "--hosts")).settings, {});
  });
});
