const fs = require("node:fs");
const path = require("node:path");

/** Runs a shell line on each lab host, by name, with the functions of a script. */
function withFunctionsOf(script) {
  const functions = fs.readFileSync(path.join(__dirname, script), "utf8");
  return (lab, lines) =>
    Promise.all(Object.entries(lines).map(([host, line]) => lab.on(host, "bash", `${functions}\n${line}\n`)));
}

module.exports = { setUpFaults: withFunctionsOf("faults.sh"), setUpGuests: withFunctionsOf("guests.sh") };
