/** What the lab builds of Cilium, for the stories that ask for it. No `lab up` does. */
import path from "node:path";
import { cilium } from "../../../config/networks/cilium";
import { DEFAULT_VERSION, minorOf } from "../../../config/releases/versions";
import type { Image } from "../../services/images";
import { compiled } from "../programs";
import { outputOf, type Step } from "../step";
import { debian } from "../steps";

export const VERSION = cilium.versionFor(minorOf(DEFAULT_VERSION));
const WITH_GO = { seconds: 20, files: ["../modules/go.sh"], programs: ["go"] };
const files = ["../layers/layer.sh"];

/** Its folder holds mirror/, with the chart. It compiles nothing. */
export const source: Step = {
  ...WITH_GO,
  name: "cilium-source",
  script: "cilium/source.sh",
  inputs: { VERSION, CHART: cilium.source(VERSION) },
};

const programs = compiled({ ...WITH_GO, name: "cilium-module", script: "cilium/module.sh", inputs: { VERSION } }, 600);

export const runtime: Step = {
  name: "cilium-runtime",
  script: "cilium/runtime.sh",
  seconds: 60,
  inputs: {},
  files,
  programs: ["mmdebstrap"],
};

export const layers: Step = {
  name: "cilium-layers",
  script: "cilium/layers.sh",
  seconds: 5,
  inputs: { SOURCE: source, PROGRAMS: programs, DEBIAN: debian },
  files,
};

/** The agent's is only for virtual machines: it attaches programs to the kernel, which other hosts share with the machine. */
export function images(): Record<"cilium" | "operator-generic", Image> {
  const own = (name: string): string => path.join(outputOf(layers), name);
  return {
    cilium: { name: `cilium/cilium:v${VERSION}`, layers: [path.join(outputOf(runtime), "runtime"), own("agent")] },
    "operator-generic": { name: `cilium/operator-generic:v${VERSION}`, layers: [own("operator")] },
  };
}
