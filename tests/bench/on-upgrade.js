// The part of the benchmark that takes a cluster to the default version, while a client asks one of its Services.
const assert = require("node:assert/strict");
const { DEFAULT_VERSION } = require("../../config/releases/versions");
const { eventually } = require("../support/lab");
const { manifest } = require("../support/lab/objects");
const { shop, startAsking } = require("../support/lab/shop");
const { runBaseline } = require("./baseline");
const { hostsOf, withBlankHosts } = require("./fresh-hosts");
const { inRounds } = require("./rounds");

const COUNT = 6;
const FROM = "v1.36.8";
const CLIENT = `n${COUNT - 1}`;

const listOf = (version) => ({ hosts: hostsOf(COUNT), kubernetes: { version } });

/** Gives the result of `upgrade`, and how many requests were lost. */
async function underTraffic(project, upgrade) {
  const { lab } = project;
  const kubectl = (words, input) => lab.on("m0", `kubectl --kubeconfig /etc/kubernetes/admin.conf ${words}`, input);
  await project.boot(listOf(DEFAULT_VERSION), "--blank");
  await kubectl("apply -f -", manifest(...shop()));
  await kubectl("rollout status deployment shop --timeout 300s");
  await eventually(() => lab.on(CLIENT, "curl -sf -m 3 http://10.96.0.80/"));
  const stop = await startAsking(lab, CLIENT);
  return { upgrade: await upgrade(), lost: (await stop()).length };
}

async function byScript(project, watch) {
  await runBaseline(project, watch, listOf(FROM), "build");
  return underTraffic(project, () => runBaseline(project, watch, listOf(DEFAULT_VERSION), "upgrade"));
}

async function byMuster(project, watch) {
  await project.init();
  await watch.up(project, listOf(FROM), "start");
  const result = await underTraffic(project, () => watch.up(project, listOf(DEFAULT_VERSION), "upgrade"));
  assert.equal(result.lost, 0, "requests were lost");
  return result;
}

async function onUpgrade(lab) {
  const timed = (measure) => () => withBlankHosts(lab, listOf(FROM), measure);
  const results = await inRounds({ script: timed(byScript), muster: timed(byMuster) });
  return { from: FROM, to: DEFAULT_VERSION, count: COUNT, ...results };
}

module.exports = { onUpgrade };
