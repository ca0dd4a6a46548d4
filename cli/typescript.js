// Lets Node load a program in TypeScript. Projects name this file in Pulumi.yaml, as `pulumi-muster/typescript`.
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { isMainThread } = require("node:worker_threads");

// tsx would also inspect every file of every package, which doubles their loading time.
const plain = { resolve: Module._resolveFilename, load: Module._extensions[".js"] };
require("tsx/cjs");
const hooked = { resolve: Module._resolveFilename, load: Module._extensions[".js"] };

const isPackageCode = (file = "") => /[\\/]node_modules[\\/].*\.c?js$/.test(file);
Module._resolveFilename = function (request, parent, ...rest) {
  return (isPackageCode(parent?.filename) ? plain : hooked).resolve.call(this, request, parent, ...rest);
};
Module._extensions[".js"] = (module, file) => (isPackageCode(file) ? plain : hooked).load(module, file);

/** The "type" of the nearest package.json. */
function moduleTypeOf(folder) {
  const file = path.join(folder, "package.json");
  if (fs.existsSync(file)) return require(file).type;
  return folder === path.dirname(folder) ? undefined : moduleTypeOf(path.dirname(folder));
}

// Pulumi loads such a project with `import`. The hooks for that take a thread, in which `--require` runs this file again.
if (isMainThread && moduleTypeOf(process.cwd()) === "module") {
  // Not tsx's own register(), whose CommonJS build cannot find the hooks. They refuse to start with no data.
  Module.register("tsx/esm", { parentURL: pathToFileURL(__filename), data: {} });
}
