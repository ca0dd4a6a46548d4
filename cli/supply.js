// The command that sends hosts their files from a bundle.
const load = require("./load");

load("cli/take-order").takeOrder(load("components/supply").supply);
