// The command of the `Rollout` resource.
require("tsx/cjs");
require("./rollout-run.ts");
