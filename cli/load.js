// Loads a module by its path from the package's root: from source in a checkout, and from dist/ once installed.
const fs = require("node:fs");
const path = require("node:path");

const isCheckout = fs.existsSync(path.join(__dirname, "main.ts"));
if (isCheckout) require("./typescript");

module.exports = (name) => require(isCheckout ? `../${name}.ts` : `../dist/${name}.js`);
