// The command of the `Rollout` resource.
require("./typescript");
require("./rollout-run.ts");
