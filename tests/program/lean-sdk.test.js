// What Muster spares the Pulumi SDK. Each test is a process of its own, since the order of loading matters.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const path = require("node:path");

/** Runs a function after Muster is loaded, and gives what it resolves to. */
function afterMuster(action, env = {}) {
  const program = `require("./components"); Promise.resolve((${action})()).then((r) => console.log(JSON.stringify(r)));`;
  const options = { cwd: path.join(__dirname, "../.."), env: { ...process.env, ...env }, encoding: "utf8" };
  return JSON.parse(execFileSync(process.execPath, ["--require", "./cli/typescript.js", "-e", program], options));
}

describe("the Pulumi SDK under Muster", () => {
  it("spares its promises their stack traces, and leaves errors theirs", () => {
    const { ofPromise, ofError } = afterMuster(() => {
      const promise = Promise.resolve();
      require("@pulumi/pulumi/runtime/debuggable").debuggablePromise(promise, "test");
      return { ofPromise: promise._debugStackTrace, ofError: new Error().stack };
    });
    assert.doesNotMatch(ofPromise, /\bat /);
    assert.match(ofError, /\bat /);
  });

  it("loads its serializer only for a program that calls it, and it works then", () => {
    const { before, after, text } = afterMuster(async () => {
      const isLoaded = () => Object.keys(require.cache).some((file) => /closure.serializeClosure/.test(file));
      const before = isLoaded();
      const answer = 42;
      const { text } = await require("@pulumi/pulumi").runtime.serializeFunction(() => answer);
      return { before, after: isLoaded(), text };
    });
    assert.deepEqual({ before, after }, { before: false, after: true });
    assert.match(text, /answer\W+42/);
  });

  const debugMessages = async () => {
    const pulumi = require("@pulumi/pulumi");
    await pulumi.runtime.setMocks({ newResource: () => ({ state: {} }), call: () => ({}) });
    const sent = [];
    const engine = { log: (request, done) => done(sent.push(request.getMessage())) };
    require("@pulumi/pulumi/runtime/settings").getEngine = () => engine;
    await new pulumi.ComponentResource("test:index:Thing", "thing").urn.promise();
    await pulumi.log.debug("the program's own");
    return sent;
  };

  it("sends the engine a program's debug messages, and none for a registration", () => {
    assert.deepEqual(afterMuster(debugMessages), ["the program's own"]);
  });

  it("sends those too with MUSTER_SDK_DEBUG", () => {
    assert.match(
      afterMuster(debugMessages, { MUSTER_SDK_DEBUG: "1" }).join("\n"),
      /Registering resource: .*name=thing/,
    );
  });
});
