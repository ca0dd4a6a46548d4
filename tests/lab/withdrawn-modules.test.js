// The lab's build, with the real Go, against a proxy that has withdrawn versions. It needs no host.
const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { compiled } = require("../../lab/build/programs");
const { build, outputOf } = require("../../lab/build/step");
const { whyLabCannotRun } = require("../../lab/can-run");
const { findProgram } = require("../../lab/processes");
const { startGoProxy } = require("../support/go-proxy");

const [A, B, C] = ["a", "b", "c"].map((name) => `example.test/${name}`);
const SCRIPT = path.resolve(__dirname, "../support/go-module.sh");
const GONE = { refused: 410 };
const usesB = (version) => ({ requires: [`${B}@${version}`], imports: [B] });
const note = (name, from, to) => `lab: the Go proxy no longer serves ${name} ${from}; taking ${to} (${SCRIPT})`;

describe("a build whose Go proxy has withdrawn a version", function () {
  this.timeout(120_000);
  const { error } = console;
  let folder, saved, proxy, lastOutput;

  before(function () {
    const why = whyLabCannotRun() ?? (findProgram("go") ? undefined : "it needs Go");
    if (why && process.env.CI) assert.fail(`The lab cannot run here: ${why}.`);
    if (!why) return;
    console.log(`    The lab cannot run here: ${why}.`);
    this.skip();
  });

  beforeEach(() => {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "lab-modules-"));
    saved = process.env;
    lastOutput = [];
    console.error = (line) => lastOutput.push(line);
  });

  afterEach(() => {
    console.error = error;
    process.env = saved;
    proxy?.close();
    fs.rmSync(folder, { recursive: true });
  });

  async function serve(modules, env = {}) {
    proxy = await startGoProxy(modules);
    process.env = {
      PATH: saved.PATH,
      HOME: saved.HOME,
      GOENV: "off",
      GOPROXY: proxy.url,
      GOSUMDB: "off",
      GOTOOLCHAIN: "local",
      GOMODCACHE: path.join(folder, "modules"),
      MUSTER_LAB_CACHE: path.join(folder, "cache"),
      ...env,
    };
  }

  function moduleStep(inputs) {
    const script = path.relative(path.resolve(__dirname, "../../lab/build"), SCRIPT);
    return { name: "probe-module", script, seconds: 1, inputs: { WANTED: "v1.0.0", ...inputs } };
  }

  /** Builds the program, and gives the versions that it says it was made of. */
  async function versionsBuilt(modules, inputs, env) {
    await serve(modules, env);
    const step = compiled(moduleStep(inputs), 1);
    await build([step]);
    return spawnSync(path.join(outputOf(step), "probe"), { encoding: "utf8" })
      .stderr.trim()
      .split("\n");
  }

  /** Gives the message of a build that must fail, in a few lines that name the file to edit. */
  async function failure(modules, inputs) {
    const { message } = await versionsBuilt(modules, inputs).then(assert.fail, (thrown) => thrown);
    assert.ok(message.split("\n").length <= 8, message);
    assert.ok(message.split("\n").slice(1).join().includes(SCRIPT), message);
    return message;
  }

  const notes = () => lastOutput.filter((line) => !/^lab: buil/.test(line));

  it("changes and says nothing while every version is served", async () => {
    assert.deepEqual(await versionsBuilt({ [A]: { "v1.0.0": {}, "v1.1.0": {} } }), [`${A} v1.0.0`]);
    assert.deepEqual(notes(), []);
  });

  for (const status of [403, 404, 410]) {
    for (const refusal of ["refused", "zipRefused"]) {
      it(`takes the nearest later one after a ${status} for ${refusal === "refused" ? "it" : "its archive"}`, async () => {
        const releases = { "v0.9.0": {}, "v1.0.0": { [refusal]: status }, "v1.2.0": {}, "v1.10.0": {} };
        assert.deepEqual(await versionsBuilt({ [A]: releases }), [`${A} v1.2.0`]);
        assert.deepEqual(notes(), [note(A, "v1.0.0", "v1.2.0")]);
      });
    }
  }

  it("replaces an indirect one, and one that only the replacement needs", async () => {
    const modules = {
      [A]: { "v1.0.0": { go: "1.16", ...usesB("v1.0.0") } },
      [B]: { "v1.0.0": GONE, "v1.0.1": { requires: [`${C}@v0.1.0`], imports: [C] } },
      [C]: { "v0.1.0": GONE, "v0.2.0": {} },
    };
    assert.deepEqual(await versionsBuilt(modules), [`${C} v0.2.0`, `${B} v1.0.1`, `${A} v1.0.0`]);
    assert.deepEqual(notes(), [note(B, "v1.0.0", "v1.0.1"), note(C, "v0.1.0", "v0.2.0")]);
  });

  it("replaces one of which only go.mod is read, and needs no archive of it", async () => {
    // Go reads the go.mod of all that a module from before 1.17 requires.
    const modules = {
      [A]: { "v1.0.0": { go: "1.16", requires: [`${B}@v1.0.0`, `${C}@v1.0.0`], imports: [C] } },
      [B]: { "v1.0.0": GONE, "v1.1.0": { zipRefused: 403 } },
      [C]: { "v1.0.0": {} },
    };
    assert.deepEqual(await versionsBuilt(modules), [`${C} v1.0.0`, `${A} v1.0.0`]);
    assert.deepEqual(notes(), [note(B, "v1.0.0", "v1.1.0")]);
  });

  for (const refusal of ["refused", "zipRefused"]) {
    it(`replaces ${refusal === "refused" ? "one" : "an archive"} that the script put in another's place`, async () => {
      const modules = { [A]: { "v1.0.0": usesB("v0.0.0") }, [B]: { "v0.5.0": { [refusal]: 403 }, "v0.6.0": {} } };
      assert.deepEqual(await versionsBuilt(modules, { REPLACE: `${B}=${B}@v0.5.0` }), [`${B} v0.6.0`, `${A} v1.0.0`]);
      assert.deepEqual(notes(), [note(B, "v0.5.0", "v0.6.0")]);
    });
  }

  it("gives a script the source of the replacement", async () => {
    const inputs = { COPY_SOURCE: "yes" };
    await versionsBuilt({ [A]: { "v1.0.0": GONE, "v1.1.0": {} } }, inputs);
    assert.match(fs.readFileSync(path.join(outputOf(moduleStep(inputs)), "copied.txt"), "utf8"), /v1\.1\.0/);
  });

  it("takes the latest revision of a module that lists no version", async () => {
    const [old, latest] = ["v0.0.0-20250101000000-0123456789ab", "v0.0.0-20260101000000-ba9876543210"];
    const modules = { [A]: { [old]: GONE, [latest]: {} } };
    assert.deepEqual(await versionsBuilt(modules, { WANTED: old }), [`${A} ${latest}`]);
    assert.deepEqual(notes(), [note(A, old, latest)]);
  });

  it("takes the first release after a revision", async () => {
    const old = "v1.0.1-0.20250101000000-0123456789ab";
    const modules = { [A]: { "v1.0.0": {}, [old]: GONE, "v1.0.1": {}, "v1.1.0": {} } };
    assert.deepEqual(await versionsBuilt(modules, { WANTED: old }), [`${A} v1.0.1`]);
  });

  it("skips prereleases", async () => {
    const modules = { [A]: { "v1.0.0-rc.1": GONE, "v1.0.0-rc.2": {}, "v1.0.0": {} } };
    assert.deepEqual(await versionsBuilt(modules, { WANTED: "v1.0.0-rc.1" }), [`${A} v1.0.0`]);
  });

  it("goes past later ones that are refused too, and tells only of the one that it took", async () => {
    const releases = { "v1.0.0": GONE, "v1.1.0": { refused: 403 }, "v1.2.0": { zipRefused: 404 }, "v1.3.0": {} };
    assert.deepEqual(await versionsBuilt({ [A]: releases }), [`${A} v1.3.0`]);
    assert.deepEqual(notes(), [note(A, "v1.0.0", "v1.3.0")]);
  });

  it("replaces two versions of one module, the later one first", async () => {
    const modules = {
      [A]: { "v1.0.0": { go: "1.16", requires: [`${B}@v1.1.0`, `${C}@v1.0.0`], imports: [B, C] } },
      [B]: { "v1.0.0": GONE, "v1.1.0": GONE, "v1.2.0": {} },
      [C]: { "v1.0.0": GONE, "v1.0.1": { go: "1.16", ...usesB("v1.0.0") } },
    };
    assert.deepEqual(await versionsBuilt(modules), [`${B} v1.2.0`, `${C} v1.0.1`, `${A} v1.0.0`]);
    assert.ok(notes().includes(note(B, "v1.0.0", "v1.2.0")), notes().join());
  });

  it("finds a later one although the newest is refused", async () => {
    const releases = { "v1.0.0": GONE, "v1.1.0": {}, "v1.2.0": { refused: 403 } };
    assert.deepEqual(await versionsBuilt({ [A]: releases }), [`${A} v1.1.0`]);
  });

  for (const GOTOOLCHAIN of ["local", "auto"]) {
    it(`goes past one that needs a newer Go, with GOTOOLCHAIN=${GOTOOLCHAIN}`, async () => {
      const releases = { "v1.0.0": GONE, "v1.1.0": { go: "1.999.0" }, "v1.1.1": {}, "v1.2.0": { go: "1.999.0" } };
      assert.deepEqual(await versionsBuilt({ [A]: releases }, {}, { GOTOOLCHAIN }), [`${A} v1.1.1`]);
      assert.deepEqual(notes(), [note(A, "v1.0.0", "v1.1.1")]);
    });
  }

  it("goes past an indirect one that needs a newer Go", async () => {
    const releases = { "v1.0.0": GONE, "v1.1.0": { go: "1.999.0" }, "v1.1.1": {} };
    const modules = { [A]: { "v1.0.0": usesB("v1.0.0") }, [B]: releases };
    assert.deepEqual(await versionsBuilt(modules), [`${B} v1.1.1`, `${A} v1.0.0`]);
  });

  it("goes past one that needs a newer Go when a script asks for its source", async () => {
    const modules = { [A]: { "v1.0.0": GONE, "v1.1.0": { go: "1.999.0" }, "v1.1.1": {} } };
    assert.deepEqual(await versionsBuilt(modules, { COPY_SOURCE: "yes" }), [`${A} v1.1.1`]);
  });

  it("does not replace a version that is served and needs a newer Go", async () => {
    const modules = { [A]: { "v1.0.0": { go: "1.999.0" }, "v1.1.0": {} } };
    await assert.rejects(versionsBuilt(modules), /example\.test\/a@v1\.0\.0 requires go >= 1\.999\.0/);
  });

  it("names the module and the file if there is no later one", async () => {
    const message = await failure({ [A]: { "v1.0.0": usesB("v1.0.0") }, [B]: { "v0.9.0": {}, "v1.0.0": GONE } });
    assert.match(message, /serves neither example\.test\/b v1\.0\.0 nor a later version/);
    assert.match(message, /go mod edit -replace example\.test\/b=example\.test\/b@VERSION/);
  });

  it("names the version that was asked for if all later ones are refused", async () => {
    const message = await failure({ [A]: { "v1.0.0": GONE, "v1.1.0": { zipRefused: 403 }, "v1.2.0": GONE } });
    assert.match(message, /serves neither example\.test\/a v1\.0\.0 nor a later version/);
  });

  it("says which Go the later ones need, if that is why none works", async () => {
    const message = await failure({ [A]: { "v1.0.0": GONE, "v1.1.0": { go: "1.999.0" } } });
    assert.match(message, /example\.test\/a v1\.0\.0.*v1\.1\.0 needs Go 1\.999\.0/);
  });

  it("names the replacement and the file if the module then does not resolve", async () => {
    const message = await failure({ [A]: { "v1.0.0": GONE, "v1.1.0": { empty: true } } });
    assert.match(message, /does not contain package[^]*example\.test\/a v1\.1\.0 for v1\.0\.0/);
  });

  it("names the replacement and the file if the program then does not compile", async () => {
    const message = await failure({ [A]: { "v1.0.0": GONE, "v1.1.0": { code: "var _ = missing" } } });
    assert.match(message, /undefined: missing[^]*example\.test\/a v1\.0\.0; taking v1\.1\.0/);
  });

  it("replaces nothing when the proxy is merely out of order, and goes on at a rerun", async () => {
    const modules = { [A]: { "v1.0.0": { refused: 503 }, "v1.1.0": {} } };
    await assert.rejects(versionsBuilt(modules), /503 Service Unavailable[^]*A rerun goes on/);
    modules[A]["v1.0.0"] = {};
    await build([moduleStep()]);
    assert.deepEqual(notes(), []);
  });

  it("does not take a later one that is out of order for withdrawn", async () => {
    const modules = { [A]: { "v1.0.0": GONE, "v1.1.0": { refused: 503 }, "v1.2.0": {} } };
    await assert.rejects(versionsBuilt(modules), /v1\.1\.0.*503 Service Unavailable/);
  });

  it("compiles nothing if a later step's module does not resolve", async () => {
    await serve({ [A]: { "v1.0.0": {}, "v1.1.0": GONE } });
    const [sound, broken] = ["v1.0.0", "v1.1.0"].map((WANTED) => compiled(moduleStep({ WANTED }), 1));
    await assert.rejects(build([sound, broken]), /serves neither/);
    assert.ok(!fs.existsSync(`${outputOf(sound)}.log`));
  });
});
