/** What the lab builds of the add-ons and of an older flannel. Only the long stories ask for these. */
import { clusterModule, clusterPrograms, compiled, goModule } from "../programs";
import type { Step } from "../step";

export const METRICS_SERVER = "0.8.1";
export const LOCAL_PATH = "0.0.37";
export const METALLB = "0.16.2";
export const FLANNEL = "0.28.10";

function moduleOf(name: string, inputs: Step["inputs"]): Step {
  return { ...goModule(name, inputs), script: `addons/${name}.sh`, files: ["../modules/go.sh"] };
}

export const source = moduleOf("addons", { CLUSTER_MODULE: clusterModule, METALLB, LOCAL_PATH, FLANNEL });
export const programs = compiled(source, 120);
export const metricsServer = compiled(moduleOf("metrics-server", { VERSION: METRICS_SERVER }), 180);

/** The module that holds chart 3.13.1, which is METRICS_SERVER's. */
const metricsServerChart = moduleOf("metrics-server-chart", { VERSION: "0.9.2" });

export const helm: Step = {
  name: "helm",
  script: "conda.sh",
  seconds: 10,
  inputs: { PACKAGES: "kubernetes-helm==4.2.0", PROGRAMS: "helm" },
  programs: ["micromamba"],
};

export const downloads: Step = {
  name: "addon-downloads",
  script: "addons/downloads.sh",
  seconds: 2,
  inputs: {
    HELM: helm,
    CLUSTER_PROGRAMS: clusterPrograms,
    MODULE: source,
    METRICS_SERVER_CHART: metricsServerChart,
    METALLB,
    FLANNEL,
  },
};

export const layers: Step = {
  name: "addon-layers",
  script: "addons/layers.sh",
  seconds: 2,
  inputs: { PROGRAMS: programs, METRICS_SERVER: metricsServer },
  files: ["../layers/layer.sh"],
};
