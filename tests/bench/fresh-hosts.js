// Lab hosts that one measurement has to itself.
const fs = require("node:fs");
const { execCommand } = require("../../lab");
const { mirrorRate } = require("../../lab/settings");
const { Project } = require("../support/project");
const { controlPlane, worker } = require("../support/world");
const { Stopwatch } = require("./stopwatch");

const CONTROL_PLANES = 3;
const BYTES_A_SECOND = 20e6;

function hostsOf(count, controlPlanes = CONTROL_PLANES) {
  const entry = (_, i) => (i < controlPlanes ? [`m${i}`, controlPlane(10 + i)] : [`n${i}`, worker(10 + i)]);
  return Object.fromEntries(Array.from({ length: count }, entry));
}

/** Runs `measure` with the list's hosts, of that kind. */
async function withHosts(lab, list, kind, measure, project = new Project(lab)) {
  try {
    await project.boot(list, kind);
    process.env.MUSTER_LAB = lab.name;
    const { argv, env } = await execCommand(["env"]);
    const results = await measure(project, new Stopwatch(argv, env));
    console.error(JSON.stringify(results));
    return results;
  } finally {
    project.remove();
    await lab.run(["down"]);
  }
}

/** The same on blank hosts, behind a mirror of a real one's speed. */
function withBlankHosts(lab, list, measure) {
  return withHosts(lab, list, "--blank", (project, watch) => {
    fs.writeFileSync(mirrorRate(), String(BYTES_A_SECOND));
    return measure(project, watch);
  });
}

module.exports = { CONTROL_PLANES, hostsOf, withBlankHosts, withHosts };
