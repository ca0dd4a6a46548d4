import { Command } from "commander";

export function doctorCommand(): Command {
  return new Command("doctor")
    .description("Find out why a classic Swarm lacks a node, even one built by hand. It changes nothing.")
    .argument("<file>", "a host list, or a Pulumi.STACK.yaml")
    .action((file: string) => {
      // eslint-disable-next-line @typescript-eslint/no-require-imports -- so that other commands start without it
      const { examine } = require("./examine") as typeof import("./examine");
      return examine(file);
    });
}
