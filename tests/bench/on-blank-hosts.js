// The part of the benchmark that users wait for most: hosts that have nothing, behind a mirror of a real one's speed.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { DEFAULT_VERSION } = require("../../config/releases/versions");
const { mirrorRate } = require("../../lab/settings");
const { runBaseline } = require("./baseline");
const { hostsOf, withHosts } = require("./fresh-hosts");
const { UP } = require("./stopwatch");

const COUNT = 6;
const ROUNDS = 3;
const BYTES_A_SECOND = 20e6;

const listOf = (count, kubeadm = {}) => ({ hosts: hostsOf(count), kubernetes: { version: DEFAULT_VERSION, kubeadm } });

async function byScript(project, watch) {
  // The lab's hosts may have cgroup v1.
  const waivers = { ignorePreflightErrors: ["SystemVerification"], kubelet: { failCgroupV1: false } };
  const plain = {
    facts: { machine: os.machine() },
    prepare: path.join(__dirname, "plain-prepare.sh"),
    env: { DNS: "10.96.0.10", JOIN_FLAGS: "--ignore-preflight-errors SystemVerification" },
  };
  return {
    build: await runBaseline(project, watch, listOf(COUNT, waivers), plain),
    add: await runBaseline(project, watch, listOf(COUNT + 1, waivers), { ...plain, added: `n${COUNT}` }),
  };
}

async function byMuster(project, watch) {
  const up = async (list, plan) => {
    project.write("hosts.yaml", list);
    const { seconds, output } = await watch.time(project.folder, UP);
    assert.equal(/Plan: (\w+)/.exec(output)?.[1], plan);
    return { seconds, where: /Time: .*/.exec(output)[0] };
  };
  await project.init();
  const tuned = { kubelet: { maxPods: 100 } };
  return {
    build: await up(listOf(COUNT), "start"),
    noChange: await up(listOf(COUNT), undefined),
    setting: await up(listOf(COUNT, tuned), "roll"),
    add: await up(listOf(COUNT + 1, tuned), "join"),
  };
}

/** For each key, the median of the rounds. */
function medians(rounds) {
  const secondsOf = (value) => value.seconds ?? value;
  const medianOf = (key) =>
    rounds.map((round) => round[key]).sort((a, b) => secondsOf(a) - secondsOf(b))[(ROUNDS - 1) / 2];
  return Object.fromEntries(Object.keys(rounds[0]).map((key) => [key, medianOf(key)]));
}

async function onBlankHosts(lab) {
  const timed = (measure) =>
    withHosts(lab, listOf(COUNT + 1), "--blank", (project, watch) => {
      fs.writeFileSync(mirrorRate(), String(BYTES_A_SECOND));
      return measure(project, watch);
    });
  const [script, muster] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    script.push(await timed(byScript));
    muster.push(await timed(byMuster));
  }
  return { version: DEFAULT_VERSION, count: COUNT, script: medians(script), muster: medians(muster) };
}

module.exports = { onBlankHosts };
