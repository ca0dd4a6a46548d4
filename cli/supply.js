// The command that sends hosts their files from a bundle.
require("./typescript");
require("./take-order.ts").takeOrder(require("../components/supply.ts").supply);
