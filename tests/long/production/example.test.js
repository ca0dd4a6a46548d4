// examples/production/ on lab hosts. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const yaml = require("js-yaml");
const { CHECKOUT, eventually, MINUTE, useLab } = require("../../support/lab");
const { LiveCluster } = require("../../support/lab/cluster");
const { budget, IMAGE, manifest, service, workload } = require("../../support/lab/objects");
const { assertMatches, hasKubeBench, kubeBench, statusOf, storedAs } = require("../../support/lab/production");
const { newAgeKey, startIssuer, startSeaweed } = require("../../support/lab/services");
const { assertClean } = require("../../support/lab/traces");
const { Project } = require("../../support/project");

const EXAMPLE = path.join(CHECKOUT, "examples/production");
const PLANES = ["cp1", "cp2", "cp3"];

describe("the production example", function () {
  this.timeout(30 * MINUTE);
  this.bail(true);
  const lab = useLab("test-production");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const list = yaml.load(fs.readFileSync(`${EXAMPLE}/hosts.yaml`, "utf8"));
  const nodes = Object.keys(list.hosts);
  const up = () => (project.write("hosts.yaml", list), project.succeed("up"));
  const onEach = (names, command) => Promise.all(names.map((name) => lab.on(name, command)));
  const password = async () => atob(await cluster.kubectl("get", "secret", "db", "-o", "jsonpath={.data.password}"));
  let issuer, bucket;

  function shop() {
    const container = {
      name: "web",
      image: IMAGE,
      readinessProbe: { httpGet: { port: 80 }, periodSeconds: 2 },
      lifecycle: { preStop: { sleep: { seconds: 10 } } },
    };
    const apart = { maxSkew: 1, topologyKey: "kubernetes.io/hostname", whenUnsatisfiable: "ScheduleAnyway" };
    const web = workload("Deployment", "web", {
      containers: [container],
      nodeSelector: { pool: "web" },
      topologySpreadConstraints: [{ ...apart, labelSelector: { matchLabels: { app: "web" } } }],
    });
    web.spec.replicas = 2;
    const front = service("web", "web");
    Object.assign(front.spec, { type: "NodePort", ports: [{ port: 80, nodePort: 30080 }] });
    const trainer = workload("Deployment", "trainer", { runtimeClassName: "nvidia" });
    return manifest(web, front, budget(web, { minAvailable: 1 }), trainer);
  }

  async function assertBenchmark() {
    const results = [await kubeBench(lab, "cp2", "master,etcd,node"), await kubeBench(lab, "gpu1", "node")];
    assert.deepEqual(
      results.flatMap(({ failed }) => failed),
      [],
    );
    assert.ok(results[0].passed.length >= 76, `${results[0].passed.length} pass`);
  }

  before(async function () {
    this.timeout(50 * MINUTE);
    fs.cpSync(EXAMPLE, project.folder, { recursive: true });
    await project.boot({ hosts: list.hosts, pools: list.pools });
    const inProject = (name) => path.join(project.folder, name);
    issuer = await startIssuer(project, inProject("issuer"));
    bucket = await startSeaweed(project, inProject("bucket"), list.backups.s3.bucket);
    project.write("shop.yaml", shop());
    list.kubernetes.manifests.push("shop.yaml");
    Object.assign(list.kubernetes.oidc, { issuerUrl: issuer.url, caPath: "issuer/cert.pem" });
    list.backups.recipient = newAgeKey(inProject("age.key"));
    list.backups.s3.endpoint = bucket.s3.endpoint;
    // No GPU is here, so runc stands in for NVIDIA's runtime, which wraps it.
    const content = '#!/bin/sh\ntouch /run/nvidia-ran\nexec runc "$@"\n';
    list.pools.gpu.files = { "/usr/bin/nvidia-container-runtime": { content, mode: "0755" } };
    await lab.on("gpu1", "mkdir -p /var/mnt/data && echo mine >/var/mnt/data/owners");
    await project.init();
    for (const key of ["accessKey", "secretKey"])
      await project.pulumi("config", "set", "--secret", "--path", `muster:backups.s3.${key}`, bucket.s3[key]);
  });
  after(() => project.remove());

  it("is built by one run, and has a backup in the bucket", async () => {
    await up();
    await cluster.connect();
    assert.match((await project.outputs()).kubeconfig, /server: https:\/\/198\.51\.100\.10:6443/);
    await cluster.kubectl("create", "secret", "generic", "db", "--from-literal", "password=swordfish");
    assert.deepEqual(await storedAs(lab, "cp3"), ["2027"]);
    assert.match((await bucket.names()).join(), /^production\/muster-\d{8}T\d{6}Z-\w{8}\.tar\.gz\.age/);
    const { settings } = await assertMatches(project, "--hosts");
    assert.equal(Object.keys(settings).length, 6);
    assert.deepEqual((await project.succeed("preview")).changes, []);
    const [, key] = /"secret":"([^"]+)/.exec(await lab.on("cp1", "cat /etc/kubernetes/pki/muster-encryption.json"));
    const shown =
      project.transcript +
      (await project.pulumi("stack", "export")) +
      JSON.stringify(await cluster.list("configmaps", "-A"));
    for (const secret of [key, bucket.s3.secretKey]) assert.ok(!shown.includes(secret));
  });

  it("gives each pool its own settings, runtime and disks", async () => {
    const capacities = (await cluster.list("nodes")).map(
      ({ metadata, status }) => `${metadata.name} ${status.capacity.pods}`,
    );
    assert.deepEqual(capacities, ["cp1 110", "cp2 110", "cp3 110", "gpu1 110", "web1 80", "web2 60"]);
    assert.deepEqual(await onEach(["web1", "gpu1"], "sysctl -n net.core.somaxconn"), ["8192", "4096"]);
    assert.deepEqual(await cluster.nodesRunning("app=trainer"), ["gpu1"]);
    await lab.on(
      "gpu1",
      "ls /run/nvidia-ran /var/mnt/data/kubelet/pods/* /var/mnt/data/containerd/io.containerd.content*",
    );
    assert.equal(await lab.on("cp1", "ls /var/mnt/etcd/data; ls /var/lib/etcd 2>/dev/null || true"), "member");
  });

  it("takes the issuer's token for what its group may do, and has that in the audit log", async () => {
    const { kubeconfig } = await project.outputs();
    const as = (claims, ...args) => {
      const config = yaml.load(kubeconfig);
      config.users[0].user = { token: issuer.tokenFor({ aud: "kubernetes", email: "ops@example.com", ...claims }) };
      project.write("signed-in", config);
      return project.exec("kubectl", "--kubeconfig", "signed-in", "get", ...args);
    };
    await eventually(async () => assert.match(await as({ groups: ["platform"] }, "pods"), /trainer/));
    await assert.rejects(as({ groups: ["system:masters"] }, "secrets"), /User "ops@example.com" cannot list/);
    await assert.rejects(as({ aud: "other" }, "pods"), /must be logged in/);
    const lines = await onEach(PLANES, "grep ops@example.com /var/log/kubernetes/audit/audit.log || true");
    assert.match(lines.join(), /"resource":"secrets".*"code":403/);
  });

  it("fails no check of kube-bench", async function () {
    if (!hasKubeBench) this.skip();
    await assertBenchmark();
  });

  it("keeps kubectl, refresh and up working while the holder of its address is off", async () => {
    const [holder] = (await statusOf(project)).settings["kubernetes.virtualAddress"].text.split(" ");
    const others = PLANES.filter((name) => name !== holder);
    await lab.run(["off", holder]);
    const began = Date.now();
    const ask =
      "until kubectl --kubeconfig kubeconfig --request-timeout 2s get secret db 2>/dev/null; do sleep 0.2; done";
    await project.exec("timeout", "120", "sh", "-c", ask);
    console.log(`      kubectl had its answer after ${Math.round((Date.now() - began) / 100) / 10} s`);
    await project.succeed("refresh");
    assert.match((await up()).output, new RegExp(`warning: ${holder} .*stays a member`));
    await lab.run(["on", holder]);
    const { settings } = await eventually(() => assertMatches(project), 300);
    assert.ok(others.includes(settings["kubernetes.virtualAddress"].text.split(" ")[0]));
  });

  it("reboots every node, while a Service answers and etcd has its quorum", async () => {
    const boots = () => onEach(nodes, "cat /proc/sys/kernel/random/boot_id");
    const before = await boots();
    // As a load balancer would, it tries the next node if one does not answer.
    const request = ["31", "11", "12"].map((octet) => `curl -sfm 3 198.51.100.${octet}:30080`).join(" || ");
    const loop = `for i in $(seq 9000); do [ ! -e stop ] || break; { ${request}; } >/dev/null && echo ok || date +"lost at %T"; sleep 0.3; done`;
    const answers = project.exec("sh", "-c", loop);
    list.system.reboot = { id: "2027-02", before: "echo once >>/root/before-reboot" };
    const { output } = await up().finally(() => project.write("stop", ""));
    assert.match(output, /Plan: reboot cp1, cp2, cp3, gpu1, web1, web2/);
    assert.deepEqual(new Set((await answers).split("\n")), new Set(["ok"]));
    assert.ok((await boots()).every((boot) => !before.includes(boot)));
    assert.deepEqual(
      await onEach(nodes, "cat /root/before-reboot"),
      nodes.map(() => "once"),
    );
    const ends = (name) =>
      lab.on(
        name,
        "journalctl -b -1 -n1 -o short-unix -q | cut -d. -f1; systemctl show -P ActiveEnterTimestamp --timestamp=unix kubelet | tr -d @",
      );
    const times = (await Promise.all(PLANES.map(ends))).join("\n").split("\n").map(Number);
    assert.deepEqual(times, times.toSorted(), "each control plane is back before the next goes down");
    await eventually(() => assertMatches(project, "--hosts"));
  });

  it("rotates the key of its Secrets, also after a run that was killed, and backs up on its schedule", async () => {
    list.kubernetes.encryptSecrets = { keyId: "2028" };
    Object.assign(list.backups, { schedule: "* * * * *", keep: 2 });
    project.write("hosts.yaml", list);
    const writesWithNewKey =
      'grep -q \'providers":.{"secretbox":{"keys":.{"name":"2028\' /etc/kubernetes/pki/muster-encryption.json';
    await project.killUp(() => lab.on("cp1", writesWithNewKey));
    assert.equal((await statusOf(project)).ok, false);
    assert.match((await up()).output, /encrypt the Secrets with the key 2028 on cp1, cp2, cp3/);
    assert.deepEqual(await storedAs(lab, "cp2"), ["2028"]);
    assert.deepEqual(await onEach(PLANES, "grep -c 2027 /etc/kubernetes/pki/muster-encryption.json || true"), [
      "0",
      "0",
      "0",
    ]);
    await cluster.kubectl("create", "secret", "generic", "late", "--from-literal", "word=kept");
    const earlier = await bucket.names();
    await eventually(async () => {
      const names = await bucket.names();
      assert.equal(names.filter((name) => !earlier.includes(name)).length, 2);
      assert.equal(names.length, 2);
    }, 300);
  });

  it("loses every control plane, and comes back from the bucket with its Secrets readable", async () => {
    await lab.run(["wipe", ...PLANES]);
    list.backups.schedule = "17 */6 * * *";
    project.write("hosts.yaml", list);
    const restore = (...flags) => project.exec("muster", "restore", "latest", "--bucket", ...flags);
    await assert.rejects(restore(), /is encrypted\. Give --identity/);
    await restore("--identity", "age.key");
    await up();
    await cluster.connect();
    assert.equal(await password(), "swordfish");
    await cluster.kubectl("get", "secret", "late");
    assert.deepEqual(await storedAs(lab, "cp3"), ["2028"]);
    await eventually(() => assertMatches(project, "--hosts"));
    await cluster.assertPodsTalk("app=web", ...Array(2).fill((await cluster.nodesRunning("app=web"))[0]), "web");
    if (hasKubeBench) await assertBenchmark();
  });

  it("leaves nothing of all that after a destroy, and spares what else is on a data disk", async () => {
    await project.succeed("destroy");
    for (const name of nodes) await assertClean(lab, name);
    const left =
      "pgrep -l keepalived; ip -o address | grep 100.10/; id etcd 2>/dev/null; ls -A /var/mnt/etcd/data; true";
    assert.deepEqual(await onEach(PLANES, left), ["", "", ""]);
    assert.equal(
      await lab.on(
        "gpu1",
        "find /var/mnt/data/kubelet -type f; ls /usr/bin/nvidia* 2>/dev/null; cat /var/mnt/data/owners",
      ),
      "mine",
    );
  });
});
