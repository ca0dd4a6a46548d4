// The command of the resource that proves pod traffic.
const load = require("./load");

load("cli/hooks/run-hook").runHook(load("cli/hooks/proof").checkTraffic);
