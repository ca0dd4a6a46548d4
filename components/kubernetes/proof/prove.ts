import pLimit from "p-limit";
import { deletePods, sendTraffic, startPods } from "./scripts";
import { asMusterError } from "../../../config/errors";
import { describeHost, type HostSpec } from "../../../config/spec";
import { type Proof, rangeFault, targetsFor } from "../../../plan/kubernetes/proof";
import type { Runner } from "../../../ssh/run";
import { parseProofPods, type ProofPods } from "../../../survey/kubernetes/proof";

const LOGINS_AT_ONCE = 16;

type Warn = (warning: string) => void;

/** Returns, by name, why each node that failed did. */
export async function prove(proof: Proof, runner: Runner, warn: Warn): Promise<Record<string, string>> {
  const { primary, nodes } = proof;
  if (nodes.length === 0) return {};
  const faultOf = async (host: HostSpec, found: ProofPods): Promise<string | undefined> => {
    const pod = found.pods.find(({ node }) => node === host.name);
    if (found.faults.has(host.name)) return found.faults.get(host.name);
    if (found.full.includes(host.name))
      return void warn(`${describeHost(host)}: has no room for another pod, so its traffic is not checked.`);
    if (!pod) return `${describeHost(host)}: a pod started on it, and then ended. See "journalctl -u kubelet" on it.`;
    if (proof.peer && targetsFor(host.name, found).length === 0)
      warn(`${describeHost(host)}: no pod started on ${proof.peer}, so its traffic to other nodes is not checked.`);
    return (
      rangeFault(host, pod, proof.podsCidr) ??
      runner(host, sendTraffic(proof, pod, found)).then(
        () => undefined,
        (error) => asMusterError(error).message,
      )
    );
  };
  const limit = pLimit(LOGINS_AT_ONCE);
  try {
    const found = parseProofPods(await runner(primary, startPods(proof)));
    const faults = await Promise.all(nodes.map((host) => limit(faultOf, host, found)));
    return Object.fromEntries(nodes.flatMap(({ name }, i) => (faults[i] ? [[name, faults[i]]] : [])));
  } finally {
    await runner(primary, deletePods(proof));
  }
}

/** A proof that cannot be run fails every node, so that the roll call still revokes the join credentials. */
export async function proveForUp(proof: Proof, runner: Runner, warn: Warn): Promise<Record<string, string>> {
  const { nodes } = proof;
  return prove(proof, runner, warn).catch((error) => {
    const { message } = asMusterError(error);
    return Object.fromEntries(nodes.map(({ name }) => [name, message]));
  });
}

export function progressOf({ nodes, seconds }: Proof): string {
  return `checking the pod traffic of ${nodes.length} nodes; each wait takes up to ${seconds} s`;
}
