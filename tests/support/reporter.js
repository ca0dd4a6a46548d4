// mocha's usual output, with the counts also written where tests/run.js adds them up.
const fs = require("node:fs");
const { reporters } = require("mocha");

module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    runner.once("end", () => fs.writeFileSync(process.env.MUSTER_TOTALS, JSON.stringify(runner.stats)));
  }
};
