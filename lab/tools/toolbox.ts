import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { DEFAULT_VERSION } from "../../config/releases/versions";
import { kubernetes } from "../build/programs";
import { build, outputOf } from "../build/step";
import { debian } from "../build/steps";
import { say } from "../processes";
import { upstreamKubectl } from "../services/upstream";
import { CHECKOUT, stateDir } from "../settings";
import { chooseTools, type Tool, toolSteps } from "./index";

function link(target: string, file: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.symlinkSync(target, file);
}

function fill(folder: string, tools: readonly Tool[], others: Record<string, string>): void {
  for (const [name, file] of Object.entries(others)) link(file, path.join(folder, "bin", name));
  for (const { name, file, pluginFolder = "bin" } of tools) {
    // The engine follows links to find its own folder, and warns of a language host from any other.
    if (name === "pulumi") fs.copyFileSync(file, path.join(folder, "bin", name), fs.constants.COPYFILE_FICLONE);
    else link(file, path.join(folder, pluginFolder, name));
  }
  // Shared, so that a stack stays selected when the tools change.
  fs.mkdirSync(stateDir("workspaces"), { recursive: true });
  link(stateDir("workspaces"), path.join(folder, "workspaces"));
}

/** Resolves to a Pulumi home that holds the chosen providers, and every other program in its bin/. */
export async function ensureToolbox(): Promise<string> {
  const upstreams = upstreamKubectl();
  await build([...toolSteps(), ...(upstreams ? [] : [kubernetes(DEFAULT_VERSION)]), debian]);
  const tools = chooseTools();
  say(`using ${tools.map(({ name, origin }) => `${name} (${origin})`).join(", ")}`);
  const others = {
    kubectl: upstreams ?? path.join(outputOf(kubernetes(DEFAULT_VERSION)), "kubectl"),
    docker: path.join(outputOf(debian), "preloaded/usr/bin/docker"),
    muster: path.join(CHECKOUT, "cli", "muster.js"),
  };
  const choice = createHash("sha256").update(JSON.stringify([tools, others]));
  const folder = stateDir("tools", choice.digest("hex").slice(0, 12));
  if (fs.existsSync(folder)) return folder;

  const partial = `${folder}.${process.pid}`;
  fill(partial, tools, others);
  try {
    fs.renameSync(partial, folder);
  } catch (error) {
    // Another command may have made the same one meanwhile.
    fs.rmSync(partial, { recursive: true });
    if (!fs.existsSync(folder)) throw error;
  }
  return folder;
}
