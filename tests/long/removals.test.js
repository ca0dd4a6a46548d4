// config/releases/removed-features.ts against the programs themselves. It needs the lab's builds, and no host.
const assert = require("node:assert/strict");
const { spawnSync } = require("node:child_process");
const path = require("node:path");
const { REMOVALS } = require("../../config/releases/removed-features");
const { minorOf } = require("../../config/releases/versions");
const { kubernetes: programsOf } = require("../../lab/build/programs");
const { build, outputOf } = require("../../lab/build/step");
const { MINUTE, useLab } = require("../support/lab");
const { VERSIONS } = require("../support/lab/versions");

describe("the list of what each version removed", function () {
  this.timeout(60 * MINUTE);
  useLab("test-removals");
  before(() => build(VERSIONS.map(programsOf)));

  it("has only flags and gates that its programs refuse, and that the version before took", () => {
    for (const { minor, kubeletFlags, gates, lockedOn, lockedOff } of REMOVALS) {
      const complaint = (ofMinor, ...flags) => {
        const folder = outputOf(programsOf(VERSIONS.find((version) => minorOf(version) === ofMinor)));
        // Each ends while it reads its flags: the scheduler at the missing file, and the kubelet at the unknown flag.
        const program = flags[0].startsWith("--feature-gates") ? "kube-scheduler" : "kubelet";
        const last = program === "kubelet" ? "--no-such-flag" : "--config=/nonexistent";
        return spawnSync(path.join(folder, program), [...flags, last], { encoding: "utf8", timeout: MINUTE }).stderr;
      };
      for (const flag of kubeletFlags) {
        assert.match(complaint(minor, `--${flag}=1`), new RegExp(`unknown flag: --${flag}`));
        assert.doesNotMatch(complaint(minor - 1, `--${flag}=1`), new RegExp(`unknown flag: --${flag}`));
      }
      const refused = [
        ...gates.map((name) => [`${name}=true`, /unrecognized feature gate/]),
        ...lockedOn.map((name) => [`${name}=false`, /feature is locked to true/]),
        ...lockedOff.map((name) => [`${name}=true`, /feature is locked to false/]),
      ];
      for (const [gate, words] of refused) {
        assert.match(complaint(minor, `--feature-gates=${gate}`), words, `${gate} in 1.${minor}`);
        assert.doesNotMatch(complaint(minor - 1, `--feature-gates=${gate}`), words, `${gate} before 1.${minor}`);
      }
    }
  });
});
