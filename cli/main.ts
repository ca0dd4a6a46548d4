import { Command } from "commander";
import { MusterError } from "../config/errors";
import { labCommand } from "./lab";

const program = new Command("muster")
  .description("What Muster does without a deployment. Clusters are built by `pulumi up`.")
  .enablePositionalOptions()
  .addCommand(labCommand());

program.parseAsync().catch((error: unknown) => {
  if (!(error instanceof MusterError)) throw error;
  console.error(`muster: ${error.message}`);
  process.exitCode = 1;
});
