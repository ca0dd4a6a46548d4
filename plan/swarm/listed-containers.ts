/** Whether the listed containers stay up. */
import { quoted } from "../../config/text/terminal";
import type { LiveContainer } from "../../survey/swarm/containers";

/** Docker counts a container as started once it has run for this long. */
export const STAYS_UP_SECONDS = 10;

type Containers = ReadonlyMap<string, LiveContainer | undefined>;

export function containerFaults(containers: Containers): { name: string; fault: string }[] {
  return [...containers].flatMap(([name, live]) => {
    const setting = `swarm.containers.${name}`;
    if (!live)
      return [
        {
          name,
          fault: `${setting}: no manager has it. If its node is down, bring that back; else run pulumi up --refresh.`,
        },
      ];
    const { node, isRunning, exitCode, restarts, upSeconds, lastOutput } = live;
    if (isRunning && (restarts === 0 || upSeconds >= STAYS_UP_SECONDS)) return [];
    const facts = [
      !isRunning && `exit code ${exitCode}`,
      `${restarts} restarts`,
      lastOutput && `its last output: ${quoted(lastOutput)}`,
    ];
    const fault = `${setting}: does not stay up on ${node} (${facts.filter(Boolean).join("; ")}). Correct its command, env or image.`;
    return [{ name, fault }];
  });
}
