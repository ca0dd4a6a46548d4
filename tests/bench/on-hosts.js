// The part of the benchmark that runs on lab hosts.
const assert = require("node:assert/strict");
const os = require("node:os");
const { Project } = require("../support/project");
const { runBaseline } = require("./baseline");
const { CONTROL_PLANES, hostsOf, withHosts } = require("./fresh-hosts");
const { busyShare, stepSeconds, UP } = require("./stopwatch");

const SMALL = 4;
/** That of the recorded figures. */
const VERSION = "v1.34.3";

const listOf = (count) => ({ hosts: hostsOf(count), kubernetes: { version: VERSION, podsCidr: "10.244.0.0/16" } });

async function buildByScript(project, watch, count) {
  const containerdConfig = await project.lab.on("m0", "cat /etc/containerd/config.toml");
  return runBaseline(project, watch, listOf(count), { facts: { machine: os.machine(), containerdConfig } });
}

async function emptyPreview(lab, watch) {
  const empty = new Project(lab, "empty");
  empty.write("index.ts", "");
  await empty.init();
  await watch.time(empty.folder, UP);
  return (await watch.preview(empty.folder).finally(() => empty.remove())).seconds;
}

async function buildAndAdd(project, watch, count) {
  const { lab, folder } = project;
  const names = Object.keys(listOf(count).hosts);
  const total = (logins, from = 0) =>
    Object.values(logins)
      .slice(from)
      .reduce((sum, each) => sum + each, 0);
  project.write("hosts.yaml", listOf(count));
  await project.init();
  const build = await watch.time(folder, UP);
  const built = await lab.logins(names);
  const preview = await watch.preview(folder);
  const previewed = await lab.logins(names);
  const empty = await emptyPreview(lab, watch);
  const busyAtRest = await busyShare(20);
  project.write("hosts.yaml", listOf(count + 1));
  const add = await watch.time(folder, UP);
  assert.match(add.output, new RegExp(`Plan: join n${count}\\s`));
  return {
    build: build.seconds,
    preview: preview.seconds,
    emptyPreview: empty,
    previewLogins: (total(previewed) - total(built)) / 3,
    busyAtRest,
    add: add.seconds,
    addSteps: stepSeconds(add.output),
    oldWorkerLogins: total(await lab.logins(names), CONTROL_PLANES) - total(built, CONTROL_PLANES),
    mebibytes: Math.max(...[build, preview, add].map(({ mebibytes }) => mebibytes)),
  };
}

async function onHosts(lab, count) {
  const sized = (size, measure) =>
    withHosts(lab, listOf(size + 1), "--slim", (project, watch) => measure(project, watch, size));
  const small = await sized(SMALL, buildAndAdd);
  const baseline = await sized(count, buildByScript);
  return {
    count,
    controlPlanes: CONTROL_PLANES,
    smallCount: SMALL,
    baseline,
    small,
    large: await sized(count, buildAndAdd),
  };
}

module.exports = { onHosts };
