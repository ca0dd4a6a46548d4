/** The images of a classic Swarm, under the names that the product asks for by default. */
import path from "node:path";
import type { Spec } from "../config/spec";
import { compiled, goModule } from "./build/programs";
import { build, outputOf, type Step } from "./build/step";
import { etcdLayer } from "./build/steps";
import { common, type Image, layerIn } from "./images";
import { findProgram, say } from "./processes";

const SOURCES = ["main", "etcd", "cluster", "manage"].map((name) => `../stand-ins/swarm/${name}.go`);
const standIn = compiled(goModule("swarm", {}, ...SOURCES), 10);
const ETCD = "3.5.25";

function layerOf(given: string | undefined): Step {
  const files = ["layer.sh", ...(given ? [given] : [])];
  return { name: "swarm-layer", seconds: 1, inputs: given ? { GIVEN: given } : { STAND_IN: standIn }, files };
}

/** Builds them if the list has a Swarm. The real `swarm` is used if MUSTER_LAB_TOOLS has it. */
export async function obtainSwarmImages({ hosts }: Spec): Promise<Image[]> {
  if (!hosts.some(({ roles }) => roles.includes("swarm-node"))) return [];
  const folder = process.env.MUSTER_LAB_TOOLS;
  const given = folder ? findProgram("swarm", [folder]) : undefined;
  const layer = layerOf(given);
  await build([layer, etcdLayer(ETCD)]);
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
