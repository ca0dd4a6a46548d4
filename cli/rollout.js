// The command of the `Rollout` resource.
require("./typescript");
require("./take-order.ts").takeOrder(require("./rollout-run.ts").rollOut);
