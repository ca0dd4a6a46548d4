import { Command } from "commander";
import { MusterError } from "../config/errors";
import { backupCommand } from "./backup";
import { checkCommand } from "./check";
import { doctorCommand } from "./doctor";
import { importCommand } from "./import";
import { labCommand } from "./lab";
import { planCommand } from "./plan";
import { restoreCommand } from "./restore";
import { statusCommand } from "./status";

const program = new Command("muster")
  .description("What Muster does without a deployment. Clusters are built by `pulumi up`.")
  .enablePositionalOptions()
  .addCommand(checkCommand())
  .addCommand(importCommand())
  .addCommand(planCommand())
  .addCommand(statusCommand())
  .addCommand(backupCommand())
  .addCommand(restoreCommand())
  .addCommand(doctorCommand())
  .addCommand(labCommand());

program.parseAsync().catch((error: unknown) => {
  if (!(error instanceof MusterError)) throw error;
  console.error(`muster: ${error.message}`);
  process.exitCode = 1;
});
