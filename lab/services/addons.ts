/** The images of the add-ons and of an older flannel, under upstream's paths. Only the long stories ask for these. */
import path from "node:path";
import { FLANNEL, layers, LOCAL_PATH, METALLB, METRICS_SERVER } from "../build/addons/steps";
import { outputOf } from "../build/step";
import { common, flannelImages, type Image } from "./images";

/** They name no user: the charts do, for the programs that need no root. */
export function addonImages(): Image[] {
  const own = (name: string): string => path.join(outputOf(layers), name);
  const alone = (name: string, program: string): Image => ({
    name,
    layers: [own(program)],
    entrypoint: [`/${program}`],
  });
  return [
    alone(`metrics-server/metrics-server:v${METRICS_SERVER}`, "metrics-server"),
    alone(`metallb/controller:v${METALLB}`, "controller"),
    alone(`metallb/speaker:v${METALLB}`, "speaker"),
    {
      name: `rancher/local-path-provisioner:v${LOCAL_PATH}`,
      layers: [own("local-path")],
      cmd: ["/usr/bin/local-path-provisioner"],
    },
    { name: "library/busybox:1.37.0", layers: common("busybox"), cmd: ["sh"] },
    ...flannelImages(FLANNEL, own("flannel"), "1.9.1-flannel3"),
  ];
}
