/** The images of a classic Swarm, under the names that the product asks for by default. */
import path from "node:path";
import { outputOf, type Step } from "./build/step";
import { commonLayers } from "./build/steps";
import type { Image } from "./images";
import { findProgram } from "./processes";

const standIn: Step = {
  name: "swarm",
  seconds: 10,
  inputs: {},
  files: ["go.sh", ...["main", "etcd", "cluster", "manage"].map((name) => `../stand-ins/swarm/${name}.go`)],
  programs: ["go"],
};

/** The real program, if MUSTER_LAB_TOOLS has it. */
function givenSwarm(): string | undefined {
  const folder = process.env.MUSTER_LAB_TOOLS;
  return folder ? findProgram("swarm", [path.resolve(folder)]) : undefined;
}

export function swarmOrigin(): string {
  return givenSwarm() ?? "the stand-in";
}

export function swarmLayer(): Step {
  const given = givenSwarm();
  const files = ["layer.sh", ...(given ? [given] : [])];
  return { name: "swarm-layer", seconds: 1, inputs: given ? { GIVEN: given } : { STAND_IN: standIn }, files };
}

export function swarmImages(): Image[] {
  const common = (name: string): string => path.join(outputOf(commonLayers), name);
  return [
    {
      name: "library/swarm:1.2.9",
      layers: [common("libc"), path.join(outputOf(swarmLayer()), "swarm")],
      entrypoint: ["/swarm"],
    },
    { name: "coreos/etcd:v3.5.25", layers: [common("etcd")], cmd: ["/usr/local/bin/etcd"] },
  ];
}
