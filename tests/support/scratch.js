const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

/** Gives the enclosing `describe` a folder, and a function that writes a file in it and gives its path. */
function useScratch() {
  let folder;
  before(() => (folder = fs.mkdtempSync(path.join(os.tmpdir(), "muster-test-"))));
  after(() => fs.rmSync(folder, { recursive: true }));
  return (name, text) => {
    const file = path.join(folder, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
    return file;
  };
}

module.exports = { useScratch };
