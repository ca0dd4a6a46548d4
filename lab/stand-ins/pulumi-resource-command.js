#!/usr/bin/env node
require("tsx/cjs");
require("./command/provider.ts");
