import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { MusterError } from "../../config/errors";
import * as steps from "../build/programs";
import { outputOf, type Step } from "../build/step";
import { findProgram } from "../processes";
import { stateDir } from "../settings";

/** One of the programs that make up Pulumi, and where it was found. */
export interface Tool {
  readonly name: string;
  readonly origin: "MUSTER_LAB_TOOLS" | "installed" | "built" | "stand-in";
  readonly file: string;
  /** For a provider: the folder that Pulumi keeps it in, under its home. */
  readonly pluginFolder?: string;
  /** For one that is built. */
  readonly step?: Step;
}

/** Unless optional, each has a build `step` or a stand-in. A provider's `sdk` sets the version that Pulumi asks for. */
const TOOLS: readonly { name: string; step?: Step; sdk?: string; optional?: true }[] = [
  { name: "pulumi", step: steps.pulumi },
  { name: "pulumi-language-nodejs" },
  { name: "pulumi-resource-command", sdk: "@pulumi/command" },
  { name: "pulumi-resource-kubernetes", sdk: "@pulumi/kubernetes", step: steps.kubernetesProvider },
  { name: "pulumi-resource-docker", sdk: "@pulumi/docker", optional: true },
];

function pluginFolderOf(sdk: string): string {
  const manifest = fs.readFileSync(require.resolve(`${sdk}/package.json`), "utf8");
  const { name, version } = (JSON.parse(manifest) as { pulumi: { name: string; version: string } }).pulumi;
  return path.join("plugins", `resource-${name}-v${version}`);
}

function givenFolders(): string[] {
  const folder = process.env.MUSTER_LAB_TOOLS;
  if (!folder) return [];
  if (fs.existsSync(folder)) return [folder];
  throw new MusterError(`MUSTER_LAB_TOOLS: ${folder} does not exist. Name a folder of programs, or unset it.`);
}

/** Where an installed Pulumi has its programs: on PATH, beside the CLI, or among its downloaded plugins. */
function installedFolders(pluginFolder: string | undefined): string[] {
  const onPath = process.env.PATH?.split(path.delimiter) ?? [];
  const cli = findProgram("pulumi", onPath);
  const home = process.env.PULUMI_HOME ?? path.join(os.homedir(), ".pulumi");
  return [
    ...onPath,
    ...(cli ? [path.dirname(fs.realpathSync(cli))] : []),
    ...(pluginFolder ? [path.join(home, pluginFolder)] : []),
  ].filter((folder) => !folder.startsWith(stateDir()));
}

/** The real program wherever there is one. */
export function chooseTools(): Tool[] {
  return TOOLS.flatMap(({ name, step, sdk, optional }): Tool | [] => {
    const tool = { name, pluginFolder: sdk && pluginFolderOf(sdk) };
    const given = findProgram(name, givenFolders());
    if (given) return { ...tool, origin: "MUSTER_LAB_TOOLS", file: given };
    const installed = findProgram(name, installedFolders(tool.pluginFolder));
    if (installed) return { ...tool, origin: "installed", file: installed };
    if (step) return { ...tool, origin: "built", file: path.join(outputOf(step), name), step };
    if (optional) return [];
    return { ...tool, origin: "stand-in", file: path.join(__dirname, "../stand-ins", `${name}.js`) };
  });
}

export function toolSteps(): Step[] {
  return chooseTools().flatMap(({ step }) => step ?? []);
}
