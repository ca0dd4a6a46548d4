#!/usr/bin/env node
// The copy in dist/ has compiled code beside it.
if (require("node:fs").existsSync(`${__dirname}/plugin.ts`)) require("../../cli/typescript");
require("./command/provider");
