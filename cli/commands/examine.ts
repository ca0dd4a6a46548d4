import { MusterError } from "../../config/errors";
import { readHostList } from "../../config/load";
import { describeHost } from "../../config/spec";
import { diagnose, stateOf } from "../../plan/swarm/diagnose";
import { run } from "../../ssh/run";
import { Survey } from "../../survey/swarm";
import { Layout } from "../../survey/swarm/layout";

/** What `muster doctor` does: prints how each host stands, and fails with every finding. */
export async function examine(file: string): Promise<void> {
  const layout = new Layout(readHostList(file));
  if (layout.hosts.length === 0) {
    throw new MusterError(`${file}: no host has a swarm role, and the doctor knows only Swarms. Name a Swarm's list.`);
  }
  const survey = await new Survey(layout).probe(layout.hosts, run);
  for (const host of layout.hosts) console.log(`${describeHost(host)}: ${stateOf(survey, host)}`);
  const findings = diagnose(survey);
  if (findings.length > 0) throw new MusterError(findings);
  console.log("No fault found.");
}
