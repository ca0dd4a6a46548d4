// The command of the `Removal` resource.
const load = require("./load");

load("cli/take-order").takeOrder(load("cli/removal/removal").remove);
