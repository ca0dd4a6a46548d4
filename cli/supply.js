// The command that sends hosts their files from a bundle.
const load = require("./load");

load("cli/hooks/run-hook").takeOrder(load("components/kubernetes/supply").supply);
