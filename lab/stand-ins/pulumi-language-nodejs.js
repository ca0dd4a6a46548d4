#!/usr/bin/env node
require("tsx/cjs");
require("./language-host.ts");
