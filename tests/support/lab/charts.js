// Charts in a lab's mirror and registry: the real add-ons', and a story's own.
const fs = require("node:fs");
const path = require("node:path");
const yaml = require("js-yaml");
const steps = require("../../../lab/build/addons/steps");
const { build, outputOf } = require("../../../lab/build/step");
const { addonImages } = require("../../../lab/services/addons");
const { ensureMirror } = require("../../../lab/services/mirror");
const { ensureRegistry } = require("../../../lab/services/registry");
const { MIRROR_URL, REGISTRY, stateDir } = require("../../../lab/settings");

/** The lab's own modules take its name from the environment. */
async function within(lab, act) {
  const before = process.env.MUSTER_LAB;
  process.env.MUSTER_LAB = lab.name;
  try {
    return await act();
  } finally {
    if (before === undefined) delete process.env.MUSTER_LAB;
    else process.env.MUSTER_LAB = before;
  }
}

const helm = (lab, ...args) => lab.run(["exec", "--", path.join(outputOf(steps.helm), "helm"), ...args]);
const push = (lab, archive, under) => helm(lab, "push", "--plain-http", archive, `oci://${REGISTRY}/${under}`);

/** Adds metrics-server, local-path-provisioner, MetalLB and an older flannel to a lab that is up. */
async function stockAddons(lab) {
  await build([steps.layers, steps.downloads]);
  const downloaded = (name) => path.join(outputOf(steps.downloads), name);
  await within(lab, async () => {
    await ensureMirror([downloaded("mirror")]);
    await ensureRegistry(addonImages());
  });
  const localPath = downloaded(`oci/local-path-provisioner-${steps.LOCAL_PATH}.tgz`);
  await push(lab, localPath, "rancher/local-path-provisioner/charts");
}

/**
 * Packs a chart's folder, and adds it to the lab's chart repository and its registry, beside any earlier versions.
 * Gives the `repository`'s URL, the `oci` reference without a tag, and the path of the `archive`, which goes with the lab.
 */
async function publishChart(lab, folder) {
  await build([steps.helm]);
  const { name, version } = yaml.load(fs.readFileSync(path.join(folder, "Chart.yaml"), "utf8"));
  const served = await within(lab, () => stateDir("mirror", "charts"));
  const repository = `${MIRROR_URL}/charts`;
  const archive = path.join(served, `${name}-${version}.tgz`);
  await helm(lab, "package", folder, "--destination", served);
  await helm(lab, "repo", "index", served, "--url", repository);
  await push(lab, archive, "charts");
  return { repository, oci: `oci://${REGISTRY}/charts/${name}`, archive };
}

module.exports = { publishChart, stockAddons, within };
