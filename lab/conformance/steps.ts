/** What the lab builds for Kubernetes' conformance suite, from the source of the default version. */
import { DEFAULT_VERSION } from "../../config/releases/versions";
import { clusterModule, compiled, goModule } from "../build/programs";
import type { Step } from "../build/step";
import { REGISTRY } from "../settings";

export const source = goModule("conformance", { CLUSTER_MODULE: clusterModule });
export const programs = compiled(source, 120);

export const e2e: Step = {
  ...compiled(source, 180),
  name: "e2e",
  script: "modules/compile-e2e.sh",
  inputs: { MODULE: source, VERSION: DEFAULT_VERSION },
};

export const base: Step = {
  name: "conformance-base",
  script: "layers/conformance-base.sh",
  seconds: 60,
  inputs: {},
  files: ["layer.sh", "../stand-ins/busybox-sh.sh"],
  programs: ["mmdebstrap"],
};

export const layers: Step = {
  name: "conformance-layers",
  script: "layers/conformance-layers.sh",
  seconds: 5,
  inputs: { MODULE: source, PROGRAMS: programs, E2E: e2e, REGISTRY },
  files: ["layer.sh"],
};
