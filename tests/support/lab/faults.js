const fs = require("node:fs");
const path = require("node:path");

const FAULTS = fs.readFileSync(path.join(__dirname, "faults.sh"), "utf8");

/** Runs a shell line on each lab host, by name, with the functions of faults.sh. */
function setUpFaults(lab, lines) {
  return Promise.all(Object.entries(lines).map(([host, line]) => lab.on(host, "bash", `${FAULTS}\n${line}\n`)));
}

module.exports = { setUpFaults };
