// The wiring of `Cluster`, under Pulumi's mocks.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { setTimeout: sleep } = require("node:timers/promises");
const { local } = require("@pulumi/command");
const pulumi = require("@pulumi/pulumi");
const { Cluster } = require("../../components");
const { CLUSTER_ID, underMocks } = require("../support/mocks");
const { core, daemonSet, manifest, storage } = require("../support/lab/objects");
const { useScratch } = require("../support/scratch");
const { EXAMPLE, likeTheExample } = require("../support/sixty-hosts");
const { ADMIN_CONF, controlPlane, worker, World } = require("../support/world");

const ssh = { password: "hunter2" };
const HOSTS = { m1: controlPlane(69), n1: worker(71) };
const factLine = (name, value) => `muster-fact ${name} ${btoa(value)}`;

describe("Cluster", () => {
  const write = useScratch();
  let world;
  beforeEach(() => (world = new World()));

  async function declare(args, printed = {}) {
    const stdout = (name) => printed[name] ?? (name === "c-init" ? factLine("admin-conf", ADMIN_CONF) : "");
    let cluster;
    const program = () => (cluster = new Cluster("c", { ssh, ...args }, { surveyWith: world.run })).nodes;
    const { resources, result } = await underMocks(program, { stdout });
    const commands = resources.filter(({ type }) => type === "command:remote:Command");
    return {
      cluster,
      nodes: result,
      resources,
      commands,
      named: (name) => resources.findLast((resource) => resource.name === name),
      running: commands
        .filter(({ inputs }) => /^[^#]/.test(inputs.stdin))
        .map(({ name }) => name)
        .sort(),
      count: (type) => resources.filter((resource) => resource.type === `muster:index:${type}`).length,
    };
  }

  it("keeps the resource names and types that stacks hold in their state", async () => {
    const kubernetes = { manifests: [write("ds.yaml", manifest(daemonSet("agent")))] };
    const { resources } = await declare({ hosts: HOSTS, kubernetes });
    const perHost = (name, role) => [
      `muster:index:Host c-${name}`,
      `command:local:Command c-${name}-leave`,
      `command:remote:Command c-${name}-prepare`,
      `muster:index:${role} c-${name}`,
      `command:remote:Command c-${name}-join`,
    ];
    assert.deepEqual(
      resources.map(({ type, name }) => `${type} ${name}`).sort(),
      [
        "muster:index:Cluster c",
        "muster:index:Protection c-protection",
        "pulumi:index:Stash c-id",
        "muster:index:Teardown c-teardown",
        ...["rollout", "proof", "removal", "teardown-reset", "teardown-guard", "teardown-reach"].map(
          (step) => `command:local:Command c-${step}`,
        ),
        "pulumi:index:Stash c-has-kubernetes",
        "pulumi:index:Stash c-has-swarm",
        "pulumi:index:Stash c-removing-kubernetes",
        "pulumi:index:Stash c-removing-swarm",
        ...perHost("m1", "ControlPlane"),
        ...perHost("n1", "Worker"),
        ...["init", "admit", "roll-call", "replace-data", "delete-data", "check-pods"].map(
          (step) => `command:remote:Command c-${step}`,
        ),
        "pulumi:providers:kubernetes c-kubernetes",
        "kubernetes:apps/v1:DaemonSet c-DaemonSet.apps/agent",
      ].sort(),
    );
  });

  it("makes every command and Stash a dependency of its protection", async () => {
    const { resources, named } = await declare({ hosts: HOSTS, protect: true });
    const spared = named("c-protection").dependsOn;
    for (const { type, name } of resources) assert.ok(type.startsWith("muster:") || spared.includes(name), name);
  });

  it("hands a rollout's scripts their empty values too", async () => {
    await world.up({ hosts: HOSTS });
    const { named } = await declare({ hosts: HOSTS, containerd: { version: "2.3.7" } });
    const calls = JSON.parse(named("c-rollout").inputs.stdin).stages.flatMap(({ jobs }) => jobs.flat());
    const { values } = calls.find(({ title }) => title === "n1: set-up").script;
    assert.deepEqual([values.HOSTS_LINE, values.IMAGE_REPOSITORY], ["", ""]);
  });

  it("upgrades control planes in turn, and then drains maxUnavailable workers at a time", async () => {
    const hosts = { ...HOSTS, m2: controlPlane(2), n2: worker(72), n3: worker(73) };
    await world.up({ hosts, kubernetes: { version: "v1.33.4" } });
    const { named } = await declare({ hosts, kubernetes: { version: "v1.34.3", maxUnavailable: 2 } });
    const drains = ({ atOnce, jobs }) => [
      atOnce,
      ...jobs.flat().flatMap(({ title }) => title.match(/^.*(?=: drain)/) ?? []),
    ];
    assert.deepEqual(JSON.parse(named("c-rollout").inputs.stdin).stages.slice(1).map(drains), [
      // A separate etcd's stage.
      [1],
      [1, "m1", "m2"],
      [2, "n1", "n2", "n3"],
    ]);
  });

  it("orders the steps, with control planes in turn", async () => {
    const kubernetes = {
      manifests: [
        write(
          "ns.yaml",
          manifest(daemonSet("agent"), { apiVersion: "v1", kind: "Namespace", metadata: { name: "x" } }),
        ),
      ],
    };
    const { named } = await declare({ hosts: { ...HOSTS, m2: controlPlane(2), m3: controlPlane(3) }, kubernetes });
    const order = [
      "m1-leave",
      "m1-prepare",
      "init",
      "admit",
      "m1-join",
      "m2-join",
      "n1-join",
      "proof",
      "roll-call",
      "Namespace/x",
      "DaemonSet.apps/agent",
      "check-pods",
    ];
    order
      .slice(1)
      .forEach((name, i) =>
        assert.ok(named(`c-${name}`).dependsOn.includes(`c-${order[i]}`), `${name} after ${order[i]}`),
      );
    assert.ok(named("c-m3-join").dependsOn.includes("c-m2-join"));
    assert.ok(named("c-proof").dependsOn.includes("c-m3-join"));
    assert.ok(!named("c-n1-join").dependsOn.includes("c-m3-join"), "workers join beside the third control plane");
    assert.ok(!named("c-n1-prepare").dependsOn.includes("c-init"), "downloads overlap kubeadm init");
  });

  it("prepares twelve hosts at a time, control planes first, and joins eight", async () => {
    const workers = Array.from({ length: 30 }, (_, i) => [`a${i}`, worker(100 + i)]);
    const steps = { prepare: { now: 0, most: 0 }, join: { now: 0, most: 0 } };
    const started = [];
    const stdout = async (name) => {
      const step = steps[name.split("-").at(-1)];
      if (!step) return factLine("admin-conf", ADMIN_CONF);
      started.push(name);
      step.most = Math.max(step.most, ++step.now);
      await sleep(name === "c-m2-prepare" ? 2000 : 400);
      step.now -= 1;
      return "";
    };
    const hosts = { ...Object.fromEntries(workers), m1: HOSTS.m1, m2: controlPlane(2) };
    await underMocks(() => new Cluster("c", { ssh, hosts }, { surveyWith: world.run }).nodes, { stdout });
    assert.deepEqual([steps.prepare.most, steps.join.most, started.length], [12, 8, 64]);
    assert.ok(started.indexOf("c-m1-prepare") < 12);
  });

  it("gives a host's steps the same dependencies in the run after its join", async () => {
    const ofWorker = ({ named }) => ["prepare", "join"].map((step) => named(`c-n1-${step}`).dependsOn.toSorted());
    const first = ofWorker(await declare({ hosts: HOSTS }));
    await world.up({ hosts: HOSTS });
    assert.deepEqual(ofWorker(await declare({ hosts: { ...HOSTS, a: worker(6) } })), first);
  });

  it("keeps secrets secret", async () => {
    const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "s" }, stringData: { a: "hunter2" } };
    const { cluster, resources } = await declare({
      hosts: HOSTS,
      kubernetes: { manifests: [write("s.yaml", manifest(secret))] },
    });
    for (const { name, inputs, secrets } of resources) {
      const open = Object.entries(inputs).filter(([key]) => !secrets.includes(key));
      assert.doesNotMatch(JSON.stringify(open), /hunter2|S0VZ|[0-9a-f]{6}\.[0-9a-f]{16}/, name);
    }
    assert.equal(await cluster.kubeconfig.isSecret, true);
  });

  it("runs nothing on a cluster that matches the list", async () => {
    await world.up({ hosts: HOSTS });
    const { commands, running } = await declare({ hosts: HOSTS });
    assert.deepEqual(running, []);
    for (const { ignoreChanges } of commands) assert.deepEqual(ignoreChanges, ["create", "stdin", "connection"]);
  });

  it("runs only a new worker's own steps and the cluster's, and no failure of an earlier run comes back", async () => {
    await world.up({ hosts: HOSTS });
    const printed = { "c-n1-join": factLine("failure", "an old fault") };
    const { running, named } = await declare({ hosts: { ...HOSTS, n6: worker(6) } }, printed);
    assert.deepEqual(running, ["c-admit", "c-check-pods", "c-n6-join", "c-n6-prepare", "c-roll-call"]);
    assert.doesNotMatch(named("c-roll-call").inputs.stdin, /an old fault/);
  });

  it("proves the traffic of a new worker alone, and hands its fault to the roll call", async () => {
    await world.up({ hosts: HOSTS });
    const printed = { "c-proof": JSON.stringify({ n6: "no pod can start on it" }) };
    const { named } = await declare({ hosts: { ...HOSTS, n6: worker(6) } }, printed);
    const { nodes, peer } = JSON.parse(named("c-proof").inputs.stdin);
    assert.deepEqual([nodes.map(({ name }) => name), peer], [["n6"], "m1"]);
    assert.match(named("c-roll-call").inputs.stdin, /^FAILED_NAME=.*n6.*\nFAILED_MESSAGE=.*no pod can start/m);
  });

  it("does not join a worker that could not be prepared, and hands the cause to the roll call", async () => {
    const { running, named } = await declare({ hosts: HOSTS }, { "c-n1-prepare": factLine("failure", "no mirror") });
    assert.ok(!running.includes("c-n1-join"));
    assert.match(named("c-roll-call").inputs.stdin, /^FAILED_NAME=.*n1.*\nFAILED_MESSAGE=.*no mirror/m);
  });

  it("replaces only an object that is gone, and follows one that is respelled", async () => {
    const scaler = { apiVersion: "autoscaling/v2", kind: "HorizontalPodAutoscaler", metadata: { name: "h" } };
    const role = {
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "ClusterRole",
      metadata: { name: "r", namespace: "stray" },
    };
    const settings = {
      hosts: HOSTS,
      kubernetes: { manifests: [write("m.yaml", manifest(daemonSet("gone"), scaler, role))] },
    };
    await world.up(settings);
    world.objects = [
      [scaler.apiVersion, scaler.kind, "default", "h", "then@autoscaling/v1@"],
      [role.apiVersion, role.kind, "", "r", `then@${role.apiVersion}@`],
    ];
    const { resources, named } = await declare(settings);
    assert.deepEqual(
      resources
        .filter(({ type, replaceOnChanges }) => type.startsWith("kubernetes:") && replaceOnChanges.length)
        .map(({ name }) => name),
      ["c-DaemonSet.apps/gone"],
    );
    assert.deepEqual(named("c-HorizontalPodAutoscaler.autoscaling/h").aliases, [
      "kubernetes:autoscaling/v1:HorizontalPodAutoscaler c-HorizontalPodAutoscaler.autoscaling/h",
    ]);
    assert.match(named("c-ClusterRole.rbac.authorization.k8s.io/stray/r").aliases.join(), / c-ClusterRole[^/]*\/r$/);
  });

  it("never replaces an object that could not be looked up", async () => {
    const settings = { hosts: HOSTS, kubernetes: { manifests: [write("m.yaml", manifest(daemonSet("agent")))] } };
    await world.up(settings);
    world.hosts.m1["doubt-0"] = "conversion webhook failed";
    assert.deepEqual((await declare(settings)).named("c-DaemonSet.apps/agent").replaceOnChanges, []);
  });

  it("leaves a host with its own login to the state only if that has known it since it was last added", async () => {
    await world.up({ hosts: { ...HOSTS, n2: worker(72, { ssh: { password: "own" } }) }, ssh });
    const contact = JSON.parse(world.roster["contact.kubernetes.n2"]);
    world.roster["contact.kubernetes.n2"] = JSON.stringify({ ...contact, listing: "second" });
    const inState = async (held) => {
      const { named } = await declare({ hosts: HOSTS }, { "c-teardown-reset": held });
      return JSON.parse(named("c-removal").inputs.stdin).resets.map(({ login, inState }) => [login, inState]);
    };
    assert.deepEqual(await inState("kubernetes/n2/first"), [[undefined, false]]);
    assert.deepEqual(await inState("kubernetes/n2/first\nkubernetes/n2/second"), [[undefined, true]]);
  });

  it("gives a step with nothing to do no command, so that creating it dials nobody", async () => {
    await world.up({ hosts: HOSTS });
    world.powerOff("n1");
    const { named } = await declare({ hosts: HOSTS });
    assert.deepEqual(
      ["c-n1-prepare", "c-n1-join"].map((name) => named(name).inputs.create),
      [undefined, undefined],
    );
  });

  it("never lets the engine delete what holds data or was there before, and hides a Secret's copy", async () => {
    const copy = { "kubectl.kubernetes.io/last-applied-configuration": '{"data":{"a":"c2VjcmV0"}}' };
    const secret = { ...core("Secret"), metadata: { name: "s", annotations: copy }, data: { a: "c2VjcmV0" } };
    const objects = [core("Namespace", "shop"), ...storage("shop", "n1"), core("ConfigMap", "theirs"), secret];
    const settings = { hosts: HOSTS, kubernetes: { manifests: [write("data.yaml", manifest(...objects))] } };
    await world.up(settings);
    world.objects = [["v1", "ConfigMap", "default", "theirs", ""]];
    const { resources, named } = await declare(settings);
    assert.deepEqual(
      resources
        .filter(({ retainOnDelete }) => retainOnDelete)
        .map(({ name }) => name)
        .sort(),
      ["c-ConfigMap/theirs", "c-Namespace/shop", "c-PersistentVolume/disk", "c-PersistentVolumeClaim/shop/data"],
    );
    const { inputs, secrets, secretOutputs } = named("c-Secret/s");
    assert.doesNotMatch(JSON.stringify(inputs.metadata), /c2VjcmV0/);
    assert.deepEqual([secrets, secretOutputs], [["data"], ["metadata"]]);
  });

  it("hides an argument that was given as a secret, in a refusal and in a script's errors", async () => {
    const kubernetes = { podsCidr: pulumi.secret("hush-hush") };
    await assert.rejects(
      declare({ hosts: HOSTS, kubernetes }),
      ({ message }) => /podsCidr: "\[secret\]/.test(message) && !/hush/.test(message),
    );
    const { named } = await declare({
      hosts: HOSTS,
      kubernetes: { kubeletArgs: { token: pulumi.secret("sesame-42") } },
    });
    assert.match(named("c-init").inputs.stdin, /SECRETS=\('\\''sesame-42'/);
    assert.doesNotMatch(named("c-roll-call").inputs.stdin, /sesame/);
  });

  it("can reset a node that it adopts only once the roll call has passed", async () => {
    await world.up({ hosts: HOSTS });
    world.hosts.n3 = { traits: "systemd\npackages\nkubelet-conf" };
    world.nodes.n3 = { address: "198.51.100.73" };
    const { named } = await declare({ hosts: { ...HOSTS, n3: worker(73) } });
    assert.deepEqual(named("c-n3-leave").dependsOn, ["c-roll-call", "c-teardown-reset"]);
    assert.ok(named("c-teardown-reset").dependsOn.includes("c-roll-call"));
    assert.doesNotMatch(named("c-admit").inputs.stdin, /contact\.kubernetes\.n3/);
    assert.match(named("c-roll-call").inputs.stdin, /^CLOSING=.*contact\.kubernetes\.n3/m);
  });

  describe("with outputs of other resources", () => {
    const machine = (name) => new local.Command(name, { create: "true" }).stdout;
    /** In a preview, a mock that prints nothing is unknown. */
    const run = (hostsOf, { preview, address, use = (cluster) => cluster.nodes }) => {
      const stdout = (name) => ({ vm: address, "c-init": factLine("admin-conf", ADMIN_CONF) })[name];
      const program = () => {
        const result = use(new Cluster("c", { ssh, hosts: hostsOf(machine("vm")) }, { surveyWith: world.run }));
        return pulumi.output(result.promise().then((value) => pulumi.runtime.waitForRPCs().then(() => value)));
      };
      return underMocks(program, { stdout, preview });
    };
    const withWorker = (address) => ({ ...HOSTS, n6: { address, roles: ["worker"] } });

    it("waits for them, and is deleted before their resources", async () => {
      const { result, resources } = await run(withWorker, { address: "198.51.100.6" });
      assert.equal(result.at(-1).address, "198.51.100.6");
      assert.deepEqual(resources.find(({ name }) => name === "c").dependsOn, ["vm"]);
    });

    it("previews a node whose address is unknown as a new one, and dials nothing for it", async () => {
      await world.up({ hosts: HOSTS });
      world.logins = [];
      const use = (cluster) => pulumi.output(cluster.nodes.isKnown);
      const { messages, result } = await run(withWorker, { preview: true, use });
      assert.match(messages.join(), /Plan: join n6$/);
      assert.deepEqual(world.logins, ["m1"]);
      assert.equal(result, false, "no placeholder shows among the nodes");
    });

    it("keeps its provider known while a new worker's address is not", async () => {
      await world.up({ hosts: HOSTS });
      const { resources } = await run(withWorker, { preview: true, use: (cluster) => cluster.provider.urn });
      const { inputs } = resources.find(({ name }) => name === "c-provider");
      assert.equal(inputs.clusterIdentifier, CLUSTER_ID);
      assert.match(inputs.kubeconfig, /198\.51\.100\.69:6443/);
    });

    it("plans nothing for a live cluster while no control plane's address is known", async () => {
      await world.up({ hosts: HOSTS });
      const { messages, resources } = await run((address) => ({ ...HOSTS, m1: { ...HOSTS.m1, address } }), {
        preview: true,
      });
      assert.match(messages.join(), /No control plane's address is known yet/);
      assert.deepEqual(
        resources.filter(({ name, inputs }) => /-(init|join)$/.test(name) && inputs.stdin),
        [],
      );
    });

    it("says so when another unknown value leaves nothing to preview", async () => {
      const { resources, messages } = await run((disk) => ({ m1: controlPlane(69, { labels: { disk } }) }), {
        preview: true,
      });
      assert.match(messages.join(), /hosts\.m1\.labels\.disk: is not known yet/);
      assert.deepEqual(
        resources.map(({ name }) => name),
        ["vm", "c", "c-id"],
      );
    });

    it("has one provider, which waits for the pod check", async () => {
      const use = (cluster) => (assert.equal(cluster.provider, cluster.provider), cluster.provider.urn);
      const { resources } = await run(withWorker, { address: "198.51.100.6", use });
      const { inputs, secrets, dependsOn } = resources.find(({ name }) => name === "c-provider");
      assert.match(inputs.kubeconfig, /198\.51\.100\.69:6443/);
      assert.equal(inputs.clusterIdentifier, CLUSTER_ID);
      assert.ok(secrets.includes("kubeconfig") && dependsOn.includes("c-check-pods"));
    });
  });

  const kubeKeyFile = () => write("kubekey.yaml", likeTheExample());
  const files = {
    "a KubeKey file of 60 hosts": kubeKeyFile,
    ...(fs.existsSync(EXAMPLE) && { "the 60-host example": () => EXAMPLE }),
  };
  for (const [title, file] of Object.entries(files)) {
    it(`declares 3 control planes and 57 workers for ${title}`, async () => {
      const { HOME } = process.env;
      const key = require("node:crypto").generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;
      process.env.HOME = path.join(write(".ssh/id_rsa", key.export({ type: "pkcs1", format: "pem" })), "../..");
      try {
        const { count, nodes } = await declare({ inventory: file(), kubernetes: { network: "flannel" } });
        assert.deepEqual([count("ControlPlane"), count("Worker"), count("Host"), nodes.length], [3, 57, 60, 60]);
      } finally {
        process.env.HOME = HOME;
      }
    });
  }
});
