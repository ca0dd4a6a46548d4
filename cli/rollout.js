// The command of the `Rollout` resource.
const load = require("./load");

load("cli/take-order").takeOrder(load("cli/rollout-run").rollOut);
