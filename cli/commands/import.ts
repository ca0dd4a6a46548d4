import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Command, Option } from "commander";
import { messageOf, MusterError } from "../../config/errors";
import { nativeText } from "../../config/formats/native";
import { LATEST_READING } from "../../config/layer";
import { checkFile } from "../../config/summary";
import { shellWord } from "../../config/text/shell";
import { printable } from "../../config/text/terminal";
import { formatPath } from "../../config/text/tree";

export const command = new Command("import")
  .description("Write a KubeKey or Kubespray file as a Muster host list, leaving its passwords to stack secrets.")
  .argument("<file>", "the file to convert; it is not changed")
  .option("-o, --output <file>", "write to this new file instead of standard output")
  .addOption(
    new Option("--reading <number>", "for a running cluster, its reading of the file (default: the latest)").choices(
      Array.from({ length: LATEST_READING }, (_, index) => String(index + 1)),
    ),
  )
  .action(importFile);

function importFile(file: string, { output, reading }: { output?: string; reading?: string }): void {
  const { imported, format, refusals, warnings, isNewer } = checkFile(file, { reading: Number(reading) || undefined });
  const notes = [...refusals, ...warnings];
  const { text, secrets } = nativeText(imported, dirname(output ?? "."), [`From ${file} (${format}).`, ...notes]);
  if (output === undefined) process.stdout.write(text);
  else writeNew(output, text);
  const advice = notes.map((note) => `warning: ${note}`);
  if (isNewer && !reading)
    advice.push(
      "It has keys that earlier releases left out. For a cluster that runs already, import with its own reading, such as --reading 1.",
    );
  advice.push(
    "Point the stack at the new list:",
    `  pulumi config set muster:inventory ${shellWord(output ?? "FILE")}`,
  );
  if (secrets.length > 0) advice.push("Passwords and keys were left out. Each command asks for one, and encrypts it:");
  for (const path of secrets) {
    const input = path.at(-1) === "key" ? " < KEY_FILE" : "";
    advice.push(`  pulumi config set --secret --path ${shellWord(`muster:${formatPath(path)}`)}${input}`);
  }
  console.error(advice.map(printable).join("\n"));
}

function writeNew(file: string, text: string): void {
  try {
    writeFileSync(file, text, { flag: "wx" });
  } catch (error) {
    const cause = (error as NodeJS.ErrnoException).code === "EEXIST" ? "it exists already" : messageOf(error);
    throw new MusterError(printable(`cannot write ${file}: ${cause}. Choose another name.`));
  }
}
