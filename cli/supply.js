// The command that sends hosts their files from a bundle.
const load = require("./load");

load("cli/hooks/run-hook").runHook(load("components/supply/index").supply);
