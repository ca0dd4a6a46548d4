// Cilium in a lab. Its agent attaches programs to the kernel, so it must never start on a host that shares the machine's.
const path = require("node:path");
const steps = require("../../../lab/build/cilium/steps");
const { build, outputOf } = require("../../../lab/build/step");
const { ensureMirror } = require("../../../lab/services/mirror");
const { ensureRegistry } = require("../../../lab/services/registry");
const { within } = require("./charts");

/** For `files`. It makes a node without Cilium's agent Ready, and gives no pod there an address. */
const NO_NETWORK = {
  "/etc/cni/net.d/99-loopback.conflist": {
    content: JSON.stringify({ cniVersion: "0.4.0", name: "none", plugins: [{ type: "loopback" }] }),
  },
};

/** Adds upstream's chart to the mirror of a lab that is up. */
async function stockChart(lab) {
  await build([steps.source]);
  await within(lab, () => ensureMirror([path.join(outputOf(steps.source), "mirror")]));
}

const buildImages = () => build([steps.runtime, steps.layers]);

/** Adds `operator-generic`, or `cilium`, which is the agent's image, to the registry. */
const stockImage = (lab, name) => within(lab, () => ensureRegistry([steps.images()[name]]));

module.exports = { buildImages, NO_NETWORK, stockChart, stockImage, VERSION: steps.VERSION };
