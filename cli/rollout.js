// The command of the `Rollout` resource.
const load = require("./load");

load("cli/hooks/run-hook").runHook(load("cli/hooks/rollout").rollOut);
