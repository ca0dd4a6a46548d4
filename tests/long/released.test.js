// Today's code takes over what each release built. Each test goes on from where the one before it ended.
const assert = require("node:assert/strict");
const { host, LiveSwarm, WEB } = require("../lab/swarm-support");
const { LiveCluster } = require("../support/lab/cluster");
const { eventually, MINUTE, useLab } = require("../support/lab");
const { daemonSet, manifest, ON_CONTROL_PLANES, service } = require("../support/lab/objects");
const { ReleasedProject } = require("../support/lab/releases");
const { assertClean } = require("../support/lab/traces");
const { controlPlane, worker } = require("../support/world");

/** Add each release, and remove none. `version` is the Kubernetes that it builds from a list that names none. */
const RELEASES = [{ commit: "900f96c", version: "v1.34.3" }];

const SWARM = { s1: host(20, "etcd", "manager", "node"), s2: host(21, "node") };
const HOSTS = { cp: controlPlane(10), w1: worker(11, { labels: { disk: "ssd" } }), w2: worker(12), ...SWARM };
const PODS = "app=web";

const listOf = (...nodes) => ({ ...Object.fromEntries(nodes.map((name) => [name, HOSTS[name]])), ...SWARM });

// A login starts and stops user@.service.
const SERVICES = `systemctl list-units --type=service --state=running --plain --no-legend | awk '$1 !~ /^user@/ { print $1 }' |
  while read -r unit; do echo "service $unit $(systemctl show --value -p InvocationID "$unit")"; done`;
const CRI = `crictl pods --quiet --state ready | sed 's/^/pod /'; crictl ps --quiet | sed 's/^/container /'`;
const DOCKER = `docker ps --quiet | xargs docker inspect -f 'container {{.Name}} {{.Id}} {{.State.StartedAt}}'`;

