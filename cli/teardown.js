// The commands of a `Teardown`. Stacks hold their names in their state, so this export and they must stay.
module.exports = require("./load")("cli/hooks/teardown");
