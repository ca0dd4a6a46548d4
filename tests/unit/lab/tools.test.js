const assert = require("node:assert/strict");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { outputOf, pendingSteps } = require("../../../lab/build/step");
const steps = require("../../../lab/build/steps");
const { labEnvironment } = require("../../../lab/exec");
const { requirePrograms } = require("../../../lab/prerequisites");
const { chooseTools } = require("../../../lab/tools");

describe("lab tools", () => {
  let folder, saved;
  const place = (file) => {
    fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
    fs.writeFileSync(path.join(folder, file), "");
  };
  const origins = () => chooseTools().map(({ origin }) => origin);

  beforeEach(() => {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "lab-tools-"));
    saved = process.env;
    process.env = { PATH: `${folder}/bin`, PULUMI_HOME: `${folder}/home`, MUSTER_LAB_CACHE: `${folder}/cache` };
  });

  afterEach(() => {
    process.env = saved;
    fs.rmSync(folder, { recursive: true });
  });

  it("builds or stands in for what is not installed", () => {
    assert.deepEqual(origins(), ["built", "stand-in", "stand-in", "built"]);
  });

  it("prefers an installed Pulumi, and MUSTER_LAB_TOOLS to that", () => {
    place("bin/pulumi");
    place("bin/pulumi-language-nodejs");
    place("home/plugins/resource-command-v1.2.1/pulumi-resource-command");
    place("given/pulumi-language-nodejs");
    process.env.MUSTER_LAB_TOOLS = `${folder}/given`;
    assert.deepEqual(origins(), ["installed", "MUSTER_LAB_TOOLS", "installed", "built"]);
  });

  it("has the Docker provider only if it is given", () => {
    place("given/pulumi-resource-docker");
    process.env.MUSTER_LAB_TOOLS = `${folder}/given`;
    const { name, pluginFolder } = chooseTools().at(-1);
    assert.deepEqual([name, pluginFolder], ["pulumi-resource-docker", "plugins/resource-docker-v5.2.0"]);
  });

  it("refuses a MUSTER_LAB_TOOLS that does not exist", () => {
    process.env.MUSTER_LAB_TOOLS = `${folder}/typo`;
    assert.throws(chooseTools, /MUSTER_LAB_TOOLS: .*typo does not exist/);
  });

  it("says how to get a compiler that is missing", async () => {
    await assert.rejects(requirePrograms(["go", "micromamba"]), /needs go.*Install Go[^]*needs micromamba/);
  });

  it("builds for another Kubernetes version only what depends on it", () => {
    for (const step of pendingSteps(steps.stepsFor("v1.34.3"))) fs.mkdirSync(outputOf(step), { recursive: true });
    assert.deepEqual(pendingSteps(steps.stepsFor("v1.34.3")), []);
    assert.deepEqual(
      pendingSteps(steps.stepsFor("v1.33.4")).map(({ name }) => name),
      ["kubernetes", "downloads", "kubernetes-layers"],
    );
  });

  it("keeps the operator's proxies, agent and clusters from a command", () => {
    const own = { https_proxy: "p", ALL_PROXY: "p", SSH_AUTH_SOCK: "s", KUBECONFIG: "k", DOCKER_HOST: "d" };
    const env = labEnvironment({ ...own, LANG: "C", HOME: "/home/me" }, "/toolbox");
    assert.deepEqual(
      Object.keys(own).filter((name) => name in env),
      [],
    );
    assert.equal(env.LANG, "C");
    assert.notEqual(env.HOME, "/home/me");
  });
});