for (const { commit, version } of RELEASES) {
  describe(`what the release ${commit} built`, function () {
    this.timeout(10 * MINUTE);
    this.bail(true);
    const lab = useLab(`test-released-${commit}`);
    const projects = [];
    let project, cluster, swarm;

    function use(next) {
      projects.push(next);
      [project, cluster, swarm] = [next, new LiveCluster(next), new LiveSwarm(next)];
    }
    const list = (...nodes) => swarm.list(listOf(...nodes), {}, { kubernetes: { manifests: ["web.yaml"] } });
    const boot = (...nodes) => project.boot({ hosts: listOf(...nodes), kubernetes: { version } });
    const resources = async () => JSON.parse(await project.pulumi("stack", "export")).deployment.resources ?? [];

    async function up() {
      const result = await swarm.up();
      await cluster.connect();
      return result;
    }

    async function buildWithRelease(stack) {
      use(new ReleasedProject(lab, commit, stack));
      await boot("cp", "w1");
      project.write("web.yaml", manifest(daemonSet("web", ON_CONTROL_PLANES), service("web", "web")));
      list("cp", "w1");
      await project.init();
      await up();
      await assertNodes("cp", "w1");
      await swarm.assertHealthy();
    }

    /** Exactly these are nodes. All are Ready, and they and the control plane run the release's version. */
    async function assertNodes(...names) {
      assert.deepEqual(
        await cluster.readyNodes(),
        Object.fromEntries(names.map((name) => [name, HOSTS[name].address])),
      );
      assert.deepEqual(
        (await cluster.list("nodes")).map(({ metadata, status }) => [metadata.name, status.nodeInfo.kubeletVersion]),
        names.map((name) => [name, version]),
      );
      assert.equal(JSON.parse(await cluster.kubectl("get", "--raw", "/version")).gitVersion, version);
    }

    /** A line for each service, pod and container that runs on these hosts. A restart changes its line. */
    async function running(...names) {
      const linesOf = async (name) => {
        const text = await lab.on(name, "bash -eo pipefail", `${SERVICES}\n${SWARM[name] ? DOCKER : CRI}`);
        for (const unit of SWARM[name] ? ["docker"] : ["kubelet", "containerd", "muster-api-proxy"]) {
          assert.match(text, new RegExp(`^service ${unit}\\.service [0-9a-f]{32}$`, "m"));
        }
        assert.match(text, SWARM[name] ? /^container \/muster-swarm-join /m : /^pod \w+$[^]*^container \w+$/m);
        return [name, text.split("\n").sort()];
      };
      return Object.fromEntries(await Promise.all(names.map(linesOf)));
    }

    /** Runs `action`, and checks that all that ran on these hosts before it still runs, with no restart. */
    async function restartingNothing(names, action) {
      const before = await running(...names);
      await action();
      const after = await running(...names);
      const ended = names.flatMap((name) =>
        before[name].filter((line) => !after[name].includes(line)).map((line) => `${name}: ${line}`),
      );
      assert.deepEqual(ended, []);
    }

    async function assertDestroyCleans(...nodes) {
      await project.succeed("destroy");
      assert.deepEqual(await resources(), []);
      for (const name of nodes) await assertClean(lab, name);
      for (const name of Object.keys(SWARM)) {
        await swarm.assertReset(name);
        assert.deepEqual(await swarm.ports(name), [], `${name} still listens`);
      }
    }

    after(() => projects.forEach((each) => each.remove()));

    describe("and today's code carries on", () => {
      before(async function () {
        // The first run builds the lab.
        this.timeout(60 * MINUTE);
        await buildWithRelease("carried");
        await swarm.docker("pull", WEB);
        await swarm.docker("run", "--detach", "--name=owners", WEB);
        await cluster.kubectl("rollout", "status", "--namespace=kube-system", "deployment/coredns");
        await cluster.assertPodsTalk(PODS, "cp", "w1", "web");
        await cluster.kubectl("create", "configmap", "before-backup");
        await project.muster("backup", "-o", "backup.json");
        await cluster.kubectl("create", "configmap", "after-backup");
        use(await project.handOver("hosts.yaml", "web.yaml", "backup.json"));
        list("cp", "w1");
      });

      it("changes no node or object on up, restarts nothing, keeps the version, and matches the list", () =>
        restartingNothing(["cp", "w1", "s1", "s2"], async () => {
          const before = await resources();
          const { changes } = await up();
          const acting = [...before, ...(await resources())]
            .filter(({ type }) => /^(command|kubernetes):/.test(type))
            .map(({ urn }) => urn.split("::").at(-1));
          for (const name of ["cluster-w1-join", "cluster-swarm-join-s2", "cluster-DaemonSet.apps/web"]) {
            assert.ok(acting.includes(name), name);
          }
          // These note how to reach each host and what is applied, or are new and have nothing to run.
          const notes =
            /^update cluster-(.*leave.*|(swarm-)?roll-call|check-pods)$|^create cluster-(swarm-)?(teardown-\w+|proof|removal|\w+-data)$/;
          assert.deepEqual(
            changes.filter((change) => acting.includes(change.split(" ")[1]) && !notes.test(change)),
            [],
          );
          assert.deepEqual((await project.succeed("preview")).changes, []);
          await assertNodes("cp", "w1");
          await swarm.assertHealthy();
          const status = JSON.parse(await project.exec("muster", "status", "--json"));
          assert.deepEqual([status.ok, status.swarm.ok], [true, true]);
        }));

      it("takes a new worker at the running version", async () => {
        await boot("cp", "w1", "w2");
        list("cp", "w1", "w2");
        await restartingNothing(["cp", "w1", "s1", "s2"], up);
        await assertNodes("cp", "w1", "w2");
        await cluster.assertPodsTalk(PODS, "w2", "w1", "web");
        await cluster.assertPodsTalk(PODS, "w1", "w2", "web");
      });

      it("loses the worker that the release joined, and resets it", async () => {
        list("cp", "w2");
        await restartingNothing(["cp", "w2", "s1", "s2"], up);
        await assertNodes("cp", "w2");
        await assertClean(lab, "w1");
        await cluster.assertPodsTalk(PODS, "w2", "cp", "web");
      });

      it("is restored from the release's backup after its control plane is wiped", async () => {
        const authority = () => lab.on("cp", "cat /etc/kubernetes/pki/ca.crt");
        const before = await authority();
        await lab.run(["wipe", "cp"]);
        await project.exec("muster", "restore", "backup.json");
        await up();
        assert.equal(await authority(), before);
        assert.deepEqual(
          (await cluster.list("configmaps")).map(({ metadata }) => metadata.name).filter((name) => /backup/.test(name)),
          ["before-backup"],
        );
        await eventually(() => assertNodes("cp", "w2"));
        await cluster.assertPodsTalk(PODS, "w2", "cp", "web");
      });

      it("leaves the hosts clean on destroy", () => assertDestroyCleans("cp", "w2"));
    });

    describe("and today's code has never run on", () => {
      before(async function () {
        this.timeout(60 * MINUTE);
        await lab.run(["down"]);
        await buildWithRelease("destroyed");
        use(await project.handOver("hosts.yaml", "web.yaml"));
      });

      it("leaves the hosts clean when destroy is the first command", () => assertDestroyCleans("cp", "w1"));
    });
  });
}
