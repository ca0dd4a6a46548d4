// The plain script of ssh and kubeadm that Muster is timed against.
const { randomBytes } = require("node:crypto");
const os = require("node:os");
const path = require("node:path");
const { prepareScript } = require("../../components/kubernetes/prepare/script");
const { networkUrl } = require("../../config/releases/downloads");
const { isControlPlane } = require("../../config/spec");
const { validate } = require("../../config/schema/validate");
const { SITE_DEFAULTS } = require("../../lab/site-defaults");
const { initConfig } = require("../../plan/render/kubeadm");
const { render } = require("../../ssh/script");

/** The lab's hosts may have cgroup v1. */
const WAIVERS = {
  kubernetes: { kubeadm: { ignorePreflightErrors: ["SystemVerification"], kubelet: { failCgroupV1: false } } },
};

/**
 * Does the `task` of baseline.sh for the list's cluster, and gives the seconds. "add" joins the list's last host.
 * With the `containerdConfig` of preloaded hosts, it prepares them with Muster's own script.
 */
async function runBaseline(project, watch, list, task, containerdConfig) {
  const spec = validate([SITE_DEFAULTS, WAIVERS, list].map((settings) => ({ source: "bench", settings })));
  const wanted = { spec, identity: { id: "baseline", project: "bench", stack: "bench" } };
  const plain = path.join(__dirname, task === "upgrade" ? "plain-upgrade.sh" : "plain-prepare.sh");
  for (const host of spec.hosts) {
    const script = prepareScript(wanted, { host, facts: { machine: os.machine(), containerdConfig } }, [], false);
    const write = (name, more) => project.write(`${name}.sh`, render(host, { ...script, ...more }));
    write(host.address, !containerdConfig && { file: plain });
    for (const PART of task === "upgrade" ? ["kubeadm", "kubelet"] : []) {
      write(`${host.address}-${PART}`, { file: plain, values: { ...script.values, PART } });
    }
  }
  const certificateKey = `a${randomBytes(32).toString("hex").slice(1)}`;
  project.write("kubeadm.yaml", initConfig(spec, spec.hosts[0], { certificateKey }));
  const inOrder = Object.keys(list.hosts).map((name) => spec.hosts.find((host) => host.name === name));
  const addresses = (hosts) => hosts.map(({ address }) => address).join(" ");
  const groups = [inOrder.filter(isControlPlane), inOrder.filter((host) => !isControlPlane(host))].map(addresses);
  const env = {
    NETWORK_URL: networkUrl(spec, spec.downloads.mirror),
    REGISTRY: spec.images.registry,
    VERSION: spec.kubernetes.version,
  };
  const command = ["bash", path.join(__dirname, "baseline.sh"), task, ...groups];
  return (await watch.time(project.folder, command, env)).seconds;
}

module.exports = { runBaseline };
