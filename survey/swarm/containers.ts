/** The listed containers, as a manager sees them. */
import type { HostSpec } from "../../config/spec";
import type { Runner } from "../../ssh/run";
import { declareScript } from "../../ssh/script";
import type { Layout } from "./layout";

export interface LiveContainer {
  readonly id: string;
  readonly node?: string;
  readonly isRunning: boolean;
  readonly exitCode: number;
  readonly restarts: number;
  readonly upSeconds: number;
  readonly lastOutput: string;
}

interface Inspected {
  Id: string;
  Node?: { Name: string };
  RestartCount: number;
  State: { Running: boolean; Restarting: boolean; ExitCode: number; StartedAt: string };
}

const script = declareScript<
  { MANAGER: string; CONTAINERS: string[]; WAIT_SECONDS: number },
  "time" | `${"container" | "log"}:${string}`
>(__dirname, "containers.sh");

/** Docker opens each piece of a log with eight bytes: its stream, three zeroes and its length. */
// eslint-disable-next-line no-control-regex
const FRAME = /[\x01\x02]\0{3}[^]{4}/g;

/** By name. One that the manager does not know, or whose engine is down, is undefined. */
export async function surveyContainers(
  layout: Layout,
  manager: HostSpec,
  run: Runner,
  WAIT_SECONDS = 0,
): Promise<Map<string, LiveContainer | undefined>> {
  const CONTAINERS = Object.keys(layout.settings.containers);
  const facts = await run(manager, script({ MANAGER: layout.managerAddress(manager), CONTAINERS, WAIT_SECONDS }));
  const parse = (name: string, text: string): LiveContainer => {
    const { Id, Node, RestartCount, State } = JSON.parse(text) as Inspected;
    return {
      id: Id,
      node: Node?.Name,
      isRunning: State.Running && !State.Restarting,
      exitCode: State.ExitCode,
      restarts: RestartCount,
      upSeconds: Number(facts.time) - Date.parse(State.StartedAt) / 1000,
      lastOutput: (facts[`log:${name}`] ?? "").replace(FRAME, "").trim().split("\n").at(-1) ?? "",
    };
  };
  return new Map(
    CONTAINERS.map((name) => {
      const text = facts[`container:${name}`];
      return [name, text ? parse(name, text) : undefined];
    }),
  );
}
