#!/usr/bin/env node
require("../../cli/typescript");
require("./language-host.ts");
