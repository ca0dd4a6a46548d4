// Stacks hold `require('pulumi-muster/leave')` in their state, so this export must stay.
const load = require("./load");

load("cli/hooks/run-hook").runHook(load("cli/hooks/removal").leave);
