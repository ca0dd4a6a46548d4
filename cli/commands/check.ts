import { Command } from "commander";
import { MusterError } from "../../config/errors";
import { readWithStandIns } from "../../config/load";
import { isSupported, supportWarnings } from "../../config/releases/versions";
import { type Checked, checkFile } from "../../config/summary";
import { printable, printableLines } from "../../config/text/terminal";
import { valueAt } from "../../config/text/tree";
import { refusalsWithoutHosts } from "../../plan/kubernetes/settings/without-hosts";
import { table } from "./table";

export const command = new Command("check")
  .description("Read a host list and show its hosts, or every error in it. Only --hosts contacts any.")
  .argument("<file>", "a Muster, KubeKey or Kubespray host list, or a Pulumi.STACK.yaml")
  .option("--json", "print the result as JSON")
  .option("--hosts", "also log in to the hosts, and report all that pulumi up would refuse; changes nothing")
  .action(async (file: string, { json, hosts }: { json?: boolean; hosts?: boolean }) => {
    if (json) return printJson(file, hosts);
    printTable(file, hosts);
    if (!hosts) return;
    await probeHosts(file);
    console.log("The hosts have no fault that would stop pulumi up.");
  });

/** The plan for the real hosts knows better, since a running cluster may be spared what a new one is refused. */
function check(file: string, probes?: boolean): Checked {
  return checkFile(file, { judge: probes ? () => [] : refusalsWithoutHosts });
}

async function probeHosts(file: string): Promise<void> {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- so that a check of the file starts without SSH
  const { checkHosts } = require("./check-hosts") as typeof import("./check-hosts");
  const warnings = await checkHosts(readWithStandIns(file)).catch((error: unknown) => {
    throw error instanceof MusterError ? new MusterError(error.problems.map(printableLines)) : error;
  });
  for (const warning of warnings) console.error(`warning: ${printableLines(warning)}`);
}

function printWarnings({ refusals, warnings, summary }: Checked): void {
  const version = summary.kubernetesVersion ?? undefined;
  for (const warning of [...warnings, ...(isSupported(version) ? supportWarnings(version) : [])])
    console.error(`warning: ${warning}`);
  for (const refusal of refusals) console.error(`warning: ${printable(refusal)} Until then, pulumi up refuses.`);
}

async function printJson(file: string, hosts?: boolean): Promise<void> {
  const print = (result: object): void => console.log(printableLines(JSON.stringify(result, null, 2)));
  try {
    const checked = check(file, hosts);
    printWarnings(checked);
    if (hosts) await probeHosts(file);
    print({ ok: true, ...checked.summary });
  } catch (error) {
    if (!(error instanceof MusterError)) throw error;
    print({ ok: false, errors: error.problems });
    process.exitCode = 1;
  }
}

function printTable(file: string, probes?: boolean): void {
  const checked = check(file, probes);
  const { hosts } = checked.summary;
  const header = ["NAME", "ADDRESS", "PORT", "USER", "INTERNAL ADDRESS", "ROLES"];
  const rows = hosts.map(({ name, address, port, user, internalAddress, roles }) => [
    name,
    address,
    port,
    user,
    internalAddress,
    roles.join(", "),
  ]);
  console.log(table([header, ...rows]));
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
