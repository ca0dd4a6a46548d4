// The part of the benchmark that runs on lab hosts.
const assert = require("node:assert/strict");
const { randomBytes } = require("node:crypto");
const os = require("node:os");
const path = require("node:path");
const { prepareScript } = require("../../components/kubernetes/prepare/script");
const { networkUrl } = require("../../config/releases/downloads");
const { isControlPlane } = require("../../config/spec");
const { validate } = require("../../config/schema/validate");
const { execCommand } = require("../../lab");
const { SITE_DEFAULTS } = require("../../lab/site-defaults");
const { initConfig } = require("../../plan/render/kubeadm");
const { render } = require("../../ssh/script");
const { Project } = require("../support/project");
const { controlPlane, worker } = require("../support/world");
const { busyShare, stepSeconds, Stopwatch, UP } = require("./stopwatch");

const CONTROL_PLANES = 3;
const SMALL = 4;
/** That of the recorded figures. baseline.sh has no waivers for cgroup v1, which later ones need. */
const VERSION = "v1.34.3";

function listOf(count) {
  const entry = (_, i) => (i < CONTROL_PLANES ? [`m${i}`, controlPlane(10 + i)] : [`n${i}`, worker(10 + i)]);
  return {
    hosts: Object.fromEntries(Array.from({ length: count }, entry)),
    kubernetes: { version: VERSION, podsCidr: "10.244.0.0/16" },
  };
}

/** Runs `measure` with `count` fresh hosts and one to spare. */
async function withHosts(lab, count, measure) {
  const project = new Project(lab);
  try {
    await project.boot(listOf(count + 1), "--slim");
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

async function buildByScript(project, watch, count) {
  const spec = validate([SITE_DEFAULTS, listOf(count)].map((settings) => ({ source: "bench", settings })));
  const wanted = { spec, identity: { id: "baseline", project: "bench", stack: "bench" } };
  // Muster learns this in its survey.
  const facts = {
    machine: os.machine(),
    containerdConfig: await project.lab.on("m0", "cat /etc/containerd/config.toml"),
  };
  for (const host of spec.hosts) {
    const script = prepareScript(wanted, { host, facts });
    project.write(`${host.address}.sh`, render(host, { ...script, values: { ...script.values, REPORT_ONLY: false } }));
  }
  project.write(
    "kubeadm.yaml",
    initConfig(spec, spec.hosts[0], { certificateKey: `a${randomBytes(32).toString("hex").slice(1)}` }),
  );
  const addresses = (ofControlPlanes) =>
    spec.hosts.flatMap((host) => (isControlPlane(host) === ofControlPlanes ? host.address : [])).join(" ");
  const command = ["bash", path.join(__dirname, "baseline.sh"), addresses(true), addresses(false)];
  const site = { NETWORK_URL: networkUrl(spec, spec.downloads.mirror), REGISTRY: spec.images.registry };
  return (await watch.time(project.folder, command, site)).seconds;
}

async function emptyPreview(lab, watch) {
  const empty = new Project(lab, "empty");
  empty.write("index.ts", "");
  await empty.init();
  await watch.time(empty.folder, UP);
  return (await watch.preview(empty.folder).finally(() => empty.remove())).seconds;
}

async function buildAndAdd(project, watch, count) {
  const { lab, folder } = project;
  const names = Object.keys(listOf(count).hosts);
  const total = (logins, from = 0) =>
    Object.values(logins)
      .slice(from)
      .reduce((sum, each) => sum + each, 0);
  project.write("hosts.yaml", listOf(count));
  await project.init();
  const build = await watch.time(folder, UP);
  const built = await lab.logins(names);
  const preview = await watch.preview(folder);
  const previewed = await lab.logins(names);
  const empty = await emptyPreview(lab, watch);
  const busyAtRest = await busyShare(20);
  project.write("hosts.yaml", listOf(count + 1));
  const add = await watch.time(folder, UP);
  assert.match(add.output, new RegExp(`Plan: join n${count}\\s`));
  return {
    build: build.seconds,
    preview: preview.seconds,
    emptyPreview: empty,
    previewLogins: (total(previewed) - total(built)) / 3,
    busyAtRest,
    add: add.seconds,
    addSteps: stepSeconds(add.output),
    oldWorkerLogins: total(await lab.logins(names), CONTROL_PLANES) - total(built, CONTROL_PLANES),
    mebibytes: Math.max(...[build, preview, add].map(({ mebibytes }) => mebibytes)),
  };
}

async function onHosts(lab, count) {
  const sized = (size, measure) => withHosts(lab, size, (project, watch) => measure(project, watch, size));
  const small = await sized(SMALL, buildAndAdd);
  const baseline = await sized(count, buildByScript);
  return {
    count,
    controlPlanes: CONTROL_PLANES,
    smallCount: SMALL,
    baseline,
    small,
    large: await sized(count, buildAndAdd),
  };
}

module.exports = { onHosts };
