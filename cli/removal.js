// The command of the `Removal` resource.
const load = require("./load");

load("cli/hooks/run-hook").runHook(load("cli/hooks/removal").remove);
