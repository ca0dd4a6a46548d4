// The commands of a `Teardown`. Stacks hold these names and this path in their state, so both must stay.
module.exports = require("./load")("cli/hooks/teardown");
