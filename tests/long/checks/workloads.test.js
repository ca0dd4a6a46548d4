// Listed objects that must work before a run succeeds. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { LiveCluster } = require("../../support/lab/cluster");
const { MINUTE, useLab } = require("../../support/lab");
const { core, IMAGE, manifest, service, workload } = require("../../support/lab/objects");
const { Project } = require("../../support/project");
const { controlPlane, worker } = require("../../support/world");

const HOSTS = { cp: controlPlane(10, { roles: ["control-plane", "worker"] }), w1: worker(11) };
const ON_CP = { nodeSelector: { "kubernetes.io/hostname": "cp" } };
const running = (script) => ({
  ...ON_CP,
  containers: [{ name: "main", image: IMAGE, command: ["/bin/sh", "-c", script] }],
});

const job = (name, script, more) => ({
  apiVersion: "batch/v1",
  kind: "Job",
  metadata: { name },
  spec: { backoffLimit: 0, ...more, template: { spec: { restartPolicy: "Never", ...running(script) } } },
});

const OWN_DNS = core("Service", "own-dns", "kube-system", {
  spec: { clusterIP: "10.96.0.53", selector: { "k8s-app": "kube-dns" }, ports: [{ port: 53, protocol: "UDP" }] },
});

const PONDS = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "ponds.example.com" },
  spec: {
    group: "example.com",
    scope: "Namespaced",
    names: { kind: "Pond", plural: "ponds" },
    versions: [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
  },
};
const POND = { apiVersion: "example.com/v1", kind: "Pond", metadata: { name: "first" } };

const WEBHOOK_SERVER = `
const answer = ({ request: { uid } }) => ({ apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", response: { uid, allowed: true } });
const [key, cert] = ["hook.key", "hook.crt"].map((file) => fs.readFileSync(file));
https.createServer({ key, cert }, async (request, reply) =>
  reply.setHeader("content-type", "application/json").end(JSON.stringify(answer(await require("stream/consumers").json(request)))),
).listen(8443, "198.51.100.1");`;

