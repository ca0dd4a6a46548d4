import { Command } from "commander";
import { MusterError } from "../../config/errors";
import { readHostList } from "../../config/load";
import { describeHost } from "../../config/spec";
import { diagnose, stateOf } from "../../plan/swarm/diagnose";
import { probeSwarm } from "./live";

export const command = new Command("doctor")
  .description("Find out why a classic Swarm lacks a node, even one built by hand. It changes nothing.")
  .argument("<file>", "a host list, or a Pulumi.STACK.yaml")
  .action(examine);

async function examine(file: string): Promise<void> {
  const survey = await probeSwarm(readHostList(file), "hosts");
  if (!survey) {
    throw new MusterError(`${file}: no host has a swarm role, and the doctor knows only Swarms. Name a Swarm's list.`);
  }
  for (const host of survey.layout.hosts) console.log(`${describeHost(host)}: ${stateOf(survey, host)}`);
  const findings = diagnose(survey);
  if (findings.length > 0) throw new MusterError(findings);
  console.log("No fault found.");
}
