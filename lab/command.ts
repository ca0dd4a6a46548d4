/** `muster lab`. */
import { Command, Option } from "commander";
import type { UpOptions } from "./up";

type Lab = typeof import("./index");

/** Loaded on use, so that `muster --help` does not wait for it. */
function lab(): Lab {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- import() would bypass tsx's CommonJS hook
  return require("./index") as Lab;
}

export const command = new Command("lab").description(
  "throw-away hosts on this Linux machine; $MUSTER_LAB names the lab",
);
command
  .command("up")
  .description("boot a host for each one in the list that has none yet")
  .argument("[file]", "a host list or a Pulumi.STACK.yaml", "Pulumi.dev.yaml")
  .option("--blank", "give new hosts only the base system, systemd, sshd and sudo")
  .addOption(new Option("--slim", "give new workers one processor, and one copy of their images").conflicts("blank"))
  .option("--vm <name...>", "give these new hosts a kernel of their own, on Debian 13")
  .option("--upstream", "download upstream's own releases and images, and compile no Kubernetes; lasts until down")
  .action((file: string, options: UpOptions) => lab().up(file, options));
command
  .command("exec")
  .description("run a command on the lab's network, with its Pulumi, state, key and site defaults")
  .usage("-- <command...>")
  .argument("<command...>")
  .action(async (argv: [string, ...string[]]) => {
    process.exitCode = await lab().exec(argv);
  });
command
  .command("ssh")
  .description("run a shell command on a host as root")
  .usage("<name> [-- command...]")
  .argument("<name>")
  .argument("[command...]")
  .action(async (name: string, words: string[]) => {
    process.exitCode = await lab().runAttached(lab().sshCommand(name, words));
  });
for (const [verb, description] of [
  ["off", "cut the power of hosts"],
  ["reboot", "shut hosts down cleanly, and wait until they are back"],
  ["wipe", "boot hosts from fresh disks; their SSH host keys stay"],
] as const) {
  command
    .command(verb)
    .description(description)
    .argument("<name...>")
    .action(async (names: string[]) => void (await Promise.all([...new Set(names)].map(lab()[verb]))));
}
command
  .command("on")
  .description("boot hosts from the disks that they have")
  .argument("<name...>")
  .option("--kernel-args <words>", "add these to a virtual machine's kernel command line, until it is wiped")
  .action(async (names: string[], options: { kernelArgs?: string }) => {
    await Promise.all([...new Set(names)].map((name) => lab().on(name, options)));
  });
command
  .command("offline")
  .description("stop the mirror and the registry, until the next up")
  .action(() => lab().offline());
command
  .command("down")
  .description("remove the hosts, the network and the lab's Pulumi state")
  .action(() => lab().down());
