// Stacks hold `require('pulumi-muster/leave')` in their state, so this export must stay.
require("./load")("cli/leave-host");
