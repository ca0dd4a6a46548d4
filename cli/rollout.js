// The command of the `Rollout` resource.
const load = require("./load");

load("cli/hooks/run-hook").takeOrder(load("cli/hooks/rollout").rollOut);
