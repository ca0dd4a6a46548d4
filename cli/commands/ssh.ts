import { once } from "node:events";
import { promisify } from "node:util";
import { Command } from "commander";
import type { ClientChannel } from "ssh2";
import { messageOf, MusterError } from "../../config/errors";
import { describeHost } from "../../config/spec";
import { quoted } from "../../config/text/terminal";
import { dial } from "../../ssh/dial";
import { specOf } from "./live";

export const command = new Command("ssh")
  .description("log in to a host as the stack would")
  .argument("<name>", "the host's name in the list")
  .argument("[command...]", "after --, what to run there; as with ssh, the host's shell reads it")
  .option("-f, --file <path>", "a host list; without one, the selected Pulumi stack's")
  .action(logIn);

async function logIn(name: string, words: string[], { file }: { file?: string }): Promise<void> {
  const host = specOf(file).hosts.find((each) => each.name === name.toLowerCase());
  if (!host) throw new MusterError(`${quoted(name)}: the list has no such host. Give a name that muster check shows.`);
  const { stdin, stdout, stderr } = process;
  const terminal = words.length === 0 &&
    stdin.isTTY && { term: process.env.TERM, rows: stdout.rows, cols: stdout.columns };
  const client = await dial(host);
  try {
    const open = promisify<ClientChannel>((done) =>
      words.length > 0 ? client.exec(words.join(" "), done) : client.shell(terminal || false, done),
    );
    const channel = await open().catch((error: unknown) => {
      throw new MusterError(`${describeHost(host)}: gives no shell (${messageOf(error)}). Check its sshd_config.`);
    });
    if (terminal) {
      stdin.setRawMode(true);
      stdout.on("resize", () => channel.setWindow(stdout.rows, stdout.columns, 0, 0));
    }
    stdin.pipe(channel).pipe(stdout);
    channel.stderr.pipe(stderr);
    const [code, signal] = (await once(channel, "close")) as [number?, string?];
    if (typeof code !== "number")
      stderr.write(
        `muster: ${describeHost(host)}: ${signal ? `it ended by ${signal}` : "the SSH connection was cut"}.\r\n`,
      );
    // As ssh does.
    process.exitCode = code ?? 255;
  } finally {
    if (terminal) stdin.setRawMode(false);
    stdin.destroy();
    client.end();
  }
}
