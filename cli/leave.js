// Stacks hold `require('pulumi-muster/leave')` in their state, so this export must stay.
const load = require("./load");

load("cli/take-order").takeOrder(load("cli/removal/leave").leave);
