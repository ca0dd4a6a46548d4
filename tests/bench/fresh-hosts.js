// Lab hosts that one measurement has to itself.
const { execCommand } = require("../../lab");
const { Project } = require("../support/project");
const { controlPlane, worker } = require("../support/world");
const { Stopwatch } = require("./stopwatch");

const CONTROL_PLANES = 3;

function hostsOf(count) {
  const entry = (_, i) => (i < CONTROL_PLANES ? [`m${i}`, controlPlane(10 + i)] : [`n${i}`, worker(10 + i)]);
  return Object.fromEntries(Array.from({ length: count }, entry));
}

/** Runs `measure` with the list's hosts, of that kind. */
async function withHosts(lab, list, kind, measure) {
  const project = new Project(lab);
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

module.exports = { CONTROL_PLANES, hostsOf, withHosts };
