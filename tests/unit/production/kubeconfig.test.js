const assert = require("node:assert/strict");
const fs = require("node:fs");
const yaml = require("js-yaml");
const { mergeInto, personOf } = require("../../../cli/commands/kubeconfig");
const { exportedKubeconfig } = require("../../../plan/render/kubeadm");
const { useScratch } = require("../../support/scratch");
const { ADMIN_CONF } = require("../../support/world");

describe("muster kubeconfig", () => {
  const write = useScratch();
  const of = (name, address = "192.0.2.1") => exportedKubeconfig(ADMIN_CONF, address, name);

  it("needs a person who is not one of Kubernetes' own, and a short time", () => {
    const person = (more) => personOf({ user: "dev", group: [], for: "8h", ...more });
    assert.deepEqual([person().seconds, person({ user: undefined, merge: true })], [28800, undefined]);
    assert.throws(() => person({ user: undefined }), /--user: is missing/);
    assert.throws(() => person({ user: undefined, merge: true, group: ["a"] }), /--user: is missing/);
    assert.throws(() => person({ group: ["system:masters"] }), /Kubernetes' own/);
    for (const time of ["9m", "31d", "8", "1y"])
      assert.throws(() => person({ for: time }), /not a time from 10m to 30d/);
  });

  it("replaces its own entries in a file, through a link, and keeps the rest", () => {
    const file = write("config", `\ufeff${of("home").replaceAll("\n", "\r\n")}`);
    fs.symlinkSync(file, `${file}-link`);
    for (const address of ["192.0.2.2", "192.0.2.3"]) mergeInto(`${file}-link`, of("work", address));
    const merged = yaml.load(fs.readFileSync(file, "utf8"));
    assert.deepEqual(
      merged.clusters.map(({ cluster }) => cluster.server),
      ["https://192.0.2.1", "https://192.0.2.3"],
    );
    assert.deepEqual(
      [merged["current-context"], merged.users.length, fs.statSync(file).mode & 0o777],
      ["home", 2, 0o600],
    );
  });

  it("makes a file that is missing, and leaves one that it cannot read", () => {
    const broken = write("broken", "users:\n- token: hush\n  - x: [");
    assert.throws(() => mergeInto(broken, of("work")), /^(?![^]*hush).*not valid YAML at line 3/);
    mergeInto(`${broken}-new/config`, of("work"));
    assert.deepEqual(yaml.load(fs.readFileSync(`${broken}-new/config`, "utf8")), yaml.load(of("work")));
  });
});
