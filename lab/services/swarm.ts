/** The images of a classic Swarm, under the names that the product asks for by default. */
import path from "node:path";
import type { Spec } from "../../config/spec";
import { compiled, goModule } from "../build/programs";
import { outputOf, type Step } from "../build/step";
import { etcdLayer } from "../build/steps";
import { findProgram, say } from "../processes";
import { common, type Image, layerIn } from "./images";

const SOURCES = ["main", "etcd", "cluster", "manage"].map((name) => `../stand-ins/swarm/${name}.go`);
const standIn = compiled(goModule("swarm", {}, ...SOURCES), 10);
const ETCD = "3.5.25";

function layerOf(given: string | undefined): Step {
  const files = ["layer.sh", ...(given ? [given] : [])];
  const inputs: Step["inputs"] = given ? { GIVEN: given } : { STAND_IN: standIn };
  return { name: "swarm-layer", script: "layers/swarm-layer.sh", seconds: 1, inputs, files };
}

/** The real `swarm` is used if MUSTER_LAB_TOOLS has it. */
function givenProgram(): string | undefined {
  const folder = process.env.MUSTER_LAB_TOOLS;
  return folder ? findProgram("swarm", [folder]) : undefined;
}

function hasSwarm({ hosts }: Spec): boolean {
  return hosts.some(({ roles }) => roles.includes("swarm-node"));
}

export function swarmSteps(spec: Spec): Step[] {
  return hasSwarm(spec) ? [layerOf(givenProgram()), etcdLayer(ETCD)] : [];
}

/** None unless the list has a Swarm. */
export function swarmImages(spec: Spec): Image[] {
  if (!hasSwarm(spec)) return [];
  const given = givenProgram();
  const layer = layerOf(given);
  say(`using swarm (${given ? "MUSTER_LAB_TOOLS" : "stand-in"})`);
  return [
    {
      name: "library/swarm:1.2.9",
      layers: [...common("libc"), path.join(outputOf(layer), "swarm")],
      entrypoint: ["/swarm"],
    },
    { name: `coreos/etcd:v${ETCD}`, layers: [layerIn(etcdLayer(ETCD))], cmd: ["/usr/local/bin/etcd"] },
  ];
}
