// Runs the [target, script] pairs on standard input over SSH, all at once, and prints each one's facts or error.
require("tsx/cjs");
const { json } = require("node:stream/consumers");
const { runPinned } = require("../../ssh/run");

json(process.stdin)
  .then((pairs) => Promise.all(pairs.map((pair) => runPinned(...pair).catch(({ message }) => ({ error: message })))))
  .then((results) => console.log(JSON.stringify(results)));
