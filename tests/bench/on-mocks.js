// The part of the benchmark with no hosts: the real engine and program, against an SSH server that runs nothing.
// It runs inside `muster lab exec`, and prints its figures as JSON.
const assert = require("node:assert/strict");
const { text } = require("node:stream/consumers");
const { CLUSTER_ID } = require("../support/mocks");
const { Project } = require("../support/project");
const { Sshd } = require("../support/sshd");
const { ADMIN_CONF, World } = require("../support/world");
const { Stopwatch, UP } = require("./stopwatch");

/** Answers the survey as its World would, and every other script with success. */
class MockHosts extends Sshd {
  world = new World();
  clusterId = CLUSTER_ID;

  authenticate(context) {
    context.accept();
  }

  async answer(stream) {
    const script = await text(stream.iterator({ destroyOnReturn: false }));
    const [, name] = /^HOST='(\S+)/.exec(script) ?? [];
    const [, ADDRESS] = /^ADDRESS='\\''([\d.]+)/m.exec(script) ?? [];
    const facts = script.includes("being surveyed")
      ? await this.world.run({ name }, { file: "probe.sh", values: { ADDRESS, IS_PRIMARY: name === "m0" } })
      : name === "m0" && { "admin-conf": ADMIN_CONF };
    for (const [fact, value = ""] of Object.entries(facts)) {
      stream.write(`\nmuster-fact ${fact} ${btoa(value.replaceAll(CLUSTER_ID, this.clusterId))}\n`);
    }
    stream.write(this.lastLine);
    stream.exit(0);
    stream.end();
  }
}

function listOf(count, { port, password }) {
  const entry = (_, i) => {
    const end = `${1 + Math.floor(i / 250)}.${1 + (i % 250)}`;
    const roles = [i < 3 ? "control-plane" : "worker"];
    return [`${i < 3 ? "m" : "n"}${i}`, { address: `127.0.${end}`, internalAddress: `172.16.${end}`, roles }];
  };
  const hosts = Object.fromEntries(Array.from({ length: count }, entry));
  return { hosts, ssh: { port, password }, kubernetes: { podsCidr: "10.240.0.0/12" } };
}

async function measure(count) {
  // The lab's network has no route out, and each host is an address of its loopback.
  const server = await new MockHosts({ password: "bench" }).listen("0.0.0.0");
  const project = new Project();
  const watch = new Stopwatch();
  // Mock hosts have no use for the lab's mirror and registry.
  delete process.env.MUSTER_DEFAULTS;
  const pulumi = async (...args) => (await watch.time(project.folder, ["pulumi", "--non-interactive", ...args])).output;
  try {
    project.write("hosts.yaml", listOf(count, server));
    await pulumi("stack", "init", project.stack);
    await pulumi("config", "set", "muster:inventory", "hosts.yaml");
    const create = await watch.time(project.folder, UP, { PULUMI_SKIP_CHECKPOINTS: "true" });
    const state = await pulumi("stack", "export");
    server.clusterId = JSON.parse(state).deployment.resources.find(({ urn }) =>
      urn.endsWith("::cluster-id"),
    ).outputs.output;
    await server.world.up(listOf(count, server));
    const preview = await watch.preview(project.folder);
    project.write("hosts.yaml", listOf(count + 1, server));
    const add = await watch.time(project.folder, UP);
    assert.match(add.output, new RegExp(`Plan: join n${count}\\s`));
    await pulumi("stack", "rm", "--force", "--yes");
    const mebibytes = Math.max(create.mebibytes, preview.mebibytes, add.mebibytes);
    const stateMebibytes = Math.round((state.length / 2 ** 20) * 10) / 10;
    return { count, create: create.seconds, preview: preview.seconds, add: add.seconds, mebibytes, stateMebibytes };
  } finally {
    server.close();
    project.remove();
  }
}

(async () => {
  const count = Number(process.argv[2]);
  console.log(JSON.stringify({ small: await measure(count), large: await measure(10 * count) }));
})();
