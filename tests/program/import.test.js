// Muster shares the SDK and the process with its user's program. A process of its own, since the order of loading matters.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const path = require("node:path");

/** Gives the result of a function that runs in a new process, and may load the checkout's source. */
function inNewProcess(action) {
  const program = `console.log(JSON.stringify((${action})()))`;
  const options = { cwd: path.join(__dirname, "../.."), encoding: "utf8" };
  return JSON.parse(execFileSync(process.execPath, ["--require", "./cli/typescript.js", "-e", program], options));
}

describe("importing Muster", () => {
  it("changes nothing in the SDK, in Node's loader or in Error", () => {
    const { watched, changed } = inNewProcess(() => {
      require("@pulumi/pulumi");
      const Module = require("node:module");
      const sdk = Object.values(require.cache).filter(({ id }) => /@pulumi[\\/]pulumi[\\/]/.test(id));
      const objects = {
        ...Object.fromEntries(sdk.map(({ id, exports }) => [id, exports])),
        ...{ Module, extensions: Module._extensions, Error, Promise },
      };
      const membersOf = (owner, object) =>
        Object.entries(Object.getOwnPropertyDescriptors(object ?? {})).map(([key, { value, get }]) => [
          `${owner}: ${key}`,
          get ?? value,
        ]);
      const members = () =>
        Object.entries(objects)
          .flatMap(([owner, object]) => membersOf(owner, object))
          .flatMap(([name, value]) => [[name, value], ...membersOf(name, value?.prototype)]);
      const before = new Map(members());
      require("./components");
      const changed = members().filter(([name, value]) => !Object.is(before.get(name), value));
      return { watched: [...before.keys()].join("\n"), changed: changed.map(([name]) => name) };
    });
    assert.match(watched, /debuggable\.js: debuggablePromise$/m);
    assert.deepEqual(changed, []);
  });

  it("leaves the SDK whole when Muster is what loads it", () => {
    const isOwn = inNewProcess(() => {
      require("./components");
      const { serializeFunction } = require("@pulumi/pulumi/runtime/closure/serializeClosure");
      return require("@pulumi/pulumi").runtime.serializeFunction === serializeFunction;
    });
    assert.equal(isOwn, true);
  });
});
