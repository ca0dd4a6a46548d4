import type { Fault } from "./cross-checks";
import { section } from "./fields";
import type { Tree } from "./tree";

export const swarm = section({});

export function* swarmFaults(_settings: Tree): Generator<Fault> {}
