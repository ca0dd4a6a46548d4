// A stack whose hosts are all played by one SSH server that runs nothing. It needs `muster lab exec`.
const { text } = require("node:stream/consumers");
const { contactKey } = require("../../survey/kubernetes/roster");
const { CLUSTER_ID } = require("../support/mocks");
const { Project } = require("../support/project");
const { Sshd } = require("../support/sshd");
const { ADMIN_CONF, World } = require("../support/world");
const { Stopwatch } = require("./stopwatch");

/** Answers the survey as its World would, and every other script with success. */
class MockHosts extends Sshd {
  world = new World();
  clusterId = CLUSTER_ID;

  authenticate(context) {
    context.accept();
  }

  /** Becomes what a run of this list has left. The cluster's id, the host keys and the runs' ids are in its state. */
  async follow(list, state) {
    const { resources } = JSON.parse(state).deployment;
    const { stdin } = resources.find(({ urn }) => urn.endsWith("::cluster-teardown-reset")).inputs;
    const { clusterId, hosts } = JSON.parse(JSON.parse(stdin.plaintext));
    this.clusterId = clusterId;
    await this.world.up(list);
    const { roster } = this.world;
    for (const { name, part, route, listing } of hosts) {
      const key = contactKey(part, name);
      roster[key] = JSON.stringify({ ...JSON.parse(roster[key]), ...route, listing });
    }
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

/** Runs `measure` with an empty stack. */
async function withMockHosts(measure) {
  // The lab's network has no route out, and each host is an address of its loopback.
  const server = await new MockHosts({ password: "bench" }).listen("0.0.0.0");
  const project = new Project();
  const watch = new Stopwatch();
  // Mock hosts have no use for the lab's mirror and registry.
  delete process.env.MUSTER_DEFAULTS;
  const pulumi = async (...args) => (await watch.time(project.folder, ["pulumi", "--non-interactive", ...args])).output;
  try {
    await pulumi("stack", "init", project.stack);
    await pulumi("config", "set", "muster:inventory", "hosts.yaml");
    const results = await measure({ server, project, watch, pulumi, listOf: (count) => listOf(count, server) });
    await pulumi("stack", "rm", "--force", "--yes");
    console.error(JSON.stringify(results));
    return results;
  } finally {
    server.close();
    project.remove();
  }
}

module.exports = { withMockHosts };
