// The part of the benchmark that users wait for most: hosts that have nothing.
const { DEFAULT_VERSION } = require("../../config/releases/versions");
const { runBaseline } = require("./baseline");
const { hostsOf, withBlankHosts } = require("./fresh-hosts");
const { inRounds } = require("./rounds");

const COUNT = 6;

const listOf = (count, kubeadm = {}) => ({ hosts: hostsOf(count), kubernetes: { version: DEFAULT_VERSION, kubeadm } });

async function byScript(project, watch) {
  return {
    build: await runBaseline(project, watch, listOf(COUNT), "build"),
    add: await runBaseline(project, watch, listOf(COUNT + 1), "add"),
  };
}

async function byMuster(project, watch) {
  await project.init();
  const tuned = { kubelet: { maxPods: 100 } };
  return {
    build: await watch.up(project, listOf(COUNT), "start"),
    noChange: await watch.up(project, listOf(COUNT), undefined),
    setting: await watch.up(project, listOf(COUNT, tuned), "roll"),
    add: await watch.up(project, listOf(COUNT + 1, tuned), "join"),
  };
}

async function onBlankHosts(lab) {
  const timed = (measure) => () => withBlankHosts(lab, listOf(COUNT + 1), measure);
  const results = await inRounds({ script: timed(byScript), muster: timed(byMuster) });
  return { version: DEFAULT_VERSION, count: COUNT, ...results };
}

module.exports = { onBlankHosts };
