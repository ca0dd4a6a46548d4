/** What a proof of pod traffic learns from the cluster, once its pods have started. */
import type { Facts } from "../../ssh/script";
import { entriesUnder, linesOf } from "../host/facts";

export type ProofFact = "pods" | "dns-pods" | "service" | `fault-${string}` | "full";

export interface ProofPod {
  readonly node: string;
  readonly address: string;
  readonly container: string;
}

export interface ProofPods {
  /** The proof's own pods that run. */
  readonly pods: readonly ProofPod[];
  readonly dnsPods: readonly ProofPod[];
  /** The address of the Service default/kubernetes. */
  readonly service: string;
  /** By node: why it has failed already. */
  readonly faults: ReadonlyMap<string, string>;
  /** The nodes that have no room for another pod. */
  readonly full: readonly string[];
}

function podsIn(text?: string): ProofPod[] {
  return linesOf(text).flatMap((line) => {
    const [node = "", address, container] = line.split(" ");
    return address && container ? [{ node, address, container: container.replace(/^.*\//, "") }] : [];
  });
}

export function parseProofPods(facts: Facts<ProofFact>): ProofPods {
  return {
    pods: podsIn(facts.pods),
    dnsPods: podsIn(facts["dns-pods"]),
    service: facts.service ?? "",
    faults: new Map(entriesUnder("fault-", facts)),
    full: linesOf(facts.full),
  };
}