describe("the workloads of a cluster", function () {
  this.timeout(10 * MINUTE);
  this.bail(true);
  const lab = useLab("test-workloads");
  const project = new Project(lab);
  const cluster = new LiveCluster(project);
  const briefly = { timeouts: { ready: 20 } };

  function list(objects, more) {
    project.write("objects.yaml", manifest(OWN_DNS, ...objects));
    project.write("hosts.yaml", {
      hosts: HOSTS,
      kubernetes: {
        manifests: ["objects.yaml"],
        kubeadm: { kubelet: { clusterDNS: [OWN_DNS.spec.clusterIP] } },
        ...more,
      },
    });
  }
  const up = async (...args) => (list(...args), (await project.succeed("up")).output);
  const failure = async (...args) => (list(...args), (await project.fail("up")).output);
  const assertNoChange = async () => {
    const { changes, output } = await project.succeed("preview", "--diff");
    assert.deepEqual(changes, [], output);
  };
  const status = async () =>
    JSON.parse((await lab.muster(["lab", "exec", "--", "muster", "status", "--json"], { cwd: project.folder })).stdout);

  before(async function () {
    this.timeout(50 * MINUTE);
    await project.boot({ hosts: HOSTS });
    await project.init();
  });
  after(() => project.remove());

  it("has them working when its first run ends, though its pods' DNS is among them", async () => {
    await up([workload("Deployment", "web"), workload("StatefulSet", "store"), job("fill", "sleep 5")]);
    await cluster.connect();
    assert.deepEqual(
      (await cluster.list("deployments,statefulsets,jobs")).map(
        ({ status }) => status.readyReplicas ?? status.succeeded,
      ),
      [1, 1, 1],
    );
    await assertNoChange();
  });

  it("names pod and reason for those that do not work, in each run until the wait is off", async () => {
    const objects = [
      workload("Deployment", "crashing", running("echo no database; exit 3")),
      workload("StatefulSet", "imageless", { containers: [{ name: "web", image: "registry.lab/no/such:1" }] }),
    ];
    const output = await failure(objects, briefly);
    assert.match(
      output,
      /Deployment default\/crashing made no progress.*pod default\/crashing-.*its log says: no database/,
    );
    assert.match(output, /StatefulSet default\/imageless .*pod default\/imageless-0 .*(ErrImagePull|ImagePullBackOff)/);
    assert.match(await failure(objects, { timeouts: { ready: 1 } }), /Deployment default\/crashing/);
    await up(objects, { checks: { workloads: false } });
    assert.match((await status()).failing.join(), /Deployment\.apps\/crashing has 0 of 1 pods Ready/);
  });

  it("waits for an edit in the run that applies it, though an earlier one left it out", async () => {
    await up([workload("Deployment", "late", ON_CP)]);
    list([workload("Deployment", "late", running("echo bad edit; exit 3"))], briefly);
    await project.succeed("up", "--exclude", "**Deployment.apps/late");
    assert.match((await project.fail("up")).output, /Deployment default\/late made no progress.*bad edit/);
  });

  it("applies a Deployment again that someone has rolled back", async () => {
    const edit = (word) => [workload("Deployment", "undone", running(`: ${word}; exec /web-server`))];
    await up(edit("first"));
    await up(edit("second"));
    await cluster.kubectl("rollout", "undo", "deployment/undone");
    await up(edit("second"));
    assert.match((await cluster.list("deployments"))[0].spec.template.spec.containers[0].command.join(), /second/);
    await assertNoChange();
  });

  it("fails for a Job that fails, also if that deletes itself", async () => {
    const output = await failure([job("doomed", "echo wrong schema; exit 1")]);
    assert.match(output, /Job default\/doomed has failed: .*its log says: wrong schema/);
    const gone = await failure([job("fleeting", "exit 1", { ttlSecondsAfterFinished: 0 })]);
    assert.match(gone, /Job default\/fleeting has failed/);
  });

  it("runs a Job that deletes itself once, even after a refresh, and again when it is edited", async () => {
    const once = (script) => [job("once", script, { ttlSecondsAfterFinished: 0 })];
    const pods = async () =>
      (await cluster.list("events", "--field-selector", "involvedObject.name=once,reason=SuccessfulCreate")).length;
    await up(once("true"));
    await cluster.kubectl("wait", "job/once", "--for", "delete");
    await assertNoChange();
    assert.deepEqual((await status()).missingObjects, []);
    await project.succeed("up", "--refresh");
    assert.equal(await pods(), 1);
    await up(once("true again"));
    assert.equal(await pods(), 2);
  });

  it("refuses a misspelt field, in the preview too", async () => {
    const web = workload("Deployment", "typo", { containers: [{ name: "web", image: IMAGE, resource: {} }] });
    list([web, { ...service("typo", "typo"), sepc: {} }]);
    for (const verb of ["preview", "up"]) {
      const { output } = await project.fail(verb);
      assert.match(output, /Deployment\.apps\/typo: apps\/v1 has no field .*containers.*resource\b/);
      assert.match(output, /Service\/typo: v1 has no field sepc/);
    }
    assert.equal(await cluster.kubectl("get", "deployment/typo", "service/typo", "--ignore-not-found"), "");
  });

  it("shows no change for what generators and kubectl wrote", async () => {
    project.write("generated.yaml", fs.readFileSync(path.join(__dirname, "../../fixtures/generated.yaml"), "utf8"));
    await up([], { manifests: ["objects.yaml", "generated.yaml"] });
    await assertNoChange();
  });

  it("waits for a webhook that is still starting, and names one that never does", async () => {
    const names = ["-subj", "/CN=hook", "-addext", "subjectAltName=IP:198.51.100.1"];
    await project.exec(
      "openssl",
      "req",
      "-x509",
      "-nodes",
      "-newkey",
      "rsa:2048",
      ...names,
      "-keyout",
      "hook.key",
      "-out",
      "hook.crt",
    );
    const caBundle = fs.readFileSync(path.join(project.folder, "hook.crt"), "base64");
    const webhook = {
      name: "ponds.example.com",
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      clientConfig: { url: "https://198.51.100.1:8443/", caBundle },
      rules: [{ apiGroups: ["example.com"], apiVersions: ["v1"], operations: ["CREATE"], resources: ["ponds"] }],
    };
    const guard = {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingWebhookConfiguration",
      metadata: { name: "ponds" },
      webhooks: [webhook],
    };
    const more = { manifests: ["objects.yaml", "generated.yaml"] };
    assert.match(
      await failure([POND, guard, PONDS], { ...more, timeouts: { ready: 5 } }),
      /Pond\.example\.com\/first: cannot be applied after 5 s: failed calling webhook "ponds\.example\.com".*connection refused/,
    );
    list([POND, guard, PONDS], more);
    await project.succeed("preview");
    let server;
    const start = () => project.exec("sh", "-c", 'setsid node -e "$0" >hook.log 2>&1 </dev/null &', WEBHOOK_SERVER);
    const onOutput = (output) =>
      /waiting up to 300 s, since failed calling webhook/.test(output) && (server ??= start());
    const { code, output } = await project.attempt("up", ["--diff"], { onOutput });
    await server;
    assert.deepEqual([code, !!server], [0, true], output);
    assert.equal((await cluster.list("ponds")).length, 1);
  });

  it("is not held by a dead node", async () => {
    await lab.run(["off", "w1"]);
    const objects = [workload("StatefulSet", "stranded", { nodeName: "w1" }), workload("Deployment", "fine", ON_CP)];
    const allowDataLoss = [
      "Namespace/made",
      ...["wells", "ponds"].map((name) => `CustomResourceDefinition.apiextensions.k8s.io/${name}.example.com`),
    ];
    const output = await up(objects, { allowDataLoss });
    assert.match(
      output,
      /warning: StatefulSet default\/stranded is not waited for, since these nodes are not Ready: w1/,
    );
    assert.deepEqual(await cluster.nodesRunning("app=fine"), ["cp"]);
  });
});
