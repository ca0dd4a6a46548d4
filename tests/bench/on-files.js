// The part of the benchmark that reads host lists with `muster check`. It needs no lab.
const assert = require("node:assert/strict");
const path = require("node:path");
const { LIMITS } = require("../../config/text/limits");
const { LISTS, TOO_MUCH } = require("../support/big-lists");
const { CHECKOUT } = require("../support/lab");
const { write } = require("../unit/config/support");
const { Stopwatch } = require("./stopwatch");

/** The most time and the most memory that any of these takes. Each is the arguments of `write`. */
async function worstOf(lists, code) {
  const runs = [];
  for (const list of lists) {
    const file = write(...list);
    const command = [process.execPath, path.join(CHECKOUT, "cli/muster.js"), "check", file];
    runs.push(await new Stopwatch().time(path.dirname(file), command, {}, code));
  }
  assert.ok(runs.every(({ mebibytes }) => mebibytes > 0));
  const most = (key) => Math.max(...runs.map((run) => run[key]));
  return { seconds: most("seconds"), mebibytes: most("mebibytes") };
}

async function onFiles() {
  const listsOf = (count) => Object.values(LISTS).map((list) => [list(count)]);
  const sized = async (count) => ({ count, ...(await worstOf(listsOf(count), 0)) });
  const excessive = [...listsOf(LIMITS.hosts + 1), ...Object.values(TOO_MUCH).map(([files]) => files)];
  const refusal = (await worstOf(excessive, 1)).seconds;
  return { small: await sized(600), large: await sized(6000), refusal };
}

module.exports = { onFiles };
