// The plain script of ssh and kubeadm that Muster is timed against.
const { randomBytes } = require("node:crypto");
const path = require("node:path");
const { prepareScript } = require("../../components/kubernetes/prepare/script");
const { networkUrl } = require("../../config/releases/downloads");
const { isControlPlane } = require("../../config/spec");
const { validate } = require("../../config/schema/validate");
const { SITE_DEFAULTS } = require("../../lab/site-defaults");
const { initConfig } = require("../../plan/render/kubeadm");
const { render } = require("../../ssh/script");

/**
 * Builds the list's cluster or, with `added`, joins that host of it. Gives the seconds. `facts` are those that Muster
 * learns in its survey, `prepare` is a script to run in place of Muster's own, and `env` is for baseline.sh.
 */
async function runBaseline(project, watch, list, { facts, prepare, added, env }) {
  const spec = validate([SITE_DEFAULTS, list].map((settings) => ({ source: "bench", settings })));
  const wanted = { spec, identity: { id: "baseline", project: "bench", stack: "bench" } };
  for (const host of spec.hosts) {
    const script = prepareScript(wanted, { host, facts }, [], false);
    project.write(`${host.address}.sh`, render(host, { ...script, file: prepare ?? script.file }));
  }
  const certificateKey = `a${randomBytes(32).toString("hex").slice(1)}`;
  project.write("kubeadm.yaml", initConfig(spec, spec.hosts[0], { certificateKey }));
  const addresses = (ofControlPlanes) =>
    spec.hosts.flatMap((host) => (isControlPlane(host) === ofControlPlanes && host.name !== added ? host.address : []));
  const command = ["bash", path.join(__dirname, "baseline.sh"), addresses(true).join(" "), addresses(false).join(" ")];
  const site = { NETWORK_URL: networkUrl(spec, spec.downloads.mirror), REGISTRY: spec.images.registry };
  return (await watch.time(project.folder, command, { ...site, ...env, ADDED: list.hosts[added]?.address ?? "" }))
    .seconds;
}

module.exports = { runBaseline };
