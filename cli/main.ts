/* eslint-disable @typescript-eslint/no-require-imports -- import() would bypass tsx's CommonJS hook */
import { Command } from "commander";
import { MusterError } from "../config/errors";

const NAMES = ["init", "check", "import", "plan", "status", "backup", "restore", "bundle", "doctor", "lab"];

const program = new Command("muster")
  .description("What Muster does without a deployment. Clusters are built by `pulumi up`.")
  .enablePositionalOptions();

// Loading them all takes a second, so only the help and an unknown command do.
const asked = NAMES.filter((name) => name === process.argv[2]);
for (const name of asked.length > 0 ? asked : NAMES) {
  const { command } = require(name === "lab" ? "../lab/command" : `./commands/${name}`) as { command: Command };
  program.addCommand(command);
}

program.parseAsync().catch((error: unknown) => {
  if (!(error instanceof MusterError)) throw error;
  console.error(`muster: ${error.message}`);
  process.exitCode = 1;
});
