import { progressOf, proveForUp } from "../../components/kubernetes/proof/prove";
import type { Proof } from "../../plan/kubernetes/proof";
import { run } from "../../ssh/run";
import { warnAtTheEnd } from "./engine-log";

/** Returns, by name, why each node that failed did. */
export async function checkTraffic(proof: Proof): Promise<Record<string, string>> {
  console.error(progressOf(proof));
  const warnings: string[] = [];
  const faults = await proveForUp(proof, run, (warning) => warnings.push(warning));
  await warnAtTheEnd(warnings);
  return faults;
}
