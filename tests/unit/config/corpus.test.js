// Optional: a folder of inventories, each with a NAME.expected.json in the form of `muster check --json`.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { readHostList } = require("../../../config/load");
const { checkFile } = require("../../../config/summary");
const { problemsOf } = require("./support");

const shared = path.join(__dirname, "../../../../shared");
const folder = process.env.MUSTER_CORPUS ?? path.join(shared, "inventories");
const names = fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => /\.(yaml|ini)$/.test(name)) : [];

describe("the inventory corpus", () => {
  if (names.length === 0) it("needs a folder of inventories in MUSTER_CORPUS");
  for (const name of names) {
    it(`reads ${name} as expected`, () => {
      const file = path.join(folder, name);
      const {
        ok,
        mentions,
        passwords = {},
        ...expected
      } = JSON.parse(fs.readFileSync(file.replace(/\.\w+$/, ".expected.json"), "utf8"));
      if (!ok) {
        const errors = problemsOf(() => checkFile(file))
          .join("\n")
          .replaceAll(file, "")
          .toLowerCase();
        return assert.deepEqual(
          mentions.filter((word) => !errors.includes(word.toLowerCase())),
          [],
          errors,
        );
      }
      const { summary, settings } = checkFile(file);
      assert.deepEqual(summary, expected);
      for (const [host, password] of Object.entries(passwords)) {
        assert.equal(String(settings.hosts[host].ssh?.password ?? settings.ssh.password), password);
      }
    });
  }

  const sixty = path.join(shared, "examples/kubekey-60-hosts.yaml");
  if (fs.existsSync(sixty))
    it("reads the cluster of 60 hosts", () => assert.equal(readHostList(sixty).hosts.length, 60));
});
