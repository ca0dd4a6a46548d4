// The part of the benchmark that builds a large cluster, once by the plain script and once by Muster.
const assert = require("node:assert/strict");
const { DEFAULT_VERSION } = require("../../config/releases/versions");
const { runBaseline } = require("./baseline");
const { CONTROL_PLANES, hostsOf, withHosts } = require("./fresh-hosts");
const { ROUNDS } = require("./rounds");

const listOf = (count) => ({
  hosts: hostsOf(count),
  kubernetes: { version: DEFAULT_VERSION, podsCidr: "10.244.0.0/16" },
});

async function byScript(project, watch, count) {
  const containerdConfig = await project.lab.on("m0", "cat /etc/containerd/config.toml");
  return runBaseline(project, watch, listOf(count), "build", containerdConfig);
}

async function byMuster(project, watch, count) {
  const names = Object.keys(listOf(count).hosts);
  const logins = async () => {
    const counts = Object.values(await project.lab.logins(names));
    const sum = (some) => some.reduce((total, each) => total + each, 0);
    return { all: sum(counts), workers: sum(counts.slice(CONTROL_PLANES)) };
  };
  await project.init();
  const build = await watch.up(project, listOf(count), "start");
  const built = await logins();
  assert.ok(built.workers > 0);
  await watch.preview(project.folder);
  const previewed = await logins();
  const add = await watch.up(project, listOf(count + 1), "join");
  const oldWorkerLogins = (await logins()).workers - built.workers;
  return { build, add, previewLogins: (previewed.all - built.all) / ROUNDS, oldWorkerLogins };
}

async function onHosts(lab, count) {
  const timed = (measure) =>
    withHosts(lab, listOf(count + 1), "--slim", (project, watch) => measure(project, watch, count));
  const [script, muster] = [await timed(byScript), await timed(byMuster)];
  return { version: DEFAULT_VERSION, count, controlPlanes: CONTROL_PLANES, script, muster };
}

module.exports = { onHosts };
