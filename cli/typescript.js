// Lets `require` load TypeScript. tsx would also look at every file of every package, which doubles their loading time.
const Module = require("node:module");

const plain = { resolve: Module._resolveFilename, load: Module._extensions[".js"] };
require("tsx/cjs");
const hooked = { resolve: Module._resolveFilename, load: Module._extensions[".js"] };

const isPackageCode = (file = "") => /[\\/]node_modules[\\/].*\.c?js$/.test(file);
Module._resolveFilename = function (request, parent, ...rest) {
  return (isPackageCode(parent?.filename) ? plain : hooked).resolve.call(this, request, parent, ...rest);
};
Module._extensions[".js"] = (module, file) => (isPackageCode(file) ? plain : hooked).load(module, file);
