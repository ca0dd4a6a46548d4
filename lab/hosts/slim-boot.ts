import fs from "node:fs";
import path from "node:path";
import type { LabHost } from "../records";

/** Takes a list as the kernel spells it, such as "0-2,8". */
export function processorsIn(list: string): number[] {
  return [...list.matchAll(/(\d+)(?:-(\d+))?/g)].flatMap(([, first, last = first]) =>
    Array.from({ length: Number(last) - Number(first) + 1 }, (_, i) => Number(first) + i),
  );
}

/** The start of a slim worker's boot command. Processors are assigned round-robin, by address. */
export function slimmed({ slim, address }: LabHost): string[] {
  if (!slim) return [];
  const all = processorsIn(/^Cpus_allowed_list:(.*)/m.exec(fs.readFileSync("/proc/self/status", "utf8"))?.[1] ?? "");
  const processor = all[Number(address.split(".").at(-1)) % all.length];
  return ["sh", path.join(__dirname, "../machine/slim.sh"), String(processor)];
}
