import { spawnSync } from "node:child_process";

/**
 * The command provider shows a command's output only as passing status lines. So these also go to the engine's own log,
 * which Pulumi prints when the run ends. The provider, this process's parent, has the engine's address as an argument.
 */
export async function warnAtTheEnd(warnings: readonly string[]): Promise<void> {
  if (warnings.length === 0) return;
  for (const warning of warnings) console.error(`warning: ${warning}`);
  const { stdout } = spawnSync("ps", ["-ww", "-o", "args=", "-p", String(process.ppid)], { encoding: "utf8" });
  const [, address] = /pulumi-resource-command.* (127\.0\.0\.1:\d+)/.exec(stdout ?? "") ?? [];
  if (!address) return;
  process.env.PULUMI_NODEJS_ENGINE = address;
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- the SDK reads that variable as it loads
  const { log } = require("@pulumi/pulumi") as typeof import("@pulumi/pulumi");
  for (const warning of warnings) await log.warn(warning);
}
