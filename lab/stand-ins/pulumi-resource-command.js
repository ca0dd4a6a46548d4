#!/usr/bin/env node
require("../../cli/typescript");
require("./command/provider.ts");
