// Stacks hold these commands as text, so no compiler notices when the code behind one moves.
const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const path = require("node:path");

const COMMANDS = {
  leave: [{ format: 3, host: { name: "a", address: "198.51.100.9" } }, /by a newer Muster/],
  proof: [{ nodes: [] }, /^\{\}$/m],
  rollout: [{ stages: [] }, /^\{\}$/m],
  supply: [{ deliveries: [] }, /^$/],
};

describe("a command that a stack holds", function () {
  this.timeout(60_000);

  for (const [name, [payload, expected]] of Object.entries(COMMANDS)) {
    it(`finds its code, and reads its payload: ${name}`, () => {
      const options = { cwd: path.join(__dirname, "../../.."), input: JSON.stringify(payload), encoding: "utf8" };
      const { stdout, stderr } = spawnSync(process.execPath, ["-e", `require('pulumi-muster/${name}')`], options);
      assert.match(stdout + stderr, expected);
    });
  }
});
