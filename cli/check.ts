import { Command } from "commander";
import { MusterError } from "../config/errors";
import { type Checked, checkFile } from "../config/summary";
import { printable, printableLines } from "../config/terminal";
import { valueAt } from "../config/tree";
import { unsupported } from "../plan/unsupported";

export function checkCommand(): Command {
  return new Command("check")
    .description("Read a host list and show its hosts, or every error in it. No host is contacted.")
    .argument("<file>", "a Muster, KubeKey or Kubespray host list, or a Pulumi.STACK.yaml")
    .option("--json", "print the result as JSON")
    .action((file: string, { json }: { json?: boolean }) => (json ? printJson(file) : printTable(file)));
}

function printWarnings({ spec, refusals, warnings }: Checked): void {
  const refused = [...refusals, ...(spec ? unsupported(spec) : [])];
  for (const warning of warnings) console.error(`warning: ${warning}`);
  for (const refusal of refused) console.error(`warning: ${printable(refusal)} Until then, pulumi up refuses.`);
}

function printJson(file: string): void {
  const print = (result: object): void => console.log(printableLines(JSON.stringify(result, null, 2)));
  try {
    const checked = checkFile(file);
    printWarnings(checked);
    print({ ok: true, ...checked.summary });
  } catch (error) {
    if (!(error instanceof MusterError)) throw error;
    print({ ok: false, errors: error.problems });
    process.exitCode = 1;
  }
}

function printTable(file: string): void {
  const checked = checkFile(file);
  const { hosts } = checked.summary;
  const header = ["NAME", "ADDRESS", "PORT", "USER", "INTERNAL ADDRESS", "ROLES"];
  const rows = hosts.map(({ name, address, port, user, internalAddress, roles }) =>
    [name, address, String(port), user ?? "-", internalAddress, roles.join(", ")].map(printable),
  );
  const widths = header.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]): string =>
    row.map((cell, column) => cell.padEnd(Math.min(widths[column] ?? 0, 64))).join("  ");
  console.log([header, ...rows].map((row) => line(row).trimEnd()).join("\n"));
  const facts = Object.entries({
    version: "Kubernetes",
    network: "network",
    podsCidr: "pods",
    servicesCidr: "services",
  })
    .map(([key, label]) => [label, valueAt(checked.settings, ["kubernetes", key])])
    .filter(([, value]) => typeof value === "string")
    .map((fact) => fact.join(" "));
  const count = `${hosts.length} ${hosts.length === 1 ? "host" : "hosts"}`;
  console.log(`\n${printable(`${file} (${checked.format}): ${[count, ...facts].join(", ")}`)}`);
  printWarnings(checked);
}
