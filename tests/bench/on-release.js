// The part of the benchmark against an earlier release, on the hosts and version on which that was timed against Kubespray.
const path = require("node:path");
const { ReleasedProject } = require("../support/lab/releases");
const { hostsOf, withHosts } = require("./fresh-hosts");
const { inRounds } = require("./rounds");

const [COMMIT, VERSION, COUNT] = ["900f96c", "v1.34.3", 3];

const listOf = (count) => ({ hosts: hostsOf(count, 1), kubernetes: { version: VERSION } });

async function buildAndAdd(project, watch) {
  if (project instanceof ReleasedProject) watch.env.MUSTER_DEFAULTS = path.join(project.folder, "defaults.yaml");
  await project.init();
  // Not timed, so that neither pays for compiling its TypeScript.
  project.write("hosts.yaml", listOf(COUNT));
  await project.pulumi("preview");
  return {
    build: await watch.up(project, listOf(COUNT), "start"),
    add: await watch.up(project, listOf(COUNT + 1), "join"),
  };
}

async function onRelease(lab) {
  const timed = (project) => withHosts(lab, listOf(COUNT + 1), "--blank", buildAndAdd, project);
  const results = await inRounds({ released: () => timed(new ReleasedProject(lab, COMMIT)), muster: () => timed() });
  return { commit: COMMIT, version: VERSION, count: COUNT, ...results };
}

module.exports = { onRelease };
