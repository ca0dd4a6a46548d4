// Scratch files and short ways to read them, for the tests of config/.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { MusterError } = require("../../../config/errors");
const { loadSpec } = require("../../../config/load");
const { checkFile } = require("../../../config/summary");

const root = fs.mkdtempSync(path.join(os.tmpdir(), "muster-config-"));
process.on("exit", () => fs.rmSync(root, { recursive: true, force: true }));

const fixture = (name) => path.join(__dirname, "../../fixtures/inventories", name);
const fixtureText = (name) => fs.readFileSync(fixture(name), "utf8");

/** Writes a file named "list", with no extension to go by, and others beside it. Gives its path. */
function write(content, beside = {}) {
  const folder = fs.mkdtempSync(path.join(root, "case-"));
  for (const [name, text] of Object.entries({ list: content, ...beside })) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text);
  }
  return path.join(folder, "list");
}

/** A fixture's text with these replacements, each of which must apply. */
function edited(name, ...changes) {
  return changes.reduce((text, [from, to]) => {
    assert.ok(text.includes(from), `${name} has no ${from}`);
    return text.replace(from, () => to);
  }, fixtureText(name));
}

const shorten = (message) => message.replace(/\S*case-\w+\//g, "");

/** The problems that the call throws, without the scratch folder. */
function problemsOf(call) {
  try {
    call();
  } catch (error) {
    if (error instanceof MusterError) return error.problems.map(shorten);
    throw error;
  }
  return assert.fail("nothing was refused");
}

const check = (content, beside) => checkFile(write(content, beside));
const errorsOf = (content, beside) => problemsOf(() => check(content, beside));
const warningsOf = (content, beside) => check(content, beside).warnings.map(shorten);

/** What `pulumi up` would build from the file and this stack config. */
const specOf = (inventory, settings = {}) => loadSpec({ source: "stack config", settings: { inventory, ...settings } });
const hostOf = (spec, name) => spec.hosts.find((host) => host.name === name);

/** Exactly these messages, in this order. */
function assertMessages(messages, patterns) {
  assert.equal(messages.length, patterns.length, messages.join("\n"));
  patterns.forEach((pattern, index) => assert.match(messages[index], pattern));
}

module.exports = {
  assertMessages,
  check,
  edited,
  errorsOf,
  fixture,
  fixtureText,
  hostOf,
  problemsOf,
  specOf,
  warningsOf,
  write,
};
