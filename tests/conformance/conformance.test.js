// Kubernetes' own conformance suite, on a hardened cluster of the default version.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const yaml = require("js-yaml");
const { build, outputOf } = require("../../lab/build/step");
const { standInImages } = require("../../lab/conformance/stand-in-images");
const steps = require("../../lab/conformance/steps");
const { ensureRegistry } = require("../../lab/services/registry");
const { MINUTE, useLab } = require("../support/lab");
const { LiveCluster } = require("../support/lab/cluster");
const { Project } = require("../support/project");
const { controlPlane, worker } = require("../support/world");

const HOSTS = { cp: controlPlane(10), w1: worker(11), w2: worker(12) };
const inside = (step, name) => path.join(outputOf(step), name);

describe("a hardened cluster of the default version", function () {
  this.timeout(150 * MINUTE);
  const lab = useLab("test-conformance");
  const project = new Project(lab);
  let specs;

  before(async () => {
    await build([steps.base, steps.layers]);
    await project.boot({ hosts: HOSTS });
    process.env.MUSTER_LAB = lab.name;
    await ensureRegistry(standInImages());
    project.write("hosts.yaml", { hosts: HOSTS, kubernetes: { hardening: "cis" } });
    await project.init();
    await project.succeed("up");
    await new LiveCluster(project).connect();

    const log = path.join(project.folder, "ginkgo.log");
    console.log(`    The suite's progress is in ${log}.`);
    // ginkgo runs the serial tests last, one at a time.
    const ginkgo = [inside(steps.programs, "ginkgo"), "--procs=6", "--timeout=2h", "--no-color", "--silence-skips"];
    const options = ["--label-filter=Conformance", "--json-report=report.json", `--output-dir=${project.folder}`];
    const suite = [inside(steps.e2e, "e2e.test"), "--", `--kubeconfig=${project.folder}/kubeconfig`];
    const logged = ["sh", "-c", '"$@" >"$0" 2>&1', log];
    await lab.muster(["lab", "exec", "--", ...logged, ...ginkgo, ...options, ...suite, "--disable-log-dump"], {
      env: { KUBE_TEST_REPO_LIST: inside(steps.layers, "registries.yaml") },
    });
    const [{ SpecReports }] = JSON.parse(fs.readFileSync(path.join(project.folder, "report.json"), "utf8"));
    specs = SpecReports.filter(({ LeafNodeType, State }) => LeafNodeType === "It" && State !== "skipped");
    console.log(`    ${specs.filter(({ State }) => State === "passed").length} of ${specs.length} passed.`);
  });
  after(() => project.remove());

  it("is given every test of upstream's list", () => {
    assert.equal(specs.length, yaml.load(fs.readFileSync(inside(steps.source, "conformance.yaml"), "utf8")).length);
  });

  it("passes them, but for the one that wants its image to be Alpine", () => {
    const failures = specs
      .filter(({ State }) => State !== "passed")
      .map((spec) => `${spec.ContainerHierarchyTexts.join(" ")} ${spec.LeafNodeText}: ${spec.Failure?.Message}`);
    // It has then read the stand-in's own /etc/os-release, through the volume under test.
    const wantsAlpine = /ImageVolume .*Debian GNU\/Linux.*to contain substring.*Alpine Linux/s;
    assert.deepEqual(
      failures.filter((failure) => !wantsAlpine.test(failure)),
      [],
    );
  });
});
