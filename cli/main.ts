/* eslint-disable @typescript-eslint/no-require-imports -- import() would bypass tsx's CommonJS hook */
import { Command } from "commander";
import { MusterError } from "../config/errors";

const NAMES = [
  "init",
  "check",
  "import",
  "plan",
  "status",
  "kubeconfig",
  "ssh",
  "tunnel",
  "backup",
  "restore",
  "bundle",
  "doctor",
  "lab",
];

const program = new Command("muster")
  .description("What Muster does without a deployment. Clusters are built by `pulumi up`.")
  .enablePositionalOptions();

// Loading them all takes a second, so only the help and an unknown command do.
const asked = NAMES.filter((name) => name === process.argv[2]);
for (const name of asked.length > 0 ? asked : NAMES) {
  const { command } = require(name === "lab" ? "../lab/command" : `./commands/${name}`) as { command: Command };
  program.addCommand(command);
}

// As when the output goes to `head`. 141 is what a shell reports for a program that a closed pipe has ended.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  console.error(
    `muster: cannot write all of its output (${error.code === "EPIPE" ? "the pipe was closed" : error.message}).`,
  );
  process.exit(error.code === "EPIPE" ? 141 : 1);
});

program.parseAsync().catch((error: unknown) => {
  if (!(error instanceof MusterError)) throw error;
  console.error(`muster: ${error.message}`);
  process.exitCode = 1;
});
