const assert = require("node:assert/strict");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { validate } = require("../../../config/schema/validate");
const { DEFAULT_VERSION } = require("../../../config/releases/versions");
const { outputOf, pendingSteps } = require("../../../lab/build/step");
const { stepsOfLab } = require("../../../lab/services/stock");
const { controlPlane } = require("../../support/world");

const SWARM = { s1: { address: "198.51.100.21", roles: ["swarm-etcd", "swarm-manager", "swarm-node"] } };
const specOf = (version, more) =>
  validate([{ source: "test", settings: { hosts: { m1: controlPlane(10), ...more }, kubernetes: { version } } }]);
const namesOf = (steps) => steps.map(({ name }) => name);

describe("the steps of a lab with an empty cache", () => {
  let folder, saved;
  beforeEach(() => {
    folder = fs.mkdtempSync(path.join(os.tmpdir(), "lab-steps-"));
    saved = process.env;
    process.env = { PATH: `${folder}/bin`, PULUMI_HOME: `${folder}/home`, MUSTER_LAB_CACHE: `${folder}/cache` };
  });
  afterEach(() => {
    process.env = saved;
    fs.rmSync(folder, { recursive: true });
  });

  for (const [version, more] of [[DEFAULT_VERSION], ["v1.35.12"], ["v1.34.3", SWARM], ["v1.18.20"]]) {
    it(`download all before the first compile, and follow what they need: ${version}`, () => {
      const steps = pendingSteps(stepsOfLab(specOf(version, more), false));
      const rest = steps.slice(steps.findIndex(({ compiles }) => compiles));
      const downloads = ({ name, script }) => /-module$|^debian$/.test(name) || script === "conda.sh";
      assert.deepEqual(namesOf(rest.filter(downloads)), []);
      assert.ok(namesOf(steps).includes("pulumi-module") && namesOf(rest).includes("cluster-programs"));
      const done = new Set();
      for (const step of steps) {
        for (const input of Object.values(step.inputs).filter((each) => typeof each !== "string")) {
          assert.ok(done.has(outputOf(input)), `${step.name} needs ${input.name}`);
        }
        assert.ok(!done.has(outputOf(step)), `${step.name} runs twice`);
        done.add(outputOf(step));
      }
    });
  }

  it("compile only Pulumi with --upstream, and nothing if that is installed", () => {
    const steps = () => pendingSteps(stepsOfLab(specOf(DEFAULT_VERSION), true));
    assert.deepEqual(namesOf(steps().filter(({ compiles }) => compiles)), ["pulumi", "kubernetes-provider"]);
    fs.mkdirSync(`${folder}/bin`);
    for (const name of ["pulumi", "pulumi-resource-kubernetes"]) fs.writeFileSync(`${folder}/bin/${name}`, "");
    assert.deepEqual(namesOf(steps()), ["debian", "common-layers"]);
  });
});
